//! Reading the polygons of a hook's argument, which is a path or GeoJSON text.

use swathe_core::{Extent, Remedy, Result, Spelling, counted, fail};
use swathe_crs::Crs;
use swathe_formats::features::{Feature, Features, Ring};
use swathe_job::{notes::Notes, secrets::shown};
use swathe_raster::zone::rings;
use swathe_sources::region::{Area, is_geojson_text, unwrap_longitudes};
use swathe_vectors::Selection;

use crate::{files::Files, polygons::Polygons};

/// Polygons that a hook's argument names or holds.
pub struct PolygonFile {
    argument: &'static str,
    path: String,
    selection: Selection,
    crs: Option<Crs>,
}

impl PolygonFile {
    /// `srs` is the value of the companion argument `{argument}_srs`.
    pub fn new(argument: &'static str, path: String, srs: Option<&Spelling>) -> Result<Self> {
        let selection = Selection::new(None, None, Remedy::hook(&format!("{argument}_layer"), ""));
        Ok(Self { argument, path, selection, crs: srs.map(|crs| Crs::parse(&crs.to_string())).transpose()? })
    }

    /// Takes the values of the companion arguments `{argument}_layer` and `{argument}_where`.
    pub fn choosing(mut self, layer: Option<Spelling>, filter: Option<String>) -> Self {
        (self.selection.layer, self.selection.filter) = (layer.map(|name| name.to_string()), filter);
        self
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
        let Some(Features { mut features, crs }) = files.features(&self.path, &self.selection).await? else {
            fail!(
                InvalidArgument,
                "polygons are read from .geojson, .json, .gpkg, .fgb, .parquet, .kml, .kmz, .shp and .zip files"
            );
        };
        let count = features.len();
        features.retain(|feature| !feature.polygons.is_empty());
        // A file with no feature can say that all is sea, but a coastline drawn as lines does not.
        if features.is_empty() && count > 0 {
            fail!(
                InvalidRegion,
                "it holds no polygon, only lines or points; close its outlines into polygons"
            );
        }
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

/// The polygons of a [`PolygonFile`], in the file's own coordinates.
#[derive(Clone)]
pub struct Shapes {
    name: String,
    features: Vec<Feature>,
    crs: Option<Crs>,
}

impl Shapes {
    /// The polygons and their area, for use with data that may lack a CRS. If it does, the numbers
    /// are never taken as longitudes.
    pub fn beside(self, has_crs: bool) -> Result<(Area, Polygons)> {
        let name = self.name.clone();
        self.arrange(has_crs).map_err(|error| error.in_file(&name))
    }

    /// The polygons, of which there may be none, and their CRS, for use with data that may lack one.
    pub fn into_polygons(self, has_crs: bool) -> Result<(Vec<Vec<Ring>>, Option<Crs>)> {
        let Self { mut features, mut crs, .. } = self;
        if has_crs && unwrap_longitudes(&mut features, crs.as_ref())? {
            crs.get_or_insert_with(Crs::wgs84);
        }
        Ok((features.into_iter().flat_map(|feature| feature.polygons).collect(), crs))
    }

    fn arrange(self, has_crs: bool) -> Result<(Area, Polygons)> {
        let (mut polygons, crs) = self.into_polygons(has_crs)?;
        let mut extent = Extent::around(polygons.iter().flatten().filter(|ring| ring.len() > 3).flatten());
        if extent.is_empty() {
            fail!(InvalidRegion, "it holds no polygon");
        }
        if crs.as_ref().is_some_and(Crs::is_geographic) && extent.east - extent.west > 360.0 {
            polygons.extend(wrapped_copies(&polygons));
            extent = Extent { south: extent.south, north: extent.north, ..Extent::WORLD };
        }
        Ok((Area { extent, crs }, Polygons::new(polygons)))
    }
}

impl Shapes {
    pub fn is_empty(&self) -> bool {
        self.features.is_empty()
    }

    /// Like [`beside`](Self::beside), with the polygons divided by the text of a `property`, in lower case. The classes
    /// are in the order of their first features, and that of the features with no such text is empty.
    pub fn classes_beside(&self, has_crs: bool, property: &str) -> Result<(Area, Vec<(String, Polygons)>)> {
        let (area, _) = self.clone().beside(has_crs)?;
        let (mut features, mut classes) = (self.features.clone(), Vec::<(String, Vec<_>)>::new());
        if has_crs {
            unwrap_longitudes(&mut features, self.crs.as_ref())?;
        }
        let wraps =
            area.crs.as_ref().is_some_and(Crs::is_geographic) && area.extent.east - area.extent.west >= 360.0;
        for Feature { properties, mut polygons, .. } in features {
            let name = properties.get(property).and_then(|name| name.as_str()).unwrap_or("").to_lowercase();
            if wraps {
                polygons.extend(wrapped_copies(&polygons));
            }
            match classes.iter_mut().find(|(known, _)| *known == name) {
                Some((_, all)) => all.extend(polygons),
                None => classes.push((name, polygons)),
            }
        }
        Ok((area, classes.into_iter().map(|(name, polygons)| (name, Polygons::new(polygons))).collect()))
    }
}

/// Copies of the polygons that reach past -180 or 180, shifted by 360 degrees. Points are compared
/// within that range only.
pub fn wrapped_copies(polygons: &[Vec<Ring>]) -> Vec<Vec<Ring>> {
    let mut copies = Vec::new();
    for polygon in polygons {
        let turns = rings::turns(&Extent::around(&polygon[0]), &Extent::WORLD, Some(360.0));
        let turned = |turn| polygon.iter().map(|ring| rings::shifted(ring, turn)).collect();
        copies.extend(turns.filter(|&turn| turn != 0.0).map(turned));
    }
    copies
}
