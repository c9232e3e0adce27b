//! Making the output's tiles from a stack's samples and spline.

use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Error, Host, Result, Task, Unit, Window, ordered};
use swathe_engine::portable::Shared;
use swathe_formats::{cog::Samples, raster::CellWindow};
use swathe_products::{
    compressed_tiles::CompressedTiles,
    dem::{
        patches::EncodedPatches,
        unit::{CellRegion, EncodedLayer, EncodedPatch},
    },
    mosaic::TILE_BYTES,
    pyramid::{Content, Part, Parts},
};
use swathe_raster::{
    cells_from_rows, empty_outside,
    mosaic::{HALO, Inputs, SIDE, Spanned, TierFit, feathered, parents, widened},
};

use super::{
    stack::{Stack, Surface},
    water::WaterCaps,
};

/// What is done to finished cells on their way to the file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Ending {
    pub caps: Option<Shared<WaterCaps>>,
    /// The least and greatest height of any cell.
    pub bounds: [f32; 2],
    pub region: Option<CellRegion>,
    pub samples: Samples,
}

/// Finishes and compresses one tile: its heights, and in a blend its weights.
#[derive(Serialize, Deserialize)]
pub struct TileUnit {
    fit: TierFit,
    core: Window,
    domain: Window,
    /// The finished cells are those of the seam.
    inputs: Inputs,
    is_blend: bool,
    /// The range of the stack's heights, which the spline's are kept within.
    limits: [f32; 2],
    ending: Ending,
}

impl Unit for TileUnit {
    const KIND: &'static str = "stack-tile";
    type Report = Vec<CompressedTiles>;

    fn run(self, _: Vec<u8>) -> Result<(Vec<CompressedTiles>, Option<Chunk>)> {
        let Self { fit, core, domain, inputs, is_blend, limits, ending } = self;
        let Spanned { mut heights, may_be_water } =
            fit.span([core, domain], &inputs.samples, &inputs.parent, limits);
        if let Some(caps) = &ending.caps {
            caps.apply(core, &mut heights, &may_be_water)?;
        }
        heights.iter_mut().for_each(|z| *z = z.clamp(ending.bounds[0], ending.bounds[1]));
        let bands = match is_blend {
            true => feathered(core, &inputs.samples, &inputs.finished, &heights).into(),
            false => vec![heights],
        };
        let compress = |cells| {
            let mut cells = cells_from_rows(cells, core.size[0] as usize);
            if let Some(CellRegion { geotransform, boxes }) = &ending.region {
                empty_outside(&mut cells, core.first.map(|at| at as i32), geotransform, boxes);
            }
            CompressedTiles::new(&cells, ending.samples, 0)
        };
        Ok((bands.into_iter().map(compress).collect::<Result<_>>()?, None))
    }
}

impl<H: Host> Surface<'_, H> {
    /// The tiles of the heights, and in a blend those of the weights, which take the places of the stack's own.
    pub fn parts<'a>(&'a self, stack: &'a Stack<'_, H>, ending: &'a Ending) -> Parts<'a> {
        let (host, limits) = (stack.reader.file.0, self.samples.range());
        let places =
            if self.seam.is_some() { [stack.reader.band, stack.weights.unwrap_or(0)] } else { [0; 2] };
        let task = move |tile: CellWindow| Task {
            bytes: TILE_BYTES,
            future: async move {
                let core = Window { first: tile.first.map(i64::from), size: tile.size };
                let (mut inputs, mut around) = (Inputs::default(), core);
                if self.open.contains(&core.first) {
                    around = widened(core, HALO);
                    inputs.parent = self.store.read(&self.spline, parents(around)).await?;
                }
                inputs.samples = self.store.read(&self.samples, around).await?;
                if let Some(seam) = &self.seam {
                    inputs.finished = self.store.read(seam, core).await?;
                }
                let (fit, domain, is_blend) = (self.fit, widened(self.window, 1), self.seam.is_some());
                let unit = TileUnit { fit, core, domain, inputs, is_blend, limits, ending: ending.clone() };
                let bands = host.run(unit, Vec::new()).await?.0.into_iter().zip(places);
                let part =
                    move |(tiles, band)| Ok(Part { band, core: tile, content: Content::Compressed(tiles) });
                Ok::<_, Error>(stream::iter(bands.map(part)))
            },
        };
        let tiles = CellWindow { first: [0; 2], size: self.window.size }.cut([SIDE as u32; 2]);
        ordered(stream::iter(tiles.map(task)), stack.budget.shared(2).units(host)).try_flatten().boxed_local()
    }
}

/// Patches of one band, as parts of the output's `band`.
pub fn parts_of(patches: EncodedPatches<'_>, band: usize) -> Parts<'_> {
    let part = move |EncodedPatch { core, layer, .. }| {
        let tiles = if let EncodedLayer::Tiles(mut bands) = layer { bands.pop() } else { None };
        Part { band, core, content: tiles.map_or(Content::Empty, Content::Compressed) }
    };
    patches.map_ok(part).boxed_local()
}
