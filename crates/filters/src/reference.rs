//! Reference heights: the parts of some rasters that a region needs, held in memory and sampled at points.

use std::sync::Arc;

use futures::TryStreamExt;
use serde::{Deserialize, Serialize};
use swathe_core::{Axis, Chunk, ErrorCode, Extent, Host, Increment, Result, Spelling, fail, out_of_line};
use swathe_crs::{Crs, VerticalDatum, metres_per_unit};
use swathe_engine::{
    handed::Store, pipeline::Pipeline, placement::Placement, planner::Planner, portable::encode, step::Reach,
    tally::Tally,
};
use swathe_formats::raster::CellWindow;
use swathe_job::{fingerprint::fingerprint, job::Input, notes::Notes};
use swathe_products::{
    blocks::Blocks,
    dem::{
        alignment::{Alignment, Placed},
        second_raster::SecondRaster,
        warp::{Warp, WarpSettings},
    },
};
use swathe_raster::{
    Patch, cells_from_rows,
    surface::to_positions,
    warp::{Kernel, RIM, Resampler},
};
use swathe_sources::{region::Area, sampling::envelope};
use swathe_spill::budget::Budget;

use crate::{
    frame::in_unit_of,
    raster_file::{Assumed, RasterFile, handed},
};

/// How far a reference reaches beyond the region, as a share of the mean of its width and height.
const MARGIN: f64 = 0.05;
/// Cells that are finer than those asked for by less than this ratio are left as they are.
const ROUNDING: f64 = 1.01;

/// Where reference heights come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Module(String),
    File(String),
}

/// What a hook asks for.
#[derive(Debug)]
pub struct Request {
    pub origins: Vec<Origin>,
    /// The cells that finer rasters are resampled to.
    pub increments: Option<[Increment; 2]>,
}

/// Rasters, from the finest to the coarsest.
pub struct Reference {
    layers: Arc<Vec<Layer>>,
    /// Of each file that gave a layer.
    files: Vec<(Assumed, Option<VerticalDatum>)>,
}

#[derive(Serialize, Deserialize)]
struct Layer {
    patch: Patch,
    geotransform: [f64; 6],
    crs: Option<Crs>,
    /// One unit of its heights.
    metres: f64,
}

/// Samples a reference at the points of one source.
#[derive(Serialize, Deserialize)]
pub struct Sampler {
    #[serde(serialize_with = "swathe_engine::bulky::serialize")]
    layers: Arc<Vec<Layer>>,
    placements: Vec<Placement>,
    kernel: Kernel,
    /// What one metre upward comes to in z.
    per_metre: f64,
}

impl Origin {
    /// Parses a list, one path, or names of modules with `/` between them.
    pub fn parse_all(spelling: &Spelling) -> Vec<Self> {
        let is_name =
            |text: &str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        let of_text = |text: String| match text.split('/').all(is_name) {
            true => text.split('/').map(|name| Self::Module(name.into())).collect(),
            false => vec![Self::File(text)],
        };
        spelling.parted_at(&[]).into_iter().flat_map(of_text).collect()
    }
}

/// `region` with the margin that a reference has around it.
pub fn with_margin(region: &Area) -> Area {
    let Extent { west, east, south, north } = region.extent;
    let margin = MARGIN * (east - west + north - south) / 2.0;
    let mut extent = region.extent.widened(margin, margin);
    if region.crs.as_ref().is_some_and(Crs::is_geographic) {
        (extent.south, extent.north) = (extent.south.max(-90.0), extent.north.min(90.0));
        if extent.east - extent.west >= 360.0 {
            (extent.west, extent.east) = (west, east);
        }
    }
    Area { extent, crs: region.crs.clone() }
}

impl Request {
    /// For the value of the argument `raster`.
    pub fn of_raster(path: &str) -> Result<Self> {
        if path.is_empty() {
            fail!(InvalidArgument, "it needs a `raster`");
        }
        Ok(Self { origins: vec![Origin::File(path.into())], increments: None })
    }

    fn key(&self) -> String {
        format!("{self:?}")
    }

    pub fn is_in(&self, store: &Store) -> bool {
        store.get::<Reference>(&self.key()).is_some()
    }

    /// A digest of the heights that were read into `store`.
    pub fn digest(&self, store: &Store) -> Result<Option<String>> {
        store.get::<Reference>(&self.key()).map(|found| Ok(fingerprint(&encode(&found.layers)?))).transpose()
    }

    /// Reads the `inputs` that the origins stand for into `store`. Returns the bytes that they take there.
    pub async fn read(
        &self,
        host: &impl Host,
        inputs: &[Input],
        region: Option<&Area>,
        budget: Budget,
        store: &Store,
        notes: &mut Notes,
    ) -> Result<u64> {
        let (mut reading, mut files) = (Reading { host, budget, bytes: 0, layers: Vec::new() }, Vec::new());
        for input in inputs {
            for file in out_of_line(RasterFile::open_all(host, input, notes)).await? {
                let ((region, assumed), before) = (file.settle(region)?, reading.layers.len());
                let region = region.as_ref().map(with_margin);
                let added = out_of_line(reading.add(&file, region.as_ref(), self.increments)).await;
                added.map_err(|error| error.in_file(file.source.name()))?;
                files
                    .extend((reading.layers.len() > before).then(|| (assumed, file.source.vertical_datum())));
            }
        }
        if files.is_empty() {
            fail!(InvalidArgument, "no raster of its reference reaches the region");
        }
        // Of rasters that are equally fine, the later one wins.
        reading.layers.reverse();
        reading.layers.sort_by(|a, b| a.0.total_cmp(&b.0));
        let layers = Arc::new(reading.layers.into_iter().map(|(_, layer)| layer).collect());
        store.keep(self.key(), Reference { layers, files });
        Ok(reading.bytes)
    }

    /// A sampler for each pipeline.
    pub fn samplers(&self, kernel: Kernel, planner: &mut Planner) -> Result<Vec<Sampler>> {
        let reference: Arc<Reference> = handed(planner, &self.key())?;
        planner.held_by_results +=
            reference.layers.iter().map(|layer| 4 * layer.patch.cells.len() as u64).sum::<u64>();
        let mut samplers = Vec::new();
        for pipeline in &planner.pipelines {
            for (assumed, datum) in &reference.files {
                assumed.check(planner.region, pipeline)?;
                if let Some((theirs, ours)) = datum.as_ref().zip(pipeline.datum.as_ref())
                    && theirs.is_ellipsoid() != ours.is_ellipsoid()
                {
                    let message =
                        format!("its heights on {ours} are compared unshifted with a reference on {theirs}");
                    planner.notes.warn(pipeline.name(), &message);
                }
            }
            samplers.push(reference.sampler(kernel, pipeline));
        }
        Ok(samplers)
    }
}

/// The layers so far, each with the size of its file's cells in metres.
struct Reading<'a, H> {
    host: &'a H,
    budget: Budget,
    bytes: u64,
    layers: Vec<(f64, Layer)>,
}

impl<H: Host> Reading<'_, H> {
    async fn add(
        &mut self,
        file: &RasterFile,
        region: Option<&Area>,
        wanted: Option<[Increment; 2]>,
    ) -> Result<()> {
        let (reader, own_crs, [_, _, b, _, _, d]) =
            (file.reader(self.host)?, file.area.crs.as_ref(), file.geotransform);
        let (layout, budget) = (reader.raster.layout(), self.budget);
        let (own, metres) =
            ((b * b + d * d).sqrt() * own_crs.map_or(1.0, metres_per_unit), file.source.z_unit().metres);
        let layer = |patch, geotransform, crs| (own, Layer { patch, geotransform, crs, metres });
        let Some(settings) = wanted.and_then(|wanted| coarser(wanted, own, region.unwrap_or(&file.area)))
        else {
            for window in file.windows(layout, region) {
                let patch = self.collect(window, reader.blocks(window, budget)).await?;
                self.layers.push(layer(patch, file.geotransform, own_crs.cloned()));
            }
            return Ok(());
        };
        let warp = match Warp::new(&file.source, layout, settings, region) {
            Err(error) if error.code == ErrorCode::NoData => return Ok(()),
            warp => warp?,
        };
        let placed = Placed {
            geotransform: file.geotransform,
            size: layout.size,
            extent: file.area.extent,
            crs: own_crs,
        };
        let (alignment, whole) =
            (Alignment::new(placed, placed)?, CellWindow { first: [0; 2], size: warp.size });
        let cells = SecondRaster::new(&reader, &alignment, budget.shared(2));
        let patch = self.collect(whole, warp.blocks(self.host, &cells, None, whole, budget)).await?;
        self.layers.push(layer(patch, warp.sampling.grid, warp.crs.clone()));
        Ok(())
    }

    async fn collect(&mut self, window: CellWindow, mut blocks: Blocks<'_>) -> Result<Patch> {
        self.bytes += window.cells() * size_of::<f32>() as u64;
        // As much again is left for the run's other work.
        self.budget.check_held(2 * self.bytes, "a reference of this extent and `res`")?;
        let mut patch = Patch::empty(window.first, window.size, RIM);
        while let Some(block) = blocks.try_next().await? {
            if !block.cells.is_empty() {
                let cells = cells_from_rows(block.cells, block.window.size[0] as usize);
                patch.paste(&Patch::new(block.window.first.map(|at| at as i32), cells, 0), [0; 2]);
            }
        }
        Ok(patch)
    }
}

/// How a raster is resampled over `area`, if its cells of `own` metres are finer than those wanted.
fn coarser(wanted: [Increment; 2], own: f64, area: &Area) -> Option<WarpSettings> {
    let (wanted, Extent { west, east, south, north }) = (in_unit_of(wanted, area.crs.as_ref()), area.extent);
    let is_geographic = area.crs.as_ref().is_some_and(Crs::is_geographic);
    let metres = match wanted[1] {
        Increment::Metres(metres) => metres,
        Increment::Units(size) => size * area.crs.as_ref().map_or(1.0, metres_per_unit),
        angle => angle.in_degrees(Axis::Y) * metres_per_unit(&Crs::wgs84()),
    };
    // Cells are stretched to fill the area.
    let filling = |span: f64, size: f64| span / (span / size).floor().max(1.0);
    let fitted = |axis: usize| match (wanted[axis], [east - west, north - south][axis]) {
        (Increment::Degrees(size), span) if is_geographic => Increment::Degrees(filling(span, size)),
        (Increment::Units(size), span) => Increment::Units(filling(span, size)),
        (other, _) => other,
    };
    let crs = area.crs.clone().filter(|_| is_geographic || !wanted[0].is_angular());
    (metres > own * ROUNDING).then(|| WarpSettings {
        crs,
        increments: Some([0, 1].map(fitted)),
        kernel: Kernel::Bilinear,
    })
}

impl Reference {
    fn sampler(&self, kernel: Kernel, pipeline: &Pipeline) -> Sampler {
        let placement = |Layer { patch, geotransform, crs, .. }: &Layer| {
            let first = patch.core_first().map(f64::from);
            let end = [0, 1].map(|axis| first[axis] + patch.core[axis].len() as f64);
            pipeline.placement_in(&Area { extent: envelope(geotransform, first, end), crs: crs.clone() })
        };
        Sampler {
            layers: self.layers.clone(),
            placements: self.layers.iter().map(placement).collect(),
            kernel,
            per_metre: if pipeline.has_depths { -1.0 } else { 1.0 } / pipeline.z_unit.metres,
        }
    }
}

impl Sampler {
    pub fn reach(&self) -> Reach {
        self.placements
            .iter()
            .map(Placement::reach)
            .find(|reach| *reach != Reach::Point)
            .unwrap_or(Reach::Point)
    }

    /// The z of the finest layer that has one at each point, or else NaN.
    pub fn sample(&self, chunk: &mut Chunk, tally: &mut Tally) -> Result<Vec<f64>> {
        let [all_x, all_y] = chunk.floats(["x", "y"])?;
        let (mut heights, mut open) = (vec![f64::NAN; all_x.len()], Vec::from_iter(0..all_x.len()));
        let resampler = Resampler { kernel: self.kernel, span: [1.0; 2], turn: None };
        for (layer, placement) in self.layers.iter().zip(&self.placements) {
            if open.is_empty() {
                break;
            }
            let [mut x, mut y] = [&*all_x, &*all_y].map(|all| Vec::from_iter(open.iter().map(|&at| all[at])));
            placement.test([&mut x, &mut y], tally)?;
            to_positions(&layer.geotransform, [&mut x, &mut y]);
            let (mut cells, factor) = (vec![f32::NAN; open.len()], layer.metres * self.per_metre);
            resampler.resample(&layer.patch, [&x, &y], &mut cells, open.len());
            open.iter().zip(cells).for_each(|(&at, z)| heights[at] = f64::from(z) * factor);
            open.retain(|&at| heights[at].is_nan());
        }
        Ok(heights)
    }
}
