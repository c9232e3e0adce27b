//! All code that uses the `hdf5-reader` crate, which the comments here call "the library". Only plain data leaves this
//! module.

mod cache;
mod dataset;
mod filters;
mod index;
mod links;
mod lzf;

use std::{rc::Rc, sync::Arc};

use hdf5_reader::{Hdf5File, error::Error as LibraryError};
use swathe_core::{Error, ErrorCode, File, Grouped, Result, fail};

use cache::{Cache, Pages};
pub use dataset::{Array, Attributes, Dataset, MAX_ELEMENTS, MAX_LIST, Member, StorageLayout};
pub use filters::{FilterBuffers, Filters};
pub use index::{ChunkAddress, locate};

/// Object headers, their attributes and their groups' tables tend to lie together.
const AHEAD_BYTES: u64 = 48 << 10;
/// The most groups and datasets that are looked at in one file.
pub const MAX_OBJECTS: usize = 20_000;

/// An HDF5 file whose metadata is being read.
pub struct MetadataReader<'a>(Cache<'a>);

/// A group and its members, all named by their paths, which have no leading slash.
pub struct Group {
    pub path: String,
    pub address: u64,
    pub attributes: Attributes,
    pub groups: Vec<String>,
    pub datasets: Vec<Rc<Dataset>>,
    /// Members that cannot be read, with the reasons. They fail a run only if it needs them.
    pub unreadable: Vec<(String, Error)>,
}

impl<'a> MetadataReader<'a> {
    pub fn new(file: &'a dyn File) -> Self {
        Self(Cache::new(file, 0, AHEAD_BYTES))
    }

    /// Reads those of `paths` that are groups, sharing the round trips.
    pub async fn groups(&self, paths: &[String]) -> Result<Vec<Group>> {
        let read = |pages: &Arc<Pages>| {
            // The library remembers failures, so each attempt opens the file again.
            let file = open(pages)?;
            let groups: Vec<_> = paths.iter().map(|path| group(&file, path)).collect();
            groups.into_iter().filter_map(Result::transpose).collect()
        };
        self.0.attempt(read).await
    }
}

fn open(pages: &Arc<Pages>) -> Result<Hdf5File> {
    let file = Hdf5File::from_storage(pages.clone()).map_err(explain)?;
    let (claimed, size) = (file.superblock().eof_address, hdf5_reader::Storage::len(&**pages));
    if claimed > size {
        fail!(Damaged, "cut short: it should have {} bytes, but has {}", Grouped(claimed), Grouped(size));
    }
    Ok(file)
}

fn group(file: &Hdf5File, path: &str) -> Result<Option<Group>> {
    let found = match file.group(path) {
        Err(LibraryError::GroupNotFound(_)) => return Ok(None),
        found => found.map_err(explain)?,
    };
    let mut group = Group {
        path: path.to_owned(),
        address: found.address(),
        attributes: Attributes::new(&found.attributes().unwrap_or_default()),
        groups: Vec::new(),
        datasets: Vec::new(),
        unreadable: Vec::new(),
    };
    let names = links::names(file, found.address()).map_err(explain)?;
    if names.len() > MAX_OBJECTS {
        fail!(TooLarge, "the group `/{path}` has over {} members", Grouped(MAX_OBJECTS as u64));
    }
    for name in names {
        let own = if path.is_empty() { name.clone() } else { format!("{path}/{name}") };
        let dataset = match found.dataset(&name) {
            Ok(dataset) => Dataset::new(file, &dataset, &own),
            Err(LibraryError::DatasetNotFound(_)) if found.group(&name).is_ok() => {
                group.groups.push(own);
                continue;
            }
            Err(LibraryError::DatasetNotFound(_)) => Err(ErrorCode::Unsupported
                .error("it is an external link, a broken link or a named type, and these are not read")),
            Err(error) => Err(explain(error)),
        };
        match dataset {
            Ok(dataset) => group.datasets.push(Rc::new(dataset)),
            Err(error) => group.unreadable.push((own.clone(), error.within(format_args!("`{own}`")))),
        }
    }
    Ok(Some(group))
}

fn explain(error: LibraryError) -> Error {
    match error {
        LibraryError::Context { source, .. } => explain(*source),
        LibraryError::InvalidMagic => ErrorCode::Unsupported.error("it is not an HDF5 or NetCDF-4 file"),
        LibraryError::UnsupportedLayoutClass(3) => ErrorCode::Unsupported
            .error("virtual datasets are not supported; read the files that hold the data"),
        LibraryError::ResourceLimit(cause) => ErrorCode::TooLarge.error(cause),
        LibraryError::UnsupportedSuperblockVersion(_)
        | LibraryError::UnsupportedObjectHeaderVersion(_)
        | LibraryError::UnsupportedBTreeVersion(_)
        | LibraryError::UnsupportedSymbolTableNodeVersion(_)
        | LibraryError::UnsupportedLocalHeapVersion(_)
        | LibraryError::UnsupportedGlobalHeapVersion(_)
        | LibraryError::UnsupportedFractalHeapVersion(_)
        | LibraryError::UnsupportedDataspaceVersion(_)
        | LibraryError::UnsupportedDatatypeClass(_)
        | LibraryError::UnsupportedLayoutClass(_)
        | LibraryError::UnsupportedLayoutVersion(_)
        | LibraryError::UnsupportedFilterPipelineVersion(_)
        | LibraryError::UnsupportedFillValueVersion(_)
        | LibraryError::UnsupportedLinkVersion(_)
        | LibraryError::UnsupportedLinkType(_)
        | LibraryError::UnsupportedAttributeVersion(_)
        | LibraryError::UnsupportedBTreeV2RecordType(_)
        | LibraryError::UnsupportedChunkIndexType(_)
        | LibraryError::UnsupportedOffsetSize(_)
        | LibraryError::UnsupportedLengthSize(_)
        | LibraryError::UnsupportedFilter(_)
        | LibraryError::UnsupportedEncoding(_) => ErrorCode::Unsupported.error(format!("HDF5: {error}")),
        _ => ErrorCode::Damaged.error(format!("damaged HDF5: {error}")),
    }
}
