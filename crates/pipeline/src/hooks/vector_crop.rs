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
    summary::Notes,
    work::{Polygons, Verdict},
};

/// Keeps the points within any polygon of a file, or on an edge. Those in a hole are outside.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["vector"]))]
pub struct VectorCropArgs {
    /// A GeoJSON, KML or shapefile, or the text of a GeoJSON object.
    #[schemars(extend("x-role" = "file"))]
    vector: String,
    /// Its CRS, in place of any that it declares. With neither, numbers that fit longitude and latitude are EPSG:4326 and larger ones are the points' own.
    #[schemars(extend("x-role" = "crs"))]
    vector_srs: Option<Spelling>,
    #[serde(flatten)]
    filter: FilterOptions,
}

struct VectorCrop {
    file: PolygonFile,
    verdict: Verdict,
}

impl Hook for VectorCropArgs {
    const NAMES: &'static [&'static str] = &["vector_crop", "vector-crop"];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        if self.vector.is_empty() {
            fail!(InvalidArgument, "it needs `vector`, a file of polygons");
        }
        let file = PolygonFile::new("vector", self.vector, self.vector_srs.as_ref())?;
        chain.push::<Self>(VectorCrop { file, verdict: self.filter.verdict()? })
    }
}

impl Map for VectorCrop {
    fn plan<'a>(&'a self, plan: &'a mut Plan<'_>, files: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            let (area, polygons) = self.file.load(files, plan.notes).await?;
            plan.crop(&area, Some(polygons.into()), &self.verdict)
        })
    }
}

/// Polygons that a hook's argument names or holds.
pub struct PolygonFile {
    argument: &'static str,
    path: String,
    crs: Option<Crs>,
}

impl PolygonFile {
    /// `srs` is the argument whose name is that of `argument` and `_srs`.
    pub fn new(argument: &'static str, path: String, srs: Option<&Spelling>) -> Result<Self> {
        Ok(Self { argument, path, crs: srs.map(|crs| Crs::parse(&crs.to_string())).transpose()? })
    }

    pub async fn load(&self, files: &dyn Files, notes: &mut Notes) -> Result<(Area, Polygons)> {
        self.read(files, notes).await.map_err(|error| error.in_file(&self.name()))
    }

    fn name(&self) -> String {
        if is_geojson_text(&self.path) {
            format!("the GeoJSON in `{}`", self.argument)
        } else {
            shown(&self.path)
        }
    }

    async fn read(&self, files: &dyn Files, notes: &mut Notes) -> Result<(Area, Polygons)> {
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
            notes.warn(&self.name(), &format!("ignored {} with no polygon", counted(others, "feature")));
        }
        let crs = match &self.crs {
            Some(given) => Some(given.clone()),
            None => file.crs.as_deref().map(Crs::parse).transpose()?,
        };

        if let Some(crs) = crs.as_ref().filter(|crs| crs.is_geographic() && !extent.nearly_fits_degrees()) {
            fail!(
                Crs,
                [Remedy::hook(&format!("{}_srs", self.argument), "state its CRS").choose("EPSG:n")],
                "it spans {extent}, which is not longitude and latitude in {crs}"
            );
        }
        Ok((Area { extent, crs }, polygons))
    }
}
