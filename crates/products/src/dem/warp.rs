//! Bringing a raster to other cells, or to another CRS, as the blocks of a new DEM.

use futures::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use swathe_core::{
    Chunk, Extent, Host, Increment, Lattice, Remedy, Result, Task, Unit, Window, fail, ordered,
};
use swathe_crs::{Crs, Heights, Reprojection, Transform};
use swathe_engine::{
    pipeline::{Pipeline, check_can_move},
    placement::Placement,
    spacing::Spacing,
};
use swathe_formats::{
    cog::Description,
    raster::{CellWindow, Layout, place},
};
use swathe_raster::{
    Patch,
    surface::to_positions,
    warp::{Kernel, RIM, Resampler},
};
use swathe_sources::{
    region::{Area, with_turns},
    sampling::Sampling,
    source::{Source, is_same_crs},
};
use swathe_spill::budget::Budget;

use super::{PATCH_SIZE, second_raster::SecondRaster, warp_heights::HeightChange};
use crate::blocks::{Block, Blocks};

/// A block is halved until about this many of the source's cells are under it.
const SOURCE_CELLS: f64 = (1 << 20) as f64;
/// The places that are computed at a time, few enough to stay in the processor's cache.
const STRIP_ROWS: u32 = 16;
/// A length that passes a whole number of cells by less than this share of one is meant to end there.
const ROUNDING: f64 = 1e-3;

/// What the user asked for.
pub struct WarpSettings {
    pub crs: Option<Crs>,
    pub increments: Option<[Increment; 2]>,
    pub kernel: Kernel,
}

/// The new cells of one raster, and how they are made.
#[derive(Clone, Serialize, Deserialize)]
pub struct Warp {
    pub sampling: Sampling,
    resampler: Resampler,
    pub crs: Option<Crs>,
    /// The new columns and rows.
    pub size: [u32; 2],
}

impl Warp {
    /// The cells start at the north-west corner of the raster's bounding box, cut to any `region`.
    pub fn new(
        source: &Source,
        layout: &Layout,
        settings: WarpSettings,
        region: Option<&Area>,
    ) -> Result<Self> {
        let (WarpSettings { crs, increments, kernel }, pipeline) = (settings, Pipeline::new(source));
        let Some((raster, mut whole)) = layout.geotransform.zip(layout.extent(0.0)) else {
            fail!(Crs, "the raster has no geotransform, so its cells have no place; georeference it")
        };
        crs.iter().try_for_each(|crs| check_can_move(&pipeline, crs))?;
        let is_angular = increments.iter().flatten().any(|increment| increment.is_angular());
        let crs = crs.or(source
            .crs()
            .map(|own| if is_angular && !own.is_geographic() { Crs::wgs84() } else { own.clone() }));
        if source.crs().is_some_and(Crs::is_geographic) && !is_same_crs(source.crs(), crs.as_ref()) {
            // The first and last rows of a global raster may reach past the poles.
            (whole.south, whole.north) = (whole.south.max(-90.0), whole.north.min(90.0));
        }
        let own = Area { extent: whole, crs: source.crs().cloned() };
        let region = region.map(|region| region.beside(source)).transpose()?;
        let (part, extent) = wanted(&own, crs.as_ref(), region.as_ref())?;
        let cell = match increments {
            Some(increments) => Spacing::new(increments, crs.as_ref(), &pipeline, region.as_ref())?.size,
            None => matching_cell(&part, &raster, crs.as_ref())?,
        };
        let spans = [(extent.east - extent.west) / cell[0], (extent.north - extent.south) / cell[1]];
        let counts =
            spans.map(|cells| if increments.is_some() { (cells - ROUNDING).ceil() } else { cells.round() });
        let [width, height] = [0, 1].map(|axis| counts[axis].max(1.0) * cell[axis]);
        let covered = Extent { east: extent.west + width, south: extent.north - height, ..extent };
        let (lattice, window) = Lattice::over(&covered, cell)?;
        let sampling = Sampling {
            grid: lattice.geotransform([0, 0]),
            raster,
            size: layout.size,
            period: source.crs().and_then(Crs::period),
            reprojection: Placement::between(crs.as_ref(), source.crs()).reprojection,
            near: extent.centre(),
        };
        let turn = sampling.period.map(|period| period / raster[1].abs());
        let resampler = Resampler { kernel, span: span(&sampling.steps(window)?), turn };
        Ok(Self { sampling, resampler, crs, size: window.size })
    }

    /// The operation from the old CRS to the new, for the summary. The cells are found by its inverse.
    pub fn transform(&self) -> Result<Option<Transform>> {
        let Sampling { reprojection: Some([new, old]), near, .. } = &self.sampling else { return Ok(None) };
        let near = self.sampling.transform()?.and_then(|back| back.point(near[0], near[1]));
        near.map(|[x, y]| Reprojection::new(old, new)?.near(x, y)).transpose()
    }

    /// Turns the description of the old raster, `source`, into that of the new, whose values are `heights`.
    pub fn describe(&self, raster: &mut Description, source: &Source, heights: &Heights) -> Result<()> {
        // Heights with no unit are read in that of x and y, so the old one must be stated if that changes.
        let (old, new) = (source.z_unit(), self.crs.as_ref().and_then(Crs::linear_unit));
        let is_implied =
            self.sampling.reprojection.is_none() || new.map_or(old.metres == 1.0, |new| new.same_as(&old));
        let heights =
            &Heights { unit: heights.unit.clone().or((!is_implied).then_some(old)), ..heights.clone() };
        (raster.size, raster.geotransform) = (self.size, Some(self.sampling.grid));
        raster.keys = self.crs.as_ref().map(|crs| crs.to_geo_keys(heights)).transpose()?;
        if let Some(unit) = &heights.unit {
            raster.bands[0].1 = Some(unit.name.clone());
        }
        Ok(())
    }

    /// The columns and rows of a block. They divide a patch's, so a plan's bands cut no block.
    pub fn block_size(&self) -> [u32; 2] {
        let ([across, down], mut size) = (self.resampler.span, PATCH_SIZE);
        while size[0] > 1 && f64::from(size[0] * size[1]) * across * down > SOURCE_CELLS {
            size = size.map(|cells| cells.div_ceil(2));
        }
        size
    }

    /// The new cells of `window`, from the old ones in `source`.
    pub fn blocks<'a, H: Host>(
        &'a self,
        host: &'a H,
        source: &'a SecondRaster<'_, H>,
        change: Option<&'a HeightChange>,
        window: CellWindow,
        budget: Budget,
    ) -> Blocks<'a> {
        let ([across, down], reach) = (self.resampler.span, self.resampler.reach());
        let task = move |window: CellWindow| Task {
            bytes: (window.cells() as f64 * (1.0 + 2.0 * across * down)) as u64 * size_of::<f32>() as u64,
            future: async move {
                let mut sources = Vec::new();
                for part in self.sampling.cells_under(on_lattice(window), reach as u32)? {
                    sources.push(source.patch(part, RIM, window.first[1]).await?);
                }
                if sources.is_empty() {
                    return Ok(Block { window, cells: Vec::new(), is_rounded: false });
                }
                let mut block =
                    host.run(WarpUnit { warp: self.clone(), window, sources }, Vec::new()).await?.0;
                if let Some(change) = change {
                    change.apply(host, &self.sampling, on_lattice(window), &mut block.cells).await?;
                }
                Ok(block)
            },
        };
        ordered(stream::iter(window.cut(self.block_size())).map(task), budget.shared(2).units(host))
            .boxed_local()
    }
}

/// The part of the raster `own` that is wanted, and its bounding box in `crs`.
fn wanted(own: &Area, crs: Option<&Crs>, region: Option<&Area>) -> Result<(Area, Extent)> {
    let Some(region) = region else {
        let remedy = Remedy::region("warp only a part of it");
        return Ok((own.clone(), own.unbroken_envelope(crs).map_err(|error| error.with(remedy))?));
    };
    let (bounds, mut all, mut first) = (region.unbroken_envelope(crs)?, Extent::EMPTY, None);
    let boxes = Area { extent: bounds, crs: crs.cloned() }.footprint(own.crs.as_ref());
    let parts = boxes.unwrap_or(vec![own.extent]).into_iter().map(|part| part.intersection(&own.extent));
    for part in parts.filter(|part| !part.is_empty()).map(|extent| Area { extent, crs: own.crs.clone() }) {
        let turns = with_turns(part.unbroken_envelope(crs)?, crs.and_then(Crs::period));
        let inside = turns.iter().map(|turn| turn.intersection(&bounds)).filter(|both| !both.is_empty());
        all = inside.fold(all, |all, both| all.union(&both));
        first.get_or_insert(part);
    }
    match first {
        Some(part) if all.west < all.east && all.south < all.north => Ok((part, all)),
        _ => fail!(NoData, "it is outside the region. {}", region.compared_with(own)),
    }
}

/// The raster's own cell size, or in another CRS the square cell that keeps as many along the diagonal of `part`.
fn matching_cell(part: &Area, &[_, a, b, _, c, d]: &[f64; 6], crs: Option<&Crs>) -> Result<[f64; 2]> {
    let own = [(a * a + c * c).sqrt(), (b * b + d * d).sqrt()];
    let Some([from, to]) = Placement::between(part.crs.as_ref(), crs).reprojection else { return Ok(own) };
    let ([x, y], Extent { west, east, south, north }) = (part.extent.centre(), part.extent);
    let (transform, all) = (Reprojection::new(&from, &to)?.near(x, y)?, part.unbroken_envelope(crs)?);
    let sides = [all.east - all.west, all.north - all.south];
    let ends = transform.point(west, north).zip(transform.point(east, south));
    let diagonal = ends.map(|(first, last)| [0, 1].map(|axis| (last[axis] - first[axis]).abs()));
    // The corners of a raster that wraps around, or that surrounds a pole, say nothing of its size.
    let diagonal = diagonal
        .filter(|by| (0..2).all(|axis| by[axis] > sides[axis] / 10.0 && by[axis] <= sides[axis] * 1.01));
    let length = |[x, y]: [f64; 2]| (x * x + y * y).sqrt();
    Ok([length(diagonal.unwrap_or(sides)) / length([(east - west) / own[0], (north - south) / own[1]]); 2])
}

/// How many of the source's columns and rows a new cell typically spans, from its `steps` here and there.
fn span(steps: &[[[f64; 2]; 2]]) -> [f64; 2] {
    let of_step = |&[[a, c], [b, d]]: &[[f64; 2]; 2]| match b.abs() < a.abs() && c.abs() < d.abs() {
        true => [a.abs() + b.abs(), c.abs() + d.abs()],
        false => [(a * d - b * c).abs().sqrt(); 2],
    };
    [0, 1].map(|axis| {
        let mut spans = Vec::from_iter(steps.iter().map(|step| of_step(step)[axis]));
        swathe_core::sort::by(&mut spans, f64::total_cmp);
        spans.get(spans.len() / 2).map_or(1.0, |span| (span * 1e6).round() / 1e6)
    })
}

fn on_lattice(CellWindow { first, size }: CellWindow) -> Window {
    Window { first: first.map(i64::from), size }
}

/// Makes one block.
#[derive(Serialize, Deserialize)]
pub struct WarpUnit {
    warp: Warp,
    window: CellWindow,
    /// The source's cells under the block. There are several patches only where a global raster wraps around.
    sources: Vec<Patch>,
}

impl Unit for WarpUnit {
    const KIND: &'static str = "warp";
    type Report = Block;

    fn run(self, _: Vec<u8>) -> Result<(Block, Option<Chunk>)> {
        let Self { warp: Warp { sampling, resampler, .. }, window, sources } = self;
        let (width, mut cells) = (window.size[0] as usize, vec![f32::NAN; window.cells() as usize]);
        let strips = window.cut([window.size[0], STRIP_ROWS]).map(on_lattice);
        for (strip, cells) in strips.zip(cells.chunks_mut(width * STRIP_ROWS as usize)) {
            for source in &sources {
                let [mut x, mut y] = match resampler.takes_corners() {
                    true => {
                        sampling.places(Window { size: strip.size.map(|cells| cells + 1), ..strip }, 0.0)?
                    }
                    false => sampling.places(strip, 0.5)?,
                };
                let middle = [0, 1]
                    .map(|axis| f64::from(source.core_first()[axis]) + source.core[axis].len() as f64 / 2.0);
                sampling.wrap(&mut x, place(&sampling.raster, middle)[0]);
                to_positions(&sampling.raster, [&mut x, &mut y]);
                resampler.resample(source, [&x, &y], cells, width);
            }
        }
        Ok((Block { window, cells, is_rounded: false }, None))
    }
}
