//! A hook's `barrier`: the land, as polygons, as a raster, or by the name of a mask to fetch.

use std::sync::Arc;

use futures::TryStreamExt;
use swathe_core::{Extent, Host, Increment, Lattice, Result, Spelling, fail};
use swathe_engine::{
    files::Files,
    handed::{Handed, Store},
    planner::{Map, Planned, Planner},
    polygon_file::PolygonFile,
    portable::encode,
    steps::Verdict,
};
use swathe_job::{fingerprint::fingerprint, job::Input, notes::Notes, secrets::shown};
use swathe_raster::{
    mask::{CellMask, Run, add_nonzero_runs},
    zone::Pixels,
};
use swathe_sources::region::{Area, is_geojson_text};
use swathe_spill::budget::Budget;
use swathe_vectors::is_vector_file;

use crate::{
    fields::is_marked,
    frame::Frame,
    mask::Mask,
    raster_file::{Assumed, RasterFile, handed},
};

/// The module that gives the land mask, and the key under which the path of its file is handed to stream hooks.
pub const LANDMASK: &str = "osm_landmask";
const LANDMASK_NAMES: [&str; 4] = ["coastline", "landmask", "osm", LANDMASK];

pub enum Barrier {
    Landmask,
    /// A path, or the text of a GeoJSON object.
    Polygons(String),
    Raster(String),
}

/// The cells of a raster barrier that are neither zero nor empty.
struct RasterMask(Arc<Mask>, Assumed);

/// Keeps the points on a barrier.
pub struct KeepInside {
    pub barrier: Barrier,
    pub increments: [Increment; 2],
    pub skip_entry: Option<String>,
    pub verdict: Verdict,
}

/// Parses a hook's `res`, which is one arc-second if it is not given.
pub fn resolution(res: Option<&Spelling>) -> Result<[Increment; 2]> {
    Increment::parse_pair(&res.map_or("1s".into(), Spelling::to_string))
}

impl Barrier {
    pub fn parse(text: &str) -> Result<Self> {
        Ok(match text.to_lowercase().as_str() {
            name if LANDMASK_NAMES.contains(&name) => Self::Landmask,
            "glob_coast" => {
                fail!(Unsupported, "the barrier `glob_coast` is not supported; use `coastline` or a file")
            }
            _ if is_geojson_text(text) || is_vector_file(&shown(text)) => Self::Polygons(text.into()),
            _ => Self::Raster(text.into()),
        })
    }

    /// The barrier's cells for each pipeline. Polygons are rasterised over the run's region, or else their own extent.
    pub async fn masks(
        &self,
        increments: [Increment; 2],
        planner: &mut Planner<'_>,
        files: &dyn Files,
    ) -> Result<Vec<Arc<Mask>>> {
        let path = match self {
            Self::Landmask => String::clone(&*handed(planner, LANDMASK)?),
            Self::Polygons(path) => path.clone(),
            Self::Raster(path) => {
                let RasterMask(mask, assumed) = &*handed(planner, &raster_key(path))?;
                planner.pipelines.iter().try_for_each(|pipeline| assumed.check(planner.region, pipeline))?;
                return Ok(vec![mask.clone(); planner.pipelines.len()]);
            }
        };
        let (file, own_store) = (PolygonFile::new("barrier", path.clone(), None)?, Store::default());
        let store = Handed::of(&planner.sources[0]).map_or(&own_store, |handed| &*handed.store);
        let mut masks = Vec::new();
        for pipeline in &planner.pipelines {
            let crss = encode(&(pipeline.crs(), planner.region.map(|region| &region.crs)))?;
            let key = format!("mask {path} {increments:?} {}", fingerprint(&crss));
            if let Some(known) = store.get(&key) {
                masks.push(known);
                continue;
            }
            let shapes = file.load(files, planner.notes).await?;
            let rasterised = || {
                let (polygons, crs) = shapes.into_polygons(pipeline.crs().is_some())?;
                let extent = Extent::around(polygons.iter().flatten().flatten());
                let own = Area { extent, crs }.beside_crs(pipeline.crs())?;
                if extent.is_empty() && planner.region.is_none() {
                    fail!(InvalidRegion, "it holds no polygon");
                }
                let frame = Frame::new(increments, planner.region.unwrap_or(&own), pipeline)?;
                let polygons =
                    if extent.is_empty() { Vec::new() } else { frame.take(&polygons, own.crs.as_ref())? };
                // The cells are stretched to fill the area, so that no point of it lies beyond them.
                let Extent { west, east, south, north } = frame.area.extent;
                let spans = [east - west, north - south];
                let size = [0, 1].map(|axis| spans[axis] / (spans[axis] / frame.size[axis]).round().max(1.0));
                let (lattice, window) = Lattice::over(&frame.area.extent, size)?;
                let cells = CellMask::of_polygons(lattice, window.size, &polygons, Pixels::Centre)?;
                Ok(Mask { area: frame.area, cells: cells.into() })
            };
            let mask: Result<_> = rasterised();
            masks.push(store.keep(key, mask.map_err(|error| error.within("barrier"))?));
        }
        Ok(masks)
    }
}

fn raster_key(path: &str) -> String {
    format!("mask {path}")
}

/// A digest of the raster barrier that was read into `store`.
pub fn raster_digest(path: &str, store: &Store) -> Result<Option<String>> {
    let digest = |found: Arc<RasterMask>| Ok(fingerprint(&encode(&(&found.0.cells, &found.0.area.crs))?));
    store.get(&raster_key(path)).map(digest).transpose()
}

/// Reads the part of a raster barrier that `region` needs into `store`, unless it is there.
pub async fn read_raster(
    host: &impl Host,
    path: &str,
    region: Option<&Area>,
    store: &Store,
    notes: &mut Notes,
) -> Result<()> {
    if store.get::<RasterMask>(&raster_key(path)).is_some() {
        return Ok(());
    }
    let files = RasterFile::open_all(host, &Input { path: path.into(), ..Input::default() }, notes).await?;
    let [file] = &files[..] else { fail!(InvalidArgument, "a barrier is one file") };
    let [west, width @ (0.0..), 0.0, north, 0.0, height @ (..0.0)] = file.geotransform else {
        fail!(
            Unsupported,
            "a barrier's rows must run east, with the first to the north; use `raster_warp` on it"
        )
    };
    let (reader, (region, assumed), budget) = (file.reader(host)?, file.settle(region)?, Budget::of(host));
    let (layout, mut runs) = (reader.raster.layout(), Vec::new());
    for window in file.windows(layout, region.as_ref()) {
        let mut blocks = reader.blocks(window, budget);
        while let Some(block) = blocks.try_next().await? {
            add_nonzero_runs(&block.cells, block.window.first, block.window.size[0] as usize, &mut runs);
            budget.check_held(3 * (runs.len() * size_of::<Run>()) as u64, "the outline of the barrier")?;
        }
    }
    let cells = CellMask::of_runs(Lattice::anchored([west, north], [width, -height]), layout.size, runs);
    store.keep(
        raster_key(path),
        RasterMask(Mask { area: file.area.clone(), cells: cells.into() }.into(), assumed),
    );
    Ok(())
}

impl Map for KeepInside {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, files: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            let masks = self.barrier.masks(self.increments, planner, files).await?;
            for (pipeline, mask) in planner.pipelines.iter_mut().zip(masks) {
                if !is_marked(pipeline.source, self.skip_entry.as_deref()) {
                    pipeline.filter(mask.test_for(pipeline), &self.verdict);
                }
            }
            Ok(())
        })
    }
}
