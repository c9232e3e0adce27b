//! The `vector_crop` hook.

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{Remedy, Result, counted, fail};
use swathe_crs::Crs;

use super::{Chain, Files, Hook, Map, Plan, Planned, filtering::FilterOptions};
use crate::{
    options::Spelling,
    region::{Area, is_geojson_text},
    remote::shown,
    work::{Polygons, Verdict},
};

/// Keeps the points within any polygon of a file, or on an edge. Those in a hole are outside.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["vector"]))]
pub struct VectorCropArgs {
    /// A GeoJSON, KML or shapefile, or the text of a GeoJSON object.
    vector: String,
    /// Its CRS, in place of any that it declares. With neither, numbers that fit longitude and latitude are EPSG:4326 and larger ones are the points' own.
    vector_srs: Option<Spelling>,
    #[serde(flatten)]
    filter: FilterOptions,
}

struct VectorCrop {
    path: String,
    crs: Option<Crs>,
    verdict: Verdict,
}

impl Hook for VectorCropArgs {
    const NAMES: &'static [&'static str] = &["vector_crop", "vector-crop"];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        if self.vector.is_empty() {
            fail!(InvalidArgument, "it needs `vector`, a file of polygons");
        }
        let crs = self.vector_srs.map(|crs| Crs::parse(&crs.to_string())).transpose()?;
        chain.push::<Self>(VectorCrop { path: self.vector, crs, verdict: self.filter.verdict()? })
    }
}

impl Map for VectorCrop {
    fn plan<'a>(&'a self, plan: &'a mut Plan<'_>, files: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            let (area, polygons) =
                self.load(plan, files).await.map_err(|error| error.in_file(&self.name()))?;
            plan.crop(&area, Some(polygons.into()), &self.verdict)
        })
    }
}

impl VectorCrop {
    fn name(&self) -> String {
        if is_geojson_text(&self.path) { "the GeoJSON in `vector`".into() } else { shown(&self.path) }
    }

    async fn load(&self, plan: &mut Plan<'_>, files: &dyn Files) -> Result<(Area, Polygons)> {
        let Some(file) = files.features(&self.path).await? else {
            fail!(InvalidArgument, "polygons are read from .geojson, .json, .kml and .shp files");
        };
        let others = file.features.iter().filter(|feature| feature.polygons.is_empty()).count() as u64;
        let polygons = Polygons::new(file.features.into_iter().flat_map(|feature| feature.polygons));
        let extent = polygons.extent();
        if extent.is_empty() {
            fail!(InvalidRegion, "it holds no polygon");
        }
        if others > 0 {
            plan.notes.warn(&self.name(), &format!("ignored {} with no polygon", counted(others, "feature")));
        }
        let crs = match &self.crs {
            Some(given) => Some(given.clone()),
            None => file.crs.as_deref().map(Crs::parse).transpose()?,
        };

        if let Some(crs) = crs.as_ref().filter(|crs| crs.is_geographic() && !extent.nearly_fits_degrees()) {
            fail!(
                Crs,
                [Remedy::hook("vector_srs", "state its CRS").choose("EPSG:n")],
                "it spans {extent}, which is not longitude and latitude in {crs}"
            );
        }
        Ok((Area { extent, crs }, polygons))
    }
}
