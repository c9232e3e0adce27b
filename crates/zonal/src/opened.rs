//! A source that is ready to be measured.

use std::{rc::Rc, sync::Arc};

use swathe_core::{ErrorCode, Host, Result, Warning, fail};
use swathe_formats::raster::{Layout, Raster};
use swathe_job::options::{Positive, Sidecars};
use swathe_raster::zone::{Measure, Tiling};
use swathe_sources::{registry::Readers, source::Source};

use crate::{
    grid::RasterGrid,
    job::ZonalJob,
    options::Scaling,
    source::ZonalSource,
    units::{RasterGeometry, ZoneWork},
};

pub struct OpenRaster {
    pub source: Source,
    pub grid: Rc<RasterGrid>,
    pub tiling: Tiling,
    /// The bands to measure, counted from 0.
    pub bands: Vec<usize>,
    pub work: Arc<ZoneWork>,
    pub warnings: Vec<Warning>,
}

impl OpenRaster {
    pub async fn new(host: &impl Host, job: &ZonalJob, given: &ZonalSource) -> Result<Self> {
        let entry = match host.inspect(&given.url).await? {
            Some(entry) if entry.directory => fail!(InvalidArgument, "it is a directory; name each raster"),
            Some(entry) => entry,
            None => fail!(NotFound, "no such file"),
        };
        let settings = given.settings.as_ref().unwrap_or(&job.settings).clone();
        let mut source = Source::open(host, entry, settings, &Readers::new(host), Sidecars::Off).await?;
        let mut correction = source.settings.correction(&source.own_args)?;
        // Only the user's `z_positive` flips the sign. A file's own direction describes z, and the measured bands may
        // be anything.
        if matches!(source.settings.args.z_positive, Some(Positive::Down)) && source.turn_cells_up() {
            correction.scale = -correction.scale;
        }
        let (raster, rules) = (raster_of(&source)?, &job.rules);
        if rules.given.measuring.bands.is_none()
            && source.own_args.get("band_no").is_some_and(|band| band != 1)
        {
            fail!(
                InvalidArgument,
                [rules.origin.remedy("bands", "choose bands").choose("LIST")],
                "`band_no` does not apply to zonal statistics"
            );
        }
        let layout @ &Layout { block_origin: origin, .. } = raster.layout();
        let bands: Vec<_> =
            rules.bands.iter().map(|&band| layout.band_index("bands", band)).collect::<Result<_>>()?;
        let (mut decoder, mut warnings) =
            (raster.decoder(&bands)?, source.warnings().cloned().map(Warning::from).collect::<Vec<_>>());
        let corrected = |(scale, offset): (f64, f64)| (scale * correction.scale, correction.of(offset));
        for (band, &index) in decoder.bands.iter_mut().zip(&bands) {
            let stated = given.stated(index);
            let in_item = (stated.scale.unwrap_or(1.0), stated.offset.unwrap_or(0.0));
            match rules.given.scaling {
                Scaling::None => (band.scale, band.offset) = corrected((1.0, 0.0)),
                Scaling::Stac if stated.scale.or(stated.offset).is_some() => {
                    (band.scale, band.offset) = corrected(in_item)
                }
                Scaling::File if in_item != (1.0, 0.0) && corrected(in_item) != (band.scale, band.offset) => {
                    let cause = "its STAC item states another scale or offset";
                    let remedy = rules.origin.remedy("scaling", "apply it").value("stac");
                    warnings.push(Warning::new(
                        cause,
                        ", which is applied only if `scaling` is `stac`",
                        remedy,
                    ));
                }
                Scaling::File | Scaling::Stac => {}
            }
            let nodata = rules
                .given
                .measuring
                .nodata
                .or(stated.nodata.filter(|_| rules.given.scaling == Scaling::Stac));
            band.nodata = nodata.map_or(band.nodata, |nodata| raster.as_stored(nodata));
        }
        let grid = RasterGrid::new(layout, source.crs())?;
        let work = ZoneWork {
            decoder,
            pixels: rules.pixels,
            keeps: Measure::keeps(&rules.measures),
            place: rules.wants(Measure::DataArea).then(|| RasterGeometry {
                crs: grid.crs.clone(),
                geotransform: grid.geotransform,
                size: layout.size,
            }),
        };
        let tiling = Tiling { size: grid.size, step: layout.scattered_step(), origin };
        Ok(Self { source, grid: grid.into(), tiling, bands, work: work.into(), warnings })
    }
}

pub fn raster_of(source: &Source) -> Result<&dyn Raster> {
    source.reader.raster().ok_or_else(|| {
        ErrorCode::Unsupported
            .error("it holds points, not cells; measure points and rasters in separate runs")
    })
}
