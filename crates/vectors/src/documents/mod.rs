//! The formats that are parsed whole: GeoJSON, KML, shapefiles and tables of sites.

mod dbase;
mod geojson;
mod kml;
mod parts;
mod shapefile;

use std::rc::Rc;

use futures::{
    StreamExt,
    stream::{self, LocalBoxStream},
};
use serde_json::Value;
use swathe_core::{Extent, ExtentTree, File, Result, fail, paths};
use swathe_formats::{
    Detail,
    features::{Feature, Features},
};

use self::geojson::from_geojson;
pub use self::{kml::from_kml, parts::polygons};
use crate::{
    batch::{Batch, Cell},
    schema::{Field, Part, Schema, Selection, check_fields, fields_of},
};

const PART_FEATURES: usize = 8192;

/// A file's features.
pub struct Document {
    pub format: &'static str,
    pub features: Features,
    /// How many features the service that wrote the file had found, of which it may have sent only some.
    pub matched: Option<u64>,
    /// The name and checksum of each file beside it that was read too.
    pub companions: Vec<(String, u32)>,
}

impl Document {
    /// Reads a file in the format that its extension indicates. An unknown extension is read as GeoJSON.
    pub async fn read(file: &dyn File, selection: &Selection, limit: u64) -> Result<Self> {
        if file.size() > limit {
            fail!(TooLarge, "it has {} bytes, and the limit for such a file is {limit}", file.size());
        }
        let (bytes, ending) = (file.read(0..file.size()).await?, paths::extension(file.name()));
        let mut companions = Vec::new();
        if ending == "kml" {
            return Ok(Self {
                format: "KML",
                features: from_kml(&[bytes], selection)?,
                matched: None,
                companions,
            });
        }
        selection.check_only_layer(file.name(), "")?;
        let (format, (features, matched)) = match &*ending {
            "shp" => ("Shapefile", (shapefile::read_shapefile(file, &bytes, &mut companions).await?, None)),
            "csv" | "tsv" | "txt" => ("CSV", (Features::from_sites(&bytes)?, None)),
            "packed" => ("GeoJSON", (geojson::from_packed(&bytes)?, None)),
            _ => ("GeoJSON", from_geojson(&bytes)?),
        };
        Ok(Self { format, features, matched, companions })
    }

    pub fn schema(&self) -> Result<Schema> {
        let Features { features, crs } = &self.features;
        let fields = fields_of(features.iter().map(|feature| &feature.properties));
        check_fields(fields.len())?;
        let extent = features.iter().fold(Extent::EMPTY, |all, feature| all.union(&feature.extent));
        let is_in_degrees = self.format == "GeoJSON" && extent.nearly_fits_degrees();
        let shortfall = self.matched.filter(|&matched| matched > features.len() as u64).map(|matched| {
            let sent = features.len();
            format!("its service sent only {sent} of the {matched} features that it found; ask for a smaller region")
        });
        Ok(Schema {
            format: self.format,
            crs: crs.clone().or(is_in_degrees.then(|| "EPSG:4326".into())),
            fields,
            count: Some(features.len() as u64),
            extent: Some(extent).filter(|extent| !extent.is_empty()),
            // Most writers of KML give every vertex a z of 0.
            has_heights: Some(features.iter().flat_map(|feature| &feature.raised).any(|&[_, _, z]| z != 0.0)),
            revision: (!self.companions.is_empty()).then(|| format!("{:x?}", self.companions)),
            companions: self.companions.iter().map(|(name, _)| name.clone()).collect(),
            warnings: shortfall.into_iter().collect(),
            ..Schema::default()
        })
    }

    /// Each part's detail is its whole [`Batch`].
    pub fn parts<'a>(
        &'a self,
        fields: Vec<Field>,
        keeps_heights: bool,
        near: Option<Rc<ExtentTree>>,
    ) -> LocalBoxStream<'a, Result<Part>> {
        let part = move |(index, features): (usize, &[Feature])| {
            let (mut batch, mut memory) = (Batch::new(fields.iter(), keeps_heights), 0);
            for (feature, position) in features.iter().zip(index * PART_FEATURES..) {
                feature.check().map_err(|error| error.within(format_args!("feature {position}")))?;
                if feature.has_lines && feature.lines.is_empty() {
                    fail!(Unsupported, "feature {position} is not made of points, lines or polygons");
                }
                if near.as_ref().is_some_and(|near| !near.meets(&feature.extent)) {
                    continue;
                }
                batch.geometries.add_feature(feature);
                for (column, field) in batch.columns.iter_mut().zip(&fields) {
                    column.push(feature.properties.get(&field.name).map_or(Cell::Null, Cell::of_json))?;
                }
                memory += 2 * held_bytes(feature);
            }
            Ok(Part { bytes: Vec::new(), detail: Detail::new(&batch)?, memory })
        };
        stream::iter(self.features.features.chunks(PART_FEATURES).enumerate().map(part)).boxed_local()
    }
}

/// About how much memory a feature takes.
pub fn held_bytes(feature: &Feature) -> u64 {
    let paths = feature.polygons.iter().flatten().chain(&feature.lines).chain([&feature.points]);
    let property = |(name, value): (&String, &Value)| 128 + name.len() + value.as_str().map_or(0, str::len);
    let own = paths.map(|path| 32 + size_of_val(&path[..])).chain(feature.properties.iter().map(property));
    (size_of::<Feature>() + own.sum::<usize>()) as u64
}
