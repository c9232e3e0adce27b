//! The features of a GeoJSON, KML or shapefile: their boxes, for use as regions, their shapes and their properties.

mod dbase;
mod geojson;
mod kml;
mod parts;
mod shapefile;

use serde_json::Value;
pub use swathe_core::ring::Ring;
use swathe_core::{Arguments, ErrorCode, Extent, File, Result, deferred, fail};

pub use crate::unicode::decode_text;

/// A file's features.
pub struct Features {
    /// The features, in the file's order.
    pub features: Vec<Feature>,
    /// The coordinate reference system, if the file or its format states one.
    pub crs: Option<String>,
}

/// One feature.
#[derive(Clone)]
pub struct Feature {
    /// The feature's bounding box.
    pub extent: Extent,
    /// The feature's polygons. Each is a list of rings, combined by the even-odd rule.
    pub polygons: Vec<Vec<Ring>>,
    /// The feature's points.
    pub points: Vec<[f64; 2]>,
    /// Whether the feature has lines, or any other geometry besides points and polygons.
    pub has_lines: bool,
    /// The radius in metres around a point, as written, or null.
    pub radius: Value,
    /// The feature's id in the file, or null.
    pub id: Value,
    /// The feature's attributes.
    pub properties: Arguments,
    /// Why the geometry cannot be read, if it cannot. Other features are not affected.
    pub fault: Option<String>,
}

impl Default for Feature {
    fn default() -> Self {
        Self {
            extent: Extent::EMPTY,
            polygons: Vec::new(),
            points: Vec::new(),
            has_lines: false,
            radius: Value::Null,
            id: Value::Null,
            properties: Arguments::new(),
            fault: None,
        }
    }
}

impl Feature {
    pub(crate) fn at(point: [f64; 2]) -> Self {
        Self { extent: Extent::around([&point]), points: vec![point], ..Self::default() }
    }

    /// Adds a polygon without its empty rings. A polygon with no rings left is dropped.
    pub(crate) fn add_polygon(&mut self, mut rings: Vec<Ring>) {
        rings.retain(|ring| !ring.is_empty());
        self.polygons.extend(Some(rings).filter(|rings| !rings.is_empty()));
    }

    /// Fails if the feature's geometry could not be read.
    pub fn check(&self) -> Result<()> {
        let mut rings = self.polygons.iter().flatten().chain([&self.points]);
        if !rings.all(|ring| ring.as_flattened().iter().all(|number| number.abs() < 1e100)) {
            fail!(Damaged, "a vertex is not a finite number");
        }
        self.fault.as_ref().map_or(Ok(()), |fault| Err(ErrorCode::Damaged.error(fault)))
    }
}

impl Features {
    /// Keeps the features that have a geometry, and closes their rings. Fails if any feature is faulty.
    pub fn checked(mut self) -> Result<Self> {
        self.features.iter().try_for_each(Feature::check)?;
        self.features.retain(|feature| !feature.extent.is_empty());
        for ring in self.features.iter_mut().flat_map(|feature| &mut feature.polygons).flatten() {
            ring.extend(ring.first().copied().filter(|first| Some(first) != ring.last()));
        }
        Ok(self)
    }

    /// Whether `name` has the extension of a vector format.
    pub fn is_named(name: &str) -> bool {
        matches!(&*ending(name), "json" | "geojson" | "kml" | "shp" | "gpkg" | "gdb")
    }

    /// Reads a file in the format that its extension indicates. An unknown extension is read as GeoJSON.
    pub async fn read(file: &dyn File, limit: u64) -> Result<Self> {
        let ending = ending(file.name());
        if let "gpkg" | "gdb" = &*ending {
            fail!(Unsupported, "features cannot be read from .{ending}; export them as GeoJSON");
        }
        if file.size() > limit {
            fail!(TooLarge, "it has {} bytes, and the limit for such a file is {limit}", file.size());
        }
        let bytes = &file.read(0..file.size()).await?;
        deferred(async || match &*ending {
            "kml" => Self::from_kml(bytes),
            "shp" => Self::read_shapefile(file, bytes).await,
            "csv" | "tsv" | "txt" => Self::from_sites(bytes),
            "packed" => Self::from_packed(bytes),
            _ => Self::from_geojson(bytes),
        })
        .await
    }
}

fn ending(name: &str) -> String {
    name.rsplit_once('.').unwrap_or_default().1.to_lowercase()
}
