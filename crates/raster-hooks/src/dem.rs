//! An open DEM, as a raster hook sees it while it plans.

use std::cell::RefCell;

use swathe_core::{Error, ErrorCode, Extent, Remedy, Result, fail};
use swathe_crs::{Crs, MapScale};
use swathe_engine::{placement::check_latitudes, polygon_file::Shapes};
use swathe_formats::raster::{Layout, place};
use swathe_job::notes::Notes;
use swathe_raster::{Gradients, GroundScale, Statistic};
use swathe_sources::{
    region::{Area, with_turns},
    source::Source,
};

/// Cells smaller than this, on a raster that fits longitude and latitude, are more likely degrees than lengths.
const SUSPECT_CELL: f64 = 0.05;
const OUTSIDE: &str = "it is outside the region";

pub struct Dem<'a> {
    pub source: &'a Source,
    pub layout: &'a Layout,
    /// The DEM, and then the second raster if the hook has one.
    pub sources: &'a [Source],
    /// The run's region, unless the run made the DEM over it.
    pub region: Option<&'a Area>,
    pub polygons: Option<&'a Shapes>,
    pub text: Option<&'a str>,
    /// The least and greatest height. `None` if the hook did not ask for them, or if no cell is
    /// valid.
    pub height_range: Option<[f32; 2]>,
    pub notes: &'a RefCell<Notes>,
}

/// The raster's geotransform, or an error if it has none.
pub fn geotransform_of(layout: &Layout) -> Result<[f64; 6]> {
    let Some(geotransform) = layout.geotransform else {
        fail!(Crs, "the raster has no geotransform, so the size of its cells is unknown; georeference it")
    };
    Ok(geotransform)
}

/// Whether a DEM failed only because it is outside the region. Among several, it is then passed over.
pub fn is_outside_region(error: &Error) -> bool {
    error.code == ErrorCode::NoData && error.message.starts_with(OUTSIDE)
}

impl Dem<'_> {
    /// The settings for measuring the DEM's slopes on the ground, with heights exaggerated by any
    /// `z_factor`.
    pub fn gradients(&self, z_factor: Option<f64>) -> Result<Gradients> {
        let whole @ [_, a, b, _, c, d] = geotransform_of(self.layout)?;
        if z_factor.is_none() {
            self.check_cells_are_lengths(Some(Remedy::hook("z_factor", "take them for lengths").value(1)))?;
        }
        let [x, y] = place(&whole, [f64::from(self.layout.size[0]) / 2.0, 0.0]);
        Ok(Gradients {
            z_scale: z_factor.unwrap_or(1.0) * self.source.z_unit().metres / self.ground_metres()?,
            geotransform: [x, a, b, y, c, d],
            is_geographic: self.is_geographic(),
            ground: self.ground_scale(),
        })
    }

    /// The region's bounding box in the DEM's CRS, with its copies if longitudes wrap. It fails if none meets the DEM.
    pub fn region_boxes(&self) -> Result<Option<Vec<Extent>>> {
        let Some(region) = self.region else { return Ok(None) };
        let (region, crs) = (region.beside(self.source)?, self.source.crs());
        let boxes = with_turns(region.unbroken_envelope(crs)?, crs.and_then(Crs::period));
        let own = Area { extent: self.layout.extent(0.0).unwrap_or(Extent::EMPTY), crs: crs.cloned() };
        if boxes.iter().all(|extent| extent.intersection(&own.extent).is_empty()) {
            fail!(NoData, "{OUTSIDE}. {}", region.compared_with(&own));
        }
        Ok(Some(boxes))
    }

    /// The index of the band of weights, if the raster is a stack whose heights are read.
    pub fn weight_band(&self) -> Option<usize> {
        let is_first = self.source.own_args.get("band_no").is_none_or(|number| number == 1);
        let bands = Statistic::Stack.bands();
        bands
            .iter()
            .position(|&name| name == "weight")
            .filter(|_| is_first && self.layout.bands.len() >= bands.len())
    }

    pub fn is_geographic(&self) -> bool {
        self.source.crs().is_some_and(Crs::is_geographic)
    }

    /// The metres in a unit of x and y. It is 1 for degrees, which are measured in metres row by row.
    pub fn ground_metres(&self) -> Result<f64> {
        if self.is_geographic() {
            return self
                .layout
                .extent(0.5)
                .map_or(Ok(()), |extent| check_latitudes(&extent, None))
                .map(|()| 1.0);
        }
        Ok(self.source.xy_unit().metres)
    }

    /// Fails if nothing gives the unit of x and y, and the numbers look like degrees. `otherwise` is the hook's own
    /// way to say that they are not.
    pub fn check_cells_are_lengths(&self, otherwise: Option<Remedy>) -> Result<()> {
        let [_, a, _, _, c, _] = geotransform_of(self.layout)?;
        if self.source.crs().is_none()
            && self.source.declared.horizontal_unit.is_none()
            && a.hypot(c) < SUSPECT_CELL
            && self.layout.extent(0.5).is_some_and(|extent| extent.fits_degrees())
        {
            fail!(
                Crs,
                [
                    Remedy::reader("src_srs", "say that they are degrees").value("EPSG:4326"),
                    otherwise.unwrap_or_else(Remedy::source_crs)
                ],
                "it has no CRS, and its cells of {} could be degrees or lengths",
                a.hypot(c)
            );
        }
        Ok(())
    }

    /// The map's scale down the DEM's middle column. `None` if it is close enough to 1 all the way.
    pub fn ground_scale(&self) -> Option<GroundScale> {
        let (map_scale, geotransform) = (MapScale::of(self.source.crs()?)?, self.layout.geotransform?);
        let ([columns, rows], mut matters) = (self.layout.size, false);
        let mut scale = GroundScale { rows, lengths: Default::default() };
        let steps = scale.lengths.len() as f64 - 1.0;
        for (step, lengths) in (0..).map(f64::from).zip(&mut scale.lengths) {
            let factors = map_scale
                .at(place(&geotransform, [f64::from(columns) / 2.0, f64::from(rows) * step / steps]))?;
            matters |= map_scale.matters(factors);
            // Rounded, because the last digits differ between runtimes.
            *lengths = factors.map(|factor| ((1e5 / factor).round() / 1e5) as f32);
        }
        matters.then_some(scale)
    }
}
