//! Running a hook that needs the whole raster at once, or all of its bands.

mod stack;
mod tiles;
mod water;

use futures::{StreamExt, stream};
use swathe_core::{Host, Result, fail, out_of_line, paths};
use swathe_engine::{
    polygon_file::Shapes,
    portable::{Shared, WorkerType},
};
use swathe_entries::context::Context;
use swathe_formats::{cog::Description, geotiff};
use swathe_job::options::RunOptions;
use swathe_products::{
    dem::{
        operation::Layer,
        patches::{PatchInputs, PatchWork},
        unit::{CellRegion, Encoding},
    },
    pyramid::write_cog,
    write_raster::{Destination, remove_companions},
};
use swathe_raster::mosaic::Tier;
use swathe_spill::budget::Budget;

use self::{
    stack::{SamplesUnit, Stack},
    tiles::{Ending, TileUnit},
    water::WaterCaps,
};
use super::{
    dem::Dem,
    format::Format,
    hook::{AnyRasterHook, WholeWork},
    prepared::{RasterJob, open_band, reader_of},
};

pub const UNITS: &[WorkerType] = &[WorkerType::unit::<SamplesUnit>(), WorkerType::unit::<TileUnit>()];

/// The tag in which a stack lists the weights at which its tiers begin.
const TIERS_TAG: &str = "GLOBATO_WEIGHT_TIERS";

/// One raster's turn with a hook.
pub struct WholeRun<'a, 'run, H: Host> {
    pub cx: &'a Context<'run, H>,
    pub hook: &'a dyn AnyRasterHook,
    pub job: &'a RasterJob,
    pub polygons: Option<&'a Shapes>,
    pub budget: Budget,
}

impl<H: Host> WholeRun<'_, '_, H> {
    pub async fn write(self, work: WholeWork) -> Result<()> {
        let Self { cx, hook, job, polygons, budget } = self;
        let (host, plain, name) = (cx.host, RunOptions::default(), &*job.target.name);
        let options = if job.is_made { &plain } else { cx.options };
        let (source, band) = out_of_line(open_band(cx, &job.input, options)).await?;
        let is_tiff = source.format.name() == "geotiff";
        if matches!(work, WholeWork::Copy { .. }) && job.is_made && is_tiff {
            let replaced = host.inspect(name).await?;
            if let (true, Some(replaced)) = (cx.copy(&source.entry, &job.target).await?, replaced) {
                remove_companions(host, name, &replaced).await?;
            }
            return Ok(());
        }
        source.refuse_separation()?;
        let reader = reader_of(host, &source, band)?;
        let (layout, region) = (reader.raster.layout(), cx.region.as_ref().filter(|_| !job.is_made));
        let sources = std::slice::from_ref(&source);
        let dem = Dem {
            source: &source,
            layout,
            sources,
            region,
            polygons,
            text: None,
            height_range: None,
            notes: &cx.notes,
        };
        let (operation, boxes) = (hook.operation(&dem)?, dem.region_boxes()?);
        let region =
            boxes.zip(layout.geotransform).map(|(boxes, geotransform)| CellRegion { geotransform, boxes });
        let Format::Cog(mut description) = Format::new(&dem, band, Some(Layer::Heights), name)? else {
            fail!(InvalidArgument, "{} must be a GeoTIFF", paths::split(name).1)
        };
        let tags = out_of_line(geotiff::tags(&reader.file)).await?;
        let (file, samples) = (job.target.create(host).await?, description.samples);
        let (weights, progress) = (dem.weight_band(), &mut |progress| cx.watcher.progress(progress));
        let stack = Stack { reader: &reader, weights, budget };
        let mut ending = Ending { region: region.clone(), samples, caps: None, bounds: [f32::MIN, f32::MAX] };

        // The bands that the work makes, and those that are copied.
        let (surface, copied) = match &work {
            WholeWork::Copy { .. } => (None, keep_bands(&dem, &mut description, tags)),
            WholeWork::Blend { feather, tension } => {
                let tier = Tier { least_weight: 0.0, cell: 1.0, tension: *tension, blend: f64::MAX };
                let mut copied = keep_bands(&dem, &mut description, tags);
                copied.retain(|&other| other != band && Some(other) != weights);
                (Some(out_of_line(stack.span(&[tier], Some(*feather), progress)).await?), copied)
            }
            WholeWork::StepDown(settings) => {
                let own = tags.iter().find(|(name, _)| name == TIERS_TAG);
                let own = own.and_then(|(_, list)| serde_json::from_str(list).ok()).unwrap_or_default();
                let tiers = settings.tiers(&dem, own)?;
                if weights.is_none() {
                    cx.warn(
                        source.name(),
                        "it is not a stack of seven bands, so every cell has a weight of 1",
                    );
                }
                (ending.caps, ending.bounds) =
                    (WaterCaps::new(&dem, settings)?.map(Shared::new), settings.bounds);
                (Some(out_of_line(stack.span(&tiers, None, progress)).await?), Vec::new())
            }
        };
        let (encoding, size) = (Encoding::Tiles(samples), layout.size);
        let copying = PatchWork { operation, encoding, size, block_rows: reader.block_rows(), region };
        let readers =
            copied.iter().map(|&band| reader_of(host, &source, band)).collect::<Result<Vec<_>>>()?;
        let mut parts = Vec::from_iter(surface.iter().map(|surface| surface.parts(&stack, &ending)));
        for reader in &readers {
            let blocks = reader.blocks(layout.whole(), budget);
            let patches =
                copying.run(host, PatchInputs { rows: 0..size[1], blocks, others: None }, budget)?;
            parts.push(tiles::parts_of(patches, reader.band));
        }
        let destination = Destination { host, file, name, budget, progress };
        let parts = stream::iter(parts).flatten().boxed_local();
        if out_of_line(write_cog(destination, description, parts)).await?.valid == 0 {
            let place = if ending.region.is_some() { " in the region" } else { "" };
            cx.warn(source.name(), &format!("it has no valid cell{place}, so {name} is empty"));
        }
        if readers.iter().chain([&reader]).any(|reader| reader.is_rounded.get()) {
            cx.warn(source.name(), &format!("its values are rounded to float32 in {name}"));
        }
        Ok(())
    }
}

/// Gives the output the raster's own bands and `tags`, and returns the bands' indices.
fn keep_bands(dem: &Dem, description: &mut Description, tags: Vec<(String, String)>) -> Vec<usize> {
    if dem.layout.bands.len() > 1 {
        let bands = dem.layout.bands.iter();
        description.bands =
            bands.map(|band| (band.name.clone().unwrap_or_default(), band.unit.clone())).collect();
    }
    description.metadata = tags;
    (0..dem.layout.bands.len()).collect()
}
