//! A worker's share of a raster tool: applying the operation to a patch, and encoding the results.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Extent, Result, Unit, deferred_in_unit};
use swathe_engine::portable::Portable;
use swathe_formats::{
    cog::{Samples, levels},
    png,
    raster::{CellWindow, place},
};
use swathe_raster::{Patch, count_filled, empty_outside, flat};

use super::{
    lines::{LinePrinter, PrintedLines},
    operation::{OtherInputs, RasterOperation, Results},
    zones::PatchSums,
};
use crate::compressed_tiles::CompressedTiles;

#[derive(Serialize, Deserialize)]
pub struct PatchUnit {
    pub(crate) operation: Portable<dyn RasterOperation>,
    pub(crate) patch: Patch,
    pub(crate) others: OtherInputs,
    pub(crate) encoding: Encoding,
    pub(crate) region: Option<CellRegion>,
}

/// The part of a DEM that gets results: the cells whose centres are in one of `boxes`.
#[derive(Clone, Serialize, Deserialize)]
pub struct CellRegion {
    pub geotransform: [f64; 6],
    pub boxes: Vec<Extent>,
}

impl CellRegion {
    /// Whether any of the cells of `window` may be inside.
    pub fn meets(&self, window: CellWindow) -> bool {
        let ([left, right], [top, bottom]) =
            [0, 1].map(|axis| [window.range(axis).start, window.range(axis).end].map(f64::from)).into();
        let corners = [[left, top], [right, top], [left, bottom], [right, bottom]];
        let extent = Extent::around(&corners.map(|corner| place(&self.geotransform, corner)));
        self.boxes.iter().any(|own| own.meets(&extent))
    }
}

/// How a layer is stored.
#[derive(Clone, Serialize, Deserialize)]
pub enum Encoding {
    /// Compressed GeoTIFF tiles. The core must be no higher than a tile.
    Tiles(Samples),
    /// Rows of a PNG. The core must be as wide as the DEM.
    Png,
    Lines(Box<LinePrinter>),
    /// Only the table is wanted.
    Discard,
}

/// The results of one patch, ready to be written. A plan's tasks store these.
#[derive(Serialize, Deserialize)]
pub struct EncodedPatch {
    pub core: CellWindow,
    pub layer: EncodedLayer,
    pub sums: PatchSums,
}

#[derive(Serialize, Deserialize)]
pub enum EncodedLayer {
    Empty,
    /// The tiles of each band.
    Tiles(Vec<CompressedTiles>),
    Png {
        rows: png::Rows,
        valid: u64,
    },
    Lines(PrintedLines),
}

impl Unit for PatchUnit {
    const KIND: &'static str = "patch";
    type Report = EncodedPatch;

    fn run(mut self, _: Vec<u8>) -> Result<(EncodedPatch, Option<Chunk>)> {
        let size = self.patch.core.each_ref().map(|range| range.len() as u32);
        let core = CellWindow { first: self.patch.core_first(), size };
        let limit = |cells: &mut _, first| {
            self.region
                .iter()
                .for_each(|region| empty_outside(cells, first, &region.geotransform, &region.boxes));
        };
        // Cells are emptied afterwards, so that those along the region's edge still have their neighbours.
        if matches!(self.encoding, Encoding::Lines(_)) {
            limit(&mut self.patch.cells, self.patch.first);
        }
        let Results { mut bands, lines, sums } = self.operation.apply(self.patch, &self.others)?;
        bands.iter_mut().for_each(|band| limit(band, core.first.map(u32::cast_signed)));
        let layer = match self.encoding {
            Encoding::Tiles(samples) => EncodedLayer::Tiles(
                bands.iter().map(|band| CompressedTiles::new(band, samples, 0)).collect::<Result<_>>()?,
            ),
            Encoding::Png => deferred_in_unit(|| {
                let rows = png::Rows::compress(
                    bands.iter().map(|band| levels(flat(band))).collect(),
                    size[0] as usize,
                )?;
                Ok(EncodedLayer::Png { rows, valid: count_filled(&bands[0]) })
            })?,
            Encoding::Lines(printer) => EncodedLayer::Lines(deferred_in_unit(|| printer.print(lines))?),
            Encoding::Discard => EncodedLayer::Empty,
        };
        let zones = self.others.zones.iter().map(|part| part.zone).collect();
        Ok((EncodedPatch { core, layer, sums: PatchSums { zones, sums } }, None))
    }
}
