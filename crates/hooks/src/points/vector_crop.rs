//! The `vector_crop` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, Spelling, fail};
use swathe_engine::{
    files::Files,
    planner::{Map, Planned, Planner},
    polygon_file::PolygonFile,
    portable::WorkerType,
    steps::Verdict,
};

use super::filtering::FilterOptions;
use crate::chain::{Chain, Hook};

/// Keeps the points within any polygon of a file, or on an edge. Those in a hole are outside.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["vector"]))]
pub struct VectorCropArgs {
    /// A vector file, or the text of a GeoJSON object.
    #[schemars(extend("x-role" = "file"))]
    pub vector: String,
    /// Its CRS, in place of any that it declares. With neither, numbers that fit longitude and latitude are EPSG:4326 and larger ones are the points' own.
    #[schemars(extend("x-role" = "crs"))]
    pub vector_srs: Option<Spelling>,
    /// Its layer, if it has several.
    pub vector_layer: Option<Spelling>,
    /// Takes only those of its features that pass a condition in SQL, such as `name = 'Lagoa'`.
    pub vector_where: Option<String>,
    #[serde(flatten)]
    pub filter: FilterOptions,
}

struct VectorCrop {
    file: PolygonFile,
    verdict: Verdict,
}

impl Hook for VectorCropArgs {
    const NAMES: &'static [&'static str] = &["vector_crop", "vector-crop"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        if self.vector.is_empty() {
            fail!(InvalidArgument, "it needs `vector`, a file of polygons");
        }
        let file = PolygonFile::new("vector", self.vector, self.vector_srs.as_ref())?
            .choosing(self.vector_layer, self.vector_where);
        chain.push::<Self>(VectorCrop { file, verdict: self.filter.verdict()? })
    }
}

impl Map for VectorCrop {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, files: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            let has_crs = planner.pipelines[0].crs().is_some();
            let (area, polygons) = self.file.load(files, planner.notes).await?.beside(has_crs)?;
            planner.crop(&area, Some(polygons.into()), &self.verdict)
        })
    }
}
