//! A file that counts what is read of it.

use std::{cell::Cell, ops::Range};

use futures::future::LocalBoxFuture;
use swathe_core::{File, Result};

#[derive(Default)]
pub struct Counted {
    file: Vec<u8>,
    pub reads: Cell<u32>,
    pub bytes: Cell<u64>,
}

impl Counted {
    pub fn new(file: Vec<u8>) -> Self {
        Self { file, ..Self::default() }
    }
}

impl File for Counted {
    fn name(&self) -> &str {
        ""
    }

    fn size(&self) -> u64 {
        self.file.size()
    }

    fn read(&self, range: Range<u64>) -> LocalBoxFuture<'_, Result<Vec<u8>>> {
        self.reads.update(|reads| reads + 1);
        self.bytes.update(|bytes| bytes + range.end - range.start);
        self.file.read(range)
    }

    fn read_beside<'a>(&'a self, name: &'a str, limit: u64) -> LocalBoxFuture<'a, Result<Option<Vec<u8>>>> {
        self.file.read_beside(name, limit)
    }
}
