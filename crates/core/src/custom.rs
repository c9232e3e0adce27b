//! Readers that users write.

use futures::{future::LocalBoxFuture, stream::LocalBoxStream};

use crate::{Arguments, Chunk, File, Result};

/// A user's reader for a format that Swathe lacks. Regions, hooks and sidecars work on its files as on any other.
pub trait CustomReader {
    /// The name by which the `reader` argument selects this reader.
    fn name(&self) -> String;

    /// The file extensions that this reader handles. They take precedence over the built-in formats.
    fn extensions(&self) -> Vec<String>;

    /// The names of the reader's arguments.
    fn arguments(&self) -> Vec<String> {
        Vec::new()
    }

    /// Where the reader comes from, as shown in the list of readers.
    fn origin(&self) -> String {
        crate::REGISTERED.to_owned()
    }

    /// Text that changes whenever the reader's results would, so that stale sidecars are rebuilt.
    fn revision(&self) -> String {
        String::new()
    }

    /// Streams a file's points from the start. Every chunk must have the same columns, including finite `x`, `y` and
    /// `z`.
    fn read_chunks<'a>(
        &'a self,
        file: &'a dyn File,
        args: &'a Arguments,
    ) -> LocalBoxStream<'a, Result<Chunk>>;

    /// The file's CRS and bounds, if they can be found without reading the points.
    fn outline<'a>(
        &'a self,
        _file: &'a dyn File,
        _args: &'a Arguments,
    ) -> LocalBoxFuture<'a, Result<Outline>> {
        Box::pin(async { Ok(Outline::default()) })
    }
}

/// What a custom reader knows about a file before reading its points.
#[derive(Clone, Debug, Default, serde::Deserialize)]
pub struct Outline {
    /// The file's CRS, in any form that `src_srs` takes.
    pub crs: Option<String>,
    /// West, east, south and north, in the file's coordinates. A region that misses them skips the file.
    pub bounds: Option<[f64; 4]>,
}
