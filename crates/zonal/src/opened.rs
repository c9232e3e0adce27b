//! A source that is ready to be measured.

use std::{rc::Rc, sync::Arc};

use swathe_core::{Extent, Host, Result, Warning, fail, out_of_line};
use swathe_crs::Crs;
use swathe_formats::raster::{CellDecoder, Layout, Raster};
use swathe_job::options::Positive;
use swathe_raster::zone::{Measure, Tiling};
use swathe_sources::source::Source;

use crate::{
    combined::{Weights, joined, open_source},
    grid::RasterGrid,
    job::ZonalJob,
    options::Scaling,
    source::{ZonalSource, raster_of},
    units::{RasterGeometry, ZoneWork},
};

/// About how many bytes of cells a unit decodes.
const GROUP_BYTES: u64 = 4 << 20;
/// Each zone has a tally for each band of a group.
const MOST_BANDS_IN_A_GROUP: u64 = 64;

pub struct OpenRaster {
    pub source: Source,
    pub grid: Rc<RasterGrid>,
    pub tiling: Tiling,
    /// The decoder of all the bands to measure.
    pub decoder: CellDecoder,
    pub groups: Vec<BandGroup>,
    pub weights: Option<Weights>,
    pub warnings: Vec<Warning>,
}

/// Some of the bands to measure, which are read in one sweep.
pub struct BandGroup {
    /// Counted from 0.
    pub bands: Vec<usize>,
    pub work: Arc<ZoneWork>,
}

impl OpenRaster {
    pub async fn new(host: &impl Host, job: &ZonalJob, given: &ZonalSource) -> Result<Self> {
        let settings = given.settings.as_ref().unwrap_or(&job.settings).clone();
        let mut source = open_source(host, &given.paths()[0], settings).await?;
        if !given.files.is_empty() {
            source.reader = out_of_line(joined(host, &source, &given.files)).await?;
        }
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
        let bands: Vec<_> = match rules.wants_all_bands {
            true => (0..layout.bands.len().min(rules.bands.len())).collect(),
            false => {
                rules.bands.iter().map(|&band| layout.band_index("bands", band)).collect::<Result<_>>()?
            }
        };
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
        let grid = match source.crs() {
            Some(crs) => RasterGrid::new(layout, Some(crs))?,
            None => RasterGrid::new(layout, site_crs(job, layout.extent(0.0))?.as_ref())?.into_site_grid(),
        };
        let weights = match &rules.given.measuring.weights {
            Some(path) => Some(out_of_line(Weights::open(host, path, &source)).await?),
            None => None,
        };
        let tiling = Tiling { size: grid.size, step: layout.scattered_step(), origin };
        let (size, mut described, mut groups) =
            (group_size(raster), decoder.bands.iter().cloned(), Vec::new());
        for bands in bands.chunk_by(|a, b| a / size == b / size) {
            let mut decoder = raster.decoder(bands)?;
            decoder.bands = described.by_ref().take(bands.len()).collect();
            let work = ZoneWork {
                decoder,
                weights: weights.as_ref().map(|weights| weights.raster.decoder(&[0])).transpose()?,
                pixels: rules.pixels,
                keeps: Measure::keeps(&rules.measures),
                place: rules.wants(Measure::DataArea).then(|| RasterGeometry {
                    crs: grid.crs.clone(),
                    geotransform: grid.geotransform,
                    size: layout.size,
                }),
            };
            groups.push(BandGroup { bands: bands.to_vec(), work: work.into() });
        }
        drop(described);
        Ok(Self { source, grid: grid.into(), tiling, decoder, groups, weights, warnings })
    }
}

/// How many consecutive bands are read together. Reading thousands at once would cut each block into slivers.
fn group_size(raster: &dyn Raster) -> usize {
    let [columns, rows] =
        [0, 1].map(|axis| u64::from(raster.layout().scattered_step()[axis].min(raster.layout().size[axis])));
    let fitting = GROUP_BYTES / (columns * rows * raster.layout().number.size() as u64);
    let stored = raster.bands_in_a_block();
    (fitting.min(MOST_BANDS_IN_A_GROUP) as usize / stored).max(1) * stored
}

/// For a source with no CRS and areas with none: a plane in metres on which both lie. None unless some area is in its
/// `extent`, since the areas are otherwise likely to be longitudes and latitudes.
pub fn site_crs(job: &ZonalJob, extent: Option<Extent>) -> Result<Option<Crs>> {
    let ZonalJob { areas, rules, .. } = job;
    let is_met = |extent: &Extent| {
        areas.declared.is_none() && areas.features.iter().any(|own| own.extent.meets(extent))
    };
    let Some(extent) = extent.filter(is_met) else { return Ok(None) };
    let needs_metres = rules.radius.is_some()
        || rules.wants(Measure::AoiArea)
        || rules.wants(Measure::DataArea)
        || rules.layers.is_some() && rules.wants(Measure::Sum)
        || areas.features.iter().any(|feature| !feature.radius.is_null());
    if needs_metres && extent.nearly_fits_degrees() {
        return Ok(None);
    }
    let [x, y] = extent.centre();
    Crs::parse(&format!("+proj=laea +x_0={x} +y_0={y}")).map(Some)
}
