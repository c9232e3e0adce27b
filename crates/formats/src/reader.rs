//! What every format gives the pipeline.
//!
//! On the driver, a [`Reader`] states its [`Metadata`] and divides its file into [`Piece`]s. In a worker,
//! a [`Decoder`] turns a piece and its bytes into columns. Pieces depend on the file and the query alone.

use futures::{future::LocalBoxFuture, stream::LocalBoxStream};
use swathe_core::{Extent, File, Result};

use crate::{
    Correction, Decoder, Levels, Metadata, Piece, PieceCounts, Query, las::LasFile, rounding::Rounding,
    texts::TableColumn,
};

/// An open file. Thousands may be open at once, so large tables wait for [`pieces`](Self::pieces).
pub trait Reader {
    /// What the file declares about itself.
    fn metadata(&self) -> &Metadata;

    /// A decoder of `columns`, which are among the metadata's and include `x`, `y` and `z`.
    fn decoder(&self, columns: &[String]) -> Result<Decoder>;

    /// The pieces that may hold points of `query`, in a fixed order.
    fn pieces<'a>(&'a self, file: &'a dyn File, query: &'a Query) -> LocalBoxStream<'a, Result<Piece>>;

    /// Whether [`pieces`](Self::pieces) gives every point of the file for `query`, ignoring its spans. A reader that
    /// cannot skip to a region returns true, and sidecars then do the skipping.
    fn reads_everything(&self, query: &Query) -> bool {
        !query.is_bounded()
    }

    /// For an octree: how many levels hold about `wanted` points in the region of `query`.
    fn levels<'a>(
        &'a self,
        _: &'a dyn File,
        _: &'a Query,
        _wanted: f64,
    ) -> LocalBoxFuture<'a, Result<Option<Levels>>> {
        Box::pin(std::future::ready(Ok(None)))
    }

    /// The counts of the whole file's pieces, if the file states them and decoding fails where they are wrong.
    fn piece_counts<'a>(&'a self, _: &'a dyn File) -> LocalBoxFuture<'a, Result<Option<PieceCounts>>> {
        Box::pin(std::future::ready(Ok(None)))
    }

    /// The length of all the file's records, if any column takes as long to decode as all do, and a decoder takes a
    /// piece's [`Original`](crate::original::Original) records after its bytes in place of decoding those.
    fn reusable_record_bytes(&self) -> Option<u64> {
        None
    }

    /// For a text table: all of its columns. The metadata lists only the numeric ones.
    fn table(&self) -> &[TableColumn] {
        &[]
    }

    /// Makes a decoder from this reader also give the named columns of [`table`](Self::table) as text.
    fn add_texts(&self, _: &mut Decoder, _names: &[String]) -> Result<()> {
        Ok(())
    }

    /// A summary of anything that changes the points but that a sidecar does not otherwise record, such as a unit in a
    /// header.
    fn interpretation(&self) -> Option<String> {
        None
    }

    /// The names of the files beside this one that are part of its data, whichever layer is read.
    fn companions(&self) -> &[String] {
        &[]
    }

    /// The extent of the first few points, for a file that states no bounds but was sampled on opening.
    fn sampled_extent(&self) -> Option<Extent> {
        None
    }

    /// The reader argument that swaps x and y, if this format has one.
    fn swapping(&self) -> Option<swathe_core::Remedy> {
        None
    }

    /// How the values of `column` differ from the numbers that they stand for.
    fn rounding(&self, column: &str) -> Rounding {
        let typed = || self.metadata().columns.iter().find(|(name, _)| name == column);
        let of_type = || typed().map_or(Rounding::NONE, |(_, number)| Rounding::of(*number, None));
        self.las().and_then(|las| las.rounding(column)).unwrap_or_else(of_type)
    }

    /// The header and records, if the points are LAS points.
    fn las(&self) -> Option<&LasFile> {
        None
    }

    /// The raster, if the points are the centres of its cells.
    fn raster(&self) -> Option<&dyn crate::raster::Raster> {
        None
    }

    /// Tells the reader the user's nodata value, which it might otherwise have to guess.
    fn expect_nodata(&mut self, _: f64) {}

    /// Tells the reader which classes the user chose, or with `None` that it is to give all. They replace any that it
    /// would choose by default, and other readers ignore them.
    fn choose_classes(&mut self, _: Option<&[u8]>) {}

    /// Applies a correction to the raster's cells, if the file has any. Returns whether the points are thereby
    /// corrected too.
    fn correct_cells(&mut self, _: &Correction) -> bool {
        false
    }
}
