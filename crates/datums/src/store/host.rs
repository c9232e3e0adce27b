//! What finding and reading grids needs of a host, without naming its type.

use std::ops::Range;

use futures::{FutureExt, future::LocalBoxFuture};
use swathe_core::{Entry, File, Host, HostFile, Result};

type Pending<'a, T> = LocalBoxFuture<'a, Result<T>>;

/// The methods of [`Host`] of these names.
pub trait GridHost {
    fn inspect<'a>(&'a self, path: &'a str) -> Pending<'a, Option<Entry>>;
    fn list<'a>(&'a self, folder: &'a Entry) -> Pending<'a, Vec<String>>;
    /// Exactly the bytes of `range`.
    fn read<'a>(&'a self, file: &'a Entry, range: Range<u64>) -> Pending<'a, Vec<u8>>;
    fn read_whole<'a>(&'a self, path: &'a str, limit: u64) -> Pending<'a, Option<Vec<u8>>>;
    fn write_whole<'a>(&'a self, path: &'a str, bytes: &'a [u8]) -> Pending<'a, ()>;
    fn variable(&self, name: &str) -> Option<String>;
    fn home(&self) -> Option<String>;
    fn cache(&self) -> Option<String>;
    /// What parts the folders in a variable such as `PATH`.
    fn list_separator(&self) -> char;
}

impl<H: Host> GridHost for H {
    fn inspect<'a>(&'a self, path: &'a str) -> Pending<'a, Option<Entry>> {
        Host::inspect(self, path).boxed_local()
    }

    fn list<'a>(&'a self, folder: &'a Entry) -> Pending<'a, Vec<String>> {
        Host::list(self, folder).boxed_local()
    }

    fn read<'a>(&'a self, file: &'a Entry, range: Range<u64>) -> Pending<'a, Vec<u8>> {
        async move { HostFile(self, file).read(range).await }.boxed_local()
    }

    fn read_whole<'a>(&'a self, path: &'a str, limit: u64) -> Pending<'a, Option<Vec<u8>>> {
        Host::read_whole(self, path, limit).boxed_local()
    }

    fn write_whole<'a>(&'a self, path: &'a str, bytes: &'a [u8]) -> Pending<'a, ()> {
        Host::write_whole(self, path, bytes).boxed_local()
    }

    fn variable(&self, name: &str) -> Option<String> {
        Host::variable(self, name)
    }

    fn home(&self) -> Option<String> {
        Host::home(self)
    }

    fn cache(&self) -> Option<String> {
        Host::cache(self)
    }

    fn list_separator(&self) -> char {
        if self.path_style() == swathe_core::PathStyle::Windows { ';' } else { ':' }
    }
}
