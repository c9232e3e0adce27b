//! A raster that a hook's argument names.

use std::{cell::Cell, sync::Arc};

use swathe_core::{Arguments, Host, Remedy, Result, fail};
use swathe_crs::Crs;
use swathe_engine::{handed::Handed, pipeline::Pipeline, planner::Planner};
use swathe_formats::raster::{CellWindow, Layout, Raster};
use swathe_job::{job::Input, notes::Notes, options::RunOptions};
use swathe_products::blocks::BandReader;
use swathe_sources::{
    input::ReadOptions,
    opening::open_all,
    region::Area,
    source::{Source, is_same_crs},
};

/// An open raster that has a place.
pub struct RasterFile {
    pub source: Source,
    pub geotransform: [f64; 6],
    pub area: Area,
}

/// What was taken for granted when a raster was read, before any source of points was open.
pub struct Assumed {
    name: String,
    crs: Option<Crs>,
    region: Option<Area>,
}

impl RasterFile {
    /// Opens each raster that `input` stands for, with any depths turned into heights. The run's reader arguments
    /// are meant for its points, so they do not apply.
    pub async fn open_all(host: &impl Host, input: &Input, notes: &mut Notes) -> Result<Vec<Self>> {
        let reading = ReadOptions { options: &RunOptions::default(), reader_args: &Arguments::new() };
        let sources =
            open_all(host, std::slice::from_ref(input), reading, &mut Notes::new(false), &mut ()).await?;
        let mut files = Vec::new();
        for mut source in sources {
            source.turn_cells_up();
            source.warnings().for_each(|warning| notes.warn(source.name(), warning));
            let placed = |layout: &Layout| layout.geotransform.zip(layout.extent(0.0));
            let Some((geotransform, extent)) = source.reader.raster().map(Raster::layout).and_then(placed)
            else {
                fail!(InvalidArgument, "{} is not a georeferenced raster", source.name());
            };
            files.push(Self { area: Area { extent, crs: source.crs().cloned() }, source, geotransform });
        }
        Ok(files)
    }

    /// Its first band.
    pub fn reader<'a, H: Host>(&'a self, host: &'a H) -> Result<BandReader<'a, H>> {
        let Some(raster) = self.source.reader.raster() else { fail!(Internal, "a raster has no cells") };
        Ok(BandReader { raster, file: self.source.file(host), band: 0, is_rounded: Cell::new(false) })
    }

    /// The run's region, with the CRS that it has beside this raster.
    pub fn settle(&self, region: Option<&Area>) -> Result<(Option<Area>, Assumed)> {
        let region = region.map(|region| region.beside(&self.source)).transpose()?;
        Ok((region.clone(), Assumed { name: self.source.name().into(), crs: self.area.crs.clone(), region }))
    }

    /// The cells under `region` and one more all round, or all of them.
    pub fn windows(&self, layout: &Layout, region: Option<&Area>) -> Vec<CellWindow> {
        let [_, a, b, _, c, d] = self.geotransform.map(f64::abs);
        let mut parts = region.and_then(|region| region.footprint(self.area.crs.as_ref()));
        parts.iter_mut().flatten().for_each(|part| *part = part.widened(a + b, c + d));
        layout.wanted(parts.as_deref())
    }
}

impl Assumed {
    /// Fails unless the points of `pipeline` can be placed on the part of the raster that was read.
    pub fn check(&self, region: Option<&Area>, pipeline: &Pipeline) -> Result<()> {
        let (name, points) = (&self.name, pipeline.name());
        match (&self.crs, pipeline.crs()) {
            (Some(crs), None) => {
                fail!(Crs, [Remedy::source_crs()], "{points} has no CRS, but {name} is in {crs}")
            }
            (None, Some(crs)) => fail!(Crs, "{name} has no CRS, but {points} is in {crs}; give it a .prj"),
            _ => {}
        }
        if let Some((ours, theirs)) = self.region.as_ref().zip(region)
            && !is_same_crs(ours.crs.as_ref(), theirs.crs.as_ref())
        {
            fail!(
                InvalidRegion,
                [Remedy::option("regionSrs", "state it").choose("EPSG:n")],
                "the region has no CRS, and {name} is in another than the points"
            );
        }
        Ok(())
    }
}

/// What the stages have read for a hook, under `key`.
pub fn handed<T: Send + Sync + 'static>(planner: &Planner, key: &str) -> Result<Arc<T>> {
    let found = Handed::of(&planner.sources[0]).and_then(|handed| handed.store.get(key));
    let Some(found) = found else {
        fail!(Unsupported, "only a run of a recipe can read its raster or fetch its module")
    };
    Ok(found)
}
