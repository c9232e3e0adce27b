//! The formats that are read whole: GeoJSON, KML, shapefiles and tables of sites.

mod dbase;
mod geojson;
mod geojson_member;
mod kml;
mod parts;
mod shapefile;

use std::{borrow::Cow, ops::Range, rc::Rc};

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

pub use self::parts::polygons;
use self::{
    dbase::Table,
    geojson::GeoJson,
    shapefile::{Shapefile, Shapes, read_shapefile},
};
use crate::{
    batch::{Batch, Cell},
    geometry::Role,
    schema::{Field, FieldCensus, Part, Schema, Selection, check_fields},
};

const PART_FEATURES: usize = 8192;
/// About what a lone point takes in a batch and beyond, and each value of a `.dbf` apart from its text.
const CELL_BYTES: u64 = 128;

/// A file's features.
pub struct Document {
    format: &'static str,
    crs: Option<String>,
    members: Members,
    /// The attributes of a shapefile.
    table: Option<Table>,
    /// The name and checksum of each file beside it that was read too.
    companions: Vec<(String, u32)>,
}

enum Members {
    Parsed(Vec<Feature>),
    GeoJson(GeoJson),
    Shapes(Shapes),
}

impl Document {
    /// Reads a file in the format that its extension indicates. An unknown extension is read as GeoJSON.
    pub async fn read(file: &dyn File, selection: &Selection, limit: u64) -> Result<Self> {
        if file.size() > limit {
            fail!(TooLarge, "it has {} bytes, and the limit for such a file is {limit}", file.size());
        }
        let (bytes, ending) = (file.read(0..file.size()).await?, paths::extension(file.name()));
        if ending == "kml" {
            return Self::of_kml(&[bytes], selection);
        }
        selection.check_only_layer(file.name(), "")?;
        Ok(match &*ending {
            "shp" => {
                let Shapefile { shapes, table, crs, companions } = read_shapefile(file, bytes).await?;
                Self { table, companions, ..Self::new("Shapefile", crs, Members::Shapes(shapes)) }
            }
            "csv" | "tsv" | "txt" => Self::parsed("CSV", Features::from_sites(&bytes)?),
            ending => {
                let mut own =
                    if ending == "packed" { GeoJson::packed(&bytes) } else { GeoJson::new(&bytes) }?;
                Self::new("GeoJSON", own.crs.take(), Members::GeoJson(own))
            }
        })
    }

    /// The placemarks of some files, of which a KMZ may hold several.
    pub fn of_kml(files: &[Vec<u8>], selection: &Selection) -> Result<Self> {
        Ok(Self::parsed("KML", kml::from_kml(files, selection)?))
    }

    fn parsed(format: &'static str, Features { features, crs }: Features) -> Self {
        Self::new(format, crs, Members::Parsed(features))
    }

    fn new(format: &'static str, crs: Option<String>, members: Members) -> Self {
        Self { format, crs, members, table: None, companions: Vec::new() }
    }

    pub fn into_features(self) -> Result<Features> {
        let with_row = |position| {
            let mut feature = self.members.feature(position)?.into_owned();
            if let Some(table) = &self.table {
                let values = table.columns.iter().map(|own| (own.name.clone(), table.value(position, own)));
                feature.properties = values.collect();
            }
            Ok(feature)
        };
        let features = match self.members {
            Members::Parsed(features) => features,
            _ => (0..self.members.count()).map(with_row).collect::<Result<_>>()?,
        };
        Ok(Features { features, crs: self.crs })
    }

    pub fn schema(&self) -> Result<Schema> {
        let (count, mut census) = (self.members.count(), FieldCensus::default());
        let (mut extent, mut has_heights) = (Extent::EMPTY, false);
        let mut add = |own: Extent, raised: &[[f64; 3]]| {
            // Most writers of KML give every vertex a z of 0.
            has_heights |= raised.iter().any(|[_, _, z]| z.abs() > 0.0);
            extent = extent.union(&own);
        };
        for position in 0..count {
            if let Some([x, y, z]) = self.members.lone_point(position) {
                add(Extent::around([&[x, y]]), &[[x, y, z]]);
            } else {
                let feature = self.members.feature(position)?;
                add(feature.extent, &feature.raised);
                census.add_row(&feature.properties);
                check_fields(census.count())?;
            }
        }
        if let Some(table) = self.table.as_ref().filter(|_| count > 0) {
            for column in &table.columns {
                census.add(&column.name, (0..count).map(|row| table.value(row, column)));
            }
        }
        let is_in_degrees = self.format == "GeoJSON" && extent.nearly_fits_degrees();
        let matched = if let Members::GeoJson(own) = &self.members { own.matched } else { None };
        let shortfall = matched.filter(|&matched| matched > count as u64).map(|matched| {
            format!("its service sent only {count} of the {matched} features that it found; ask for a smaller region")
        });
        Ok(Schema {
            format: self.format,
            crs: self.crs.clone().or(is_in_degrees.then(|| "EPSG:4326".into())),
            fields: census.fields(count),
            count: Some(count as u64),
            extent: Some(extent).filter(|extent| !extent.is_empty()),
            has_heights: Some(has_heights),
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
        let count = self.members.count();
        let part = move |first: usize| {
            let batch = Batch::new(fields.iter(), keeps_heights);
            self.part(first..count.min(first + PART_FEATURES), batch, &fields, near.as_deref())
        };
        stream::iter((0..count).step_by(PART_FEATURES).map(part)).boxed_local()
    }

    /// Fills `batch` with the features at `positions` that are `near`.
    fn part(
        &self,
        positions: Range<usize>,
        mut batch: Batch,
        fields: &[Field],
        near: Option<&ExtentTree>,
    ) -> Result<Part> {
        let (mut kept, mut memory) = (Vec::new(), 0);
        let is_far = |extent: &Extent| near.is_some_and(|near| !near.meets(extent));
        for position in positions {
            if let Some(point @ [x, y, _]) = self.members.lone_point(position) {
                if is_far(&Extent::around([&[x, y]])) {
                    continue;
                }
                batch.geometries.extend(std::iter::once(point));
                batch.geometries.end_path(Role::Points);
                batch.geometries.end_feature();
                memory += CELL_BYTES;
            } else {
                let feature = self.members.feature(position)?;
                feature.check().map_err(|error| error.within(format_args!("feature {position}")))?;
                if feature.has_lines && feature.lines.is_empty() {
                    fail!(Unsupported, "feature {position} is not made of points, lines or polygons");
                }
                if is_far(&feature.extent) {
                    continue;
                }
                batch.geometries.add_feature(&feature);
                for (column, field) in batch.columns.iter_mut().zip(fields).filter(|_| self.table.is_none()) {
                    column.push(feature.properties.get(&field.name).map_or(Cell::Null, Cell::of_json))?;
                }
                memory += 2 * held_bytes(&feature);
            }
            kept.push(position);
        }
        if let Some(table) = &self.table {
            for (column, field) in batch.columns.iter_mut().zip(fields) {
                let stored = table.columns.iter().find(|own| own.name == field.name);
                for value in kept.iter().map(|&row| stored.map_or(Value::Null, |own| table.value(row, own))) {
                    memory += CELL_BYTES + 2 * value.as_str().map_or(0, str::len) as u64;
                    column.push(Cell::of_json(&value))?;
                }
            }
        }
        Ok(Part { bytes: Vec::new(), detail: Detail::new(&batch)?, memory })
    }
}

impl Members {
    fn count(&self) -> usize {
        match self {
            Self::Parsed(features) => features.len(),
            Self::GeoJson(own) => own.count(),
            Self::Shapes(own) => own.count(),
        }
    }

    /// A shapefile's feature has no attributes.
    fn feature(&self, position: usize) -> Result<Cow<'_, Feature>> {
        match self {
            Self::Parsed(features) => Ok(Cow::Borrowed(&features[position])),
            Self::GeoJson(own) => own.feature(position).map(Cow::Owned),
            Self::Shapes(own) => own.feature(position).map(Cow::Owned),
        }
    }

    /// A shapefile may have millions of points, and to make a feature of each would take most of the time.
    fn lone_point(&self, position: usize) -> Option<[f64; 3]> {
        if let Self::Shapes(own) = self { own.lone_point(position) } else { None }
    }
}

/// About how much memory a feature takes.
pub fn held_bytes(feature: &Feature) -> u64 {
    let paths = feature.polygons.iter().flatten().chain(&feature.lines).chain([&feature.points]);
    let property = |(name, value): (&String, &Value)| 128 + name.len() + value.as_str().map_or(0, str::len);
    let own = paths.map(|path| 32 + size_of_val(&path[..])).chain(feature.properties.iter().map(property));
    (size_of::<Feature>() + own.sum::<usize>()) as u64
}
