//! Readers that users write.

use futures::{future::LocalBoxFuture, stream::LocalBoxStream};

use crate::{Chunk, File, Result};

/// Names and values, as users give them.
pub type Arguments = serde_json::Map<String, serde_json::Value>;

/// A reader of a format that Swathe does not know. Its files get regions, hooks and sidecars like any other.
pub trait CustomReader {
    /// What the `reader` argument calls it.
    fn name(&self) -> String;

    /// The endings of its files' names. They outrank the built-in formats.
    fn extensions(&self) -> Vec<String>;

    /// The names of the reader arguments that it takes.
    fn arguments(&self) -> Vec<String> {
        Vec::new()
    }

    /// Where it comes from, for the list of readers.
    fn origin(&self) -> String {
        crate::REGISTERED.to_owned()
    }

    /// Anything that changes when the reader's results would, so that sidecars are made again.
    fn revision(&self) -> String {
        String::new()
    }

    /// A file's points from its start. Every chunk has the same columns, with finite `x`, `y` and `z` among them.
    fn read_chunks<'a>(
        &'a self,
        file: &'a dyn File,
        args: &'a Arguments,
    ) -> LocalBoxStream<'a, Result<Chunk>>;

    /// What can be known without reading the points.
    fn outline<'a>(
        &'a self,
        _file: &'a dyn File,
        _args: &'a Arguments,
    ) -> LocalBoxFuture<'a, Result<Outline>> {
        Box::pin(async { Ok(Outline::default()) })
    }
}

/// What a custom reader knows of a file before reading it.
#[derive(Clone, Debug, Default, serde::Deserialize)]
pub struct Outline {
    /// In any form that `src_srs` takes.
    pub crs: Option<String>,
    /// West, east, south and north, in the file's coordinates. A region that misses them skips the file.
    pub bounds: Option<[f64; 4]>,
}
