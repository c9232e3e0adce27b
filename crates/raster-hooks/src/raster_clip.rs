//! The `raster_clip` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, Spelling, fail};
use swathe_engine::polygon_file::PolygonFile;
use swathe_products::dem::{
    fill::FillBoundary,
    operation::{Halo, Layer, OtherInputs, Products, RasterOperation, Results},
};
use swathe_raster::Patch;

use super::{
    dem::Dem,
    hook::{Inputs, OutputKind, OutputOptions, RasterHook, Windowing},
};

/// Empties the cells whose centres are outside some polygons, in the DEM that the run made last or else in each raster entry.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["barrier"]))]
pub struct RasterClipArgs {
    /// The polygons: a vector file, the text of a GeoJSON object, or `coastline` for OpenStreetMap's land.
    #[schemars(extend("x-role" = "file"))]
    pub barrier: String,
    /// Their CRS, in place of any that they declare.
    #[schemars(extend("x-role" = "crs"))]
    pub barrier_srs: Option<Spelling>,
    /// Their layer, in a file that has several.
    pub barrier_layer: Option<Spelling>,
    /// Takes only those that pass a condition in SQL, such as `name = 'Lagoa'`.
    pub barrier_where: Option<String>,
    /// Empties the cells inside them instead.
    pub invert: bool,
    #[serde(flatten)]
    pub output: OutputOptions,
    #[serde(flatten)]
    #[doc(hidden)]
    pub _windowing: Windowing,
}

#[derive(Serialize, Deserialize)]
pub struct Clip {
    /// `None` if there is no polygon, as in the land mask of a region at sea.
    boundary: Option<FillBoundary>,
    keeps_inside: bool,
}

impl RasterHook for RasterClipArgs {
    const NAMES: &'static [&'static str] = &["raster_clip", "raster-clip"];
    const OUTPUT: OutputKind = OutputKind::dem("_clipped");
    const MAY_PRECEDE_STREAM: bool = true;
    type Operation = Clip;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        if self.barrier.is_empty() {
            fail!(InvalidArgument, "it needs `barrier`, the polygons to clip by");
        }
        let file = PolygonFile::new("barrier", self.barrier.clone(), self.barrier_srs.as_ref())?;
        let polygons = Some(file.choosing(self.barrier_layer.clone(), self.barrier_where.clone()));
        Ok(Inputs { polygons, ..Inputs::default() })
    }

    fn plan(&self, dem: &Dem) -> Result<Clip> {
        let Some(shapes) = dem.polygons else { fail!(Internal, "its polygons were not read") };
        let has_polygons = !shapes.clone().into_polygons(false)?.0.is_empty();
        let place = || FillBoundary::new(shapes.clone(), dem.layout.geotransform, dem.source.crs());
        let boundary = has_polygons.then(place).transpose()?;
        Ok(Clip { boundary, keeps_inside: !self.invert })
    }
}

impl RasterOperation for Clip {
    fn halo(&self) -> Halo {
        Halo::Cells(0)
    }

    fn produces(&self) -> Products {
        Layer::Heights.into()
    }

    fn apply(&self, patch: Patch, _: &OtherInputs) -> Result<Results> {
        let (first, mut cells) = (patch.core_first(), patch.into_core());
        match &self.boundary {
            Some(boundary) => boundary.keep_side(self.keeps_inside, first, &|_| true, &mut cells)?,
            None if self.keeps_inside => cells.fill(f32::NAN),
            None => {}
        }
        Ok(cells.into())
    }
}
