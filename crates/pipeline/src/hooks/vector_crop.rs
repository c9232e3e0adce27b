//! The `vector_crop` hook.

use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{Extent, Remedy, Result, counted, fail};
use swathe_crs::Crs;
use swathe_formats::features::{Feature, Features, Ring};
use swathe_raster::zone::rings;

use super::{Chain, Files, Hook, Map, Plan, Planned, filtering::FilterOptions};
use crate::{
    options::Spelling,
    region::{Area, is_geojson_text, unwrap_longitudes},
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
            let has_crs = plan.flows[0].crs().is_some();
            let (area, polygons) = self.file.load(files, plan.notes).await?.beside(has_crs)?;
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

    pub async fn load(&self, files: &dyn Files, notes: &mut Notes) -> Result<Shapes> {
        self.read(files, notes).await.map_err(|error| error.in_file(&self.name()))
    }

    fn name(&self) -> String {
        if is_geojson_text(&self.path) {
            format!("the GeoJSON in `{}`", self.argument)
        } else {
            shown(&self.path)
        }
    }

    async fn read(&self, files: &dyn Files, notes: &mut Notes) -> Result<Shapes> {
        let Some(Features { mut features, crs }) = files.features(&self.path).await? else {
            fail!(InvalidArgument, "polygons are read from .geojson, .json, .kml and .shp files");
        };
        let count = features.len();
        features.retain(|feature| !feature.polygons.is_empty());
        if features.len() < count {
            let others = counted((count - features.len()) as u64, "feature");
            notes.warn(&self.name(), &format!("ignored {others} with no polygon"));
        }
        let crs = match &self.crs {
            Some(given) => Some(given.clone()),
            None => crs.as_deref().map(Crs::parse).transpose()?,
        };
        let extent = features.iter().fold(Extent::EMPTY, |all, feature| all.union(&feature.extent));
        if let Some(crs) = crs.as_ref().filter(|crs| crs.is_geographic() && !extent.nearly_fits_degrees()) {
            fail!(
                Crs,
                [Remedy::hook(&format!("{}_srs", self.argument), "state its CRS").choose("EPSG:n")],
                "it spans {extent}, which is not longitude and latitude in {crs}"
            );
        }
        Ok(Shapes { name: self.name(), features, crs })
    }
}

/// A [`PolygonFile`]'s polygons, as they are written.
#[derive(Clone)]
pub struct Shapes {
    name: String,
    features: Vec<Feature>,
    crs: Option<Crs>,
}

impl Shapes {
    /// What they mean beside some data. If that has no CRS, their numbers are never longitudes.
    pub fn beside(self, has_crs: bool) -> Result<(Area, Polygons)> {
        let name = self.name.clone();
        self.arrange(has_crs).map_err(|error| error.in_file(&name))
    }

    fn arrange(self, has_crs: bool) -> Result<(Area, Polygons)> {
        let Self { mut features, mut crs, .. } = self;
        if has_crs && unwrap_longitudes(&mut features, crs.as_ref())? {
            crs.get_or_insert_with(Crs::wgs84);
        }
        let mut polygons: Vec<_> = features.into_iter().flat_map(|feature| feature.polygons).collect();
        let mut extent = Extent::around(polygons.iter().flatten().filter(|ring| ring.len() > 3).flatten());
        if extent.is_empty() {
            fail!(InvalidRegion, "it holds no polygon");
        }
        if crs.as_ref().is_some_and(Crs::is_geographic) && extent.east - extent.west > 360.0 {
            polygons.extend(turned_into_view(&polygons));
            extent = Extent { south: extent.south, north: extent.north, ..Extent::WORLD };
        }
        Ok((Area { extent, crs }, Polygons::new(polygons)))
    }
}

/// Points are compared within one turn of longitude. These are copies of the polygons that stick out of -180 to 180.
fn turned_into_view(polygons: &[Vec<Ring>]) -> Vec<Vec<Ring>> {
    let mut copies = Vec::new();
    for polygon in polygons {
        let turns = rings::turns(&Extent::around(&polygon[0]), &Extent::WORLD, Some(360.0));
        let turned = |turn| polygon.iter().map(|ring| rings::shifted(ring, turn)).collect();
        copies.extend(turns.filter(|&turn| turn != 0.0).map(turned));
    }
    copies
}
