//! What every format of cells shares.
//!
//! A format implements [`Raster`], adds a variant to [`Unpacker`] and a line to `decode.rs`, and calls
//! `raster_points::reader`. That gives it points, windows and statistics.

mod args;
mod cells;
mod layout;

mod windows;

use futures::{
    StreamExt,
    future::LocalBoxFuture,
    stream::{self, LocalBoxStream},
};
use swathe_core::{ErrorCode, File, Result};

pub use self::{
    args::RasterArgs,
    cells::{BandCells, CellDecoder, Cells, Stored, Unpacker},
    layout::{Band, CellWindow, Layout, place, position},
    windows::Purpose,
};
pub(crate) use self::{cells::validity, layout::is_usable};

use crate::{Detail, Piece};

/// Windows to read, each of them inside the raster and not empty.
pub type Windows<'a> = Box<dyn Iterator<Item = CellWindow> + 'a>;

/// An open raster. Bands count from 0 here.
pub trait Raster {
    /// The raster's size, bands and georeferencing.
    fn layout(&self) -> &Layout;

    /// The bands, for applying the user's corrections.
    fn bands_mut(&mut self) -> &mut [Band];

    /// The band, if any, that marks the other bands' cells as empty where it is 0.
    fn alpha(&self) -> Option<usize> {
        None
    }

    /// Rounds `nodata` to what a cell can store, where that has fewer digits than the layout's number type. None if no
    /// cell can hold it.
    fn as_stored(&self, nodata: f64) -> Option<f64> {
        Some(nodata)
    }

    /// How many consecutive bands share a block, so that reading one of them unpacks them all. Not 0.
    fn bands_in_a_block(&self) -> usize {
        1
    }

    /// The time of each band in ISO 8601, in the file's own calendar. Empty if the raster has no time axis.
    fn times<'a>(&'a self, _: &'a dyn File) -> LocalBoxFuture<'a, Result<Vec<Option<String>>>> {
        Box::pin(std::future::ready(Ok(Vec::new())))
    }

    /// Whether a block's checksum comes after some of its cells have been given, so that damage to one window casts
    /// doubt on those before it.
    fn finds_damage_late(&self) -> bool {
        false
    }

    /// The settings with which a worker unpacks the pieces from [`locate`](Self::locate), for the same `bands`.
    fn unpacker(&self, bands: &[usize]) -> Result<Unpacker>;

    /// One piece for each window, in order, without a span. The windows may be anywhere and in any order. The stream
    /// carries on past a damaged block, but may end at a damaged block table. Implementations should keep block tables
    /// in the stream, so that they are freed with it.
    fn locate<'a>(
        &'a self,
        file: &'a dyn File,
        windows: Windows<'a>,
        bands: &[usize],
    ) -> LocalBoxStream<'a, Result<Piece>>;
}

impl dyn Raster + '_ {
    /// Turns the pieces of the same `bands` into cells.
    pub fn decoder(&self, bands: &[usize]) -> Result<CellDecoder> {
        let described = bands.iter().map(|&band| self.layout().bands[band].clone());
        let unpacked = self.with_alpha(bands);
        let alpha = unpacked.iter().position(|&band| Some(band) == self.alpha());
        Ok(CellDecoder { unpacker: self.unpacker(&unpacked)?, bands: described.collect(), alpha })
    }

    fn with_alpha(&self, bands: &[usize]) -> Vec<usize> {
        bands.iter().copied().chain(self.alpha().filter(|alpha| !bands.contains(alpha))).collect()
    }

    /// Windows that follow the blocks and hold each `wanted` cell once, sized for reading so many `bands`.
    pub fn windows(
        &self,
        wanted: Vec<CellWindow>,
        bands: usize,
        purpose: Purpose,
    ) -> impl Iterator<Item = CellWindow> + Clone + use<> {
        self.layout().windows(wanted, bands.max(self.bands_in_a_block()), purpose)
    }

    /// A piece for each window, in order.
    pub fn pieces<'a>(
        &'a self,
        file: &'a dyn File,
        windows: impl Iterator<Item = CellWindow> + Clone + 'a,
        bands: &[usize],
    ) -> LocalBoxStream<'a, Result<Piece>> {
        let pieces =
            self.locate(file, Box::new(windows.clone()), &self.with_alpha(bands)).zip(stream::iter(windows));
        let with_window = |(piece, window): (Result<Piece>, CellWindow)| {
            let piece = piece?;
            Ok(Piece { detail: Detail::new(&(window, piece.detail))?, ..piece })
        };
        pieces.map(with_window).boxed_local()
    }

    /// The piece of one window.
    pub async fn piece(&self, file: &dyn File, window: CellWindow, bands: &[usize]) -> Result<Piece> {
        let piece = self.pieces(file, std::iter::once(window), bands).next().await;
        piece.ok_or_else(|| ErrorCode::Internal.error("a window has no piece"))?
    }
}

/// Evaluates `$body` with `$numbers` bound to the vector inside some [`Values`](swathe_core::Values).
#[macro_export]
macro_rules! with_numbers {
    ($values:expr, $numbers:ident => $body:expr) => {
        $crate::with_numbers!($values, $numbers, $body, U8 I8 U16 I16 U32 I32 U64 I64 F32 F64)
    };
    ($values:expr, $numbers:ident, $body:expr, $($variant:ident)+) => {
        match $values {
            $(swathe_core::Values::$variant($numbers) => $body),+
        }
    };
}
