//! Files that appear whole or not at all. The rules are written once, here; a host supplies only [`Disk`].

mod leftovers;
mod output_file;
mod primitives;

pub use self::{
    output_file::{OutputFile, write_whole},
    primitives::{Disk, DiskFile},
};
