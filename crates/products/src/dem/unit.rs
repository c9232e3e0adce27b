//! A worker's share of a raster tool: applying the operation to a patch, and encoding the results.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Result, Unit, deferred_in_unit};
use swathe_engine::portable::Portable;
use swathe_formats::{
    cog::{Samples, levels},
    png,
    raster::CellWindow,
};
use swathe_raster::{Patch, count_filled, flat};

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

    fn run(self, _: Vec<u8>) -> Result<(EncodedPatch, Option<Chunk>)> {
        let size = self.patch.core.each_ref().map(|range| range.len() as u32);
        let core = CellWindow { first: self.patch.core_first(), size };
        let Results { bands, lines, sums } = self.operation.apply(self.patch, &self.others)?;
        let layer = match self.encoding {
            Encoding::Tiles(samples) => EncodedLayer::Tiles(
                bands.iter().map(|band| CompressedTiles::new(band, samples)).collect::<Result<_>>()?,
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
