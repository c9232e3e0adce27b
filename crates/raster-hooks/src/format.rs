//! The kind of file that a raster hook writes, and what goes in its header.

use swathe_core::{Remedy, Result, fail, paths};
use swathe_crs::{Crs, Heights};
use swathe_formats::cog::{Description, Samples};
use swathe_products::dem::{LinePrinter, operation::Layer, unit::Encoding};
use swathe_raster::NODATA;

use super::dem::{Dem, geotransform_of};

pub enum Format {
    Cog(Description),
    Png { is_in_color: bool },
    Lines(LinePrinter),
    Csv,
}

impl Format {
    /// For a `layer` that is made of one `band` of `dem`, and the ending of the output's `name`.
    pub fn new(dem: &Dem, band: usize, layer: Option<Layer>, name: &str) -> Result<Self> {
        let (source, band, no_heights) = (dem.source, &dem.layout.bands[band], Heights::default());
        let cog = |bands: Vec<(&str, Option<String>)>, samples, heights: &Heights| {
            Ok(Self::Cog(Description {
                size: dem.layout.size,
                bands: bands.into_iter().map(|(name, unit)| (name.to_owned(), unit)).collect(),
                geotransform: dem.layout.geotransform,
                keys: source.crs().map(|crs| crs.to_geo_keys(heights)).transpose()?,
                samples,
                metadata: Vec::new(),
            }))
        };
        match (layer, &*paths::extension(name)) {
            (None, _) | (_, "csv") => Ok(Self::Csv),
            (Some(layer), "png") => Ok(Self::Png { is_in_color: matches!(layer, Layer::Colors) }),
            (Some(Layer::Heights), _) => {
                // A scaled band's nodata is not a height, and could be one that occurs.
                let nodata = band.nodata.filter(|_| (band.scale, band.offset) == (1.0, 0.0));
                let nodata = nodata
                    .map(|nodata| nodata as f32)
                    .filter(|nodata| nodata.is_finite())
                    .unwrap_or(f32::NAN);
                let heights = &source.declared.heights;
                let unit = heights.unit.as_ref().map(|unit| unit.name.clone()).or(band.unit.clone());
                cog(vec![(band.name.as_deref().unwrap_or("z"), unit)], Samples::Floats { nodata }, heights)
            }
            (Some(Layer::Values { name, unit }), _) => {
                cog(vec![(name, unit)], Samples::Floats { nodata: NODATA }, &no_heights)
            }
            (Some(Layer::Shades { name }), _) => cog(vec![(name, None)], Samples::Levels, &no_heights),
            (Some(Layer::Colors), _) => cog(
                ["red", "green", "blue", "alpha"].map(|name| (name, None)).into(),
                Samples::Colors,
                &no_heights,
            ),
            (Some(Layer::OpaqueColors), _) => {
                cog(["red", "green", "blue"].map(|name| (name, None)).into(), Samples::Colors, &no_heights)
            }
            (Some(Layer::Lines { property, crs, .. }), _) => {
                match (source.crs(), &crs) {
                    (None, Some(crs)) => fail!(
                        Crs,
                        [Remedy::source_crs()],
                        "it has no CRS, so its lines cannot be moved to {crs}"
                    ),
                    (None, None) => {
                        let warning = format!(
                            "it has no CRS, so {name} has its x and y, and not longitude and latitude"
                        );
                        dem.notes.borrow_mut().warn(source.name(), &warning);
                    }
                    _ => {}
                }
                let reprojection = source.crs().map(|own| [own.clone(), crs.unwrap_or_else(Crs::wgs84)]);
                LinePrinter::new(name, property, geotransform_of(dem.layout)?, dem.layout.size, reprojection)
                    .map(Self::Lines)
            }
        }
    }

    pub fn encoding(&self) -> Encoding {
        match self {
            Self::Cog(description) => Encoding::Tiles(description.samples),
            Self::Png { .. } => Encoding::Png,
            Self::Lines(printer) => Encoding::Lines(printer.clone().into()),
            Self::Csv => Encoding::Discard,
        }
    }
}
