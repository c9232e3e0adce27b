//! Access to files for hooks that are being planned, without naming the host's type.

use futures::{FutureExt, future::LocalBoxFuture};
use swathe_core::{Host, Result};
use swathe_formats::features::Features;
use swathe_job::options::RunOptions;
use swathe_sources::region::{Area, read_features};
use swathe_vectors::Selection;

use crate::custom::Custom;

/// The files that a hook may read while it plans.
pub trait Files {
    fn region<'a>(&'a self, options: &'a RunOptions) -> LocalBoxFuture<'a, Result<Option<Area>>>;
    fn features<'a>(
        &'a self,
        path: &'a str,
        selection: &'a Selection,
    ) -> LocalBoxFuture<'a, Result<Option<Features>>>;
    fn hook(&self, name: &str) -> Option<Custom>;
}

impl<H: Host> Files for H {
    fn region<'a>(&'a self, options: &'a RunOptions) -> LocalBoxFuture<'a, Result<Option<Area>>> {
        Area::from_options(self, options).boxed_local()
    }

    fn features<'a>(
        &'a self,
        path: &'a str,
        selection: &'a Selection,
    ) -> LocalBoxFuture<'a, Result<Option<Features>>> {
        read_features(self, path, selection).boxed_local()
    }

    fn hook(&self, name: &str) -> Option<Custom> {
        Custom::find(self, name)
    }
}
