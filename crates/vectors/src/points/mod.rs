//! A layer as a source of points. Each vertex is a point, and has its feature's attributes.

mod decode;
mod ehydro;

use futures::{StreamExt, TryStreamExt, stream::LocalBoxStream};
use schemars::JsonSchema;
use serde::Deserialize;
use swathe_core::{ExtentTree, File, NumberType, Remedy, Result, Spelling, fail, unknown_name};
use swathe_crs::{Crs, Declared, Direction, Unit, VerticalDatum};
use swathe_formats::{
    Bytes, Count, Decoder, Metadata, Piece, Query, Reader,
    text::names,
    texts::{Holds, TableColumn},
};

pub use self::decode::DECODING;
use self::decode::{Attribute, PointDecoder};
use crate::{
    layer::Layer,
    schema::{Field, Kind, Part, Schema, Selection},
};

/// The limit on a format that is parsed whole.
const MAX_DOCUMENT_BYTES: u64 = 256 << 20;

/// Reads GeoPackage, FlatGeobuf, Parquet, GeoParquet, shapefiles, GeoJSON, KML, KMZ, file geodatabases and the soundings of S-57 charts, and zips of them. Each vertex is a point, with its feature's attributes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct VectorArgs {
    /// The layer, in a file that has several.
    pub layer: Option<Spelling>,
    /// Keeps only the features that pass a condition in SQL, such as `depth < 30 AND kind = 'reef'`.
    #[serde(rename = "where")]
    pub filter: Option<String>,
    /// The attribute that holds heights. Default: the geometry's own z, else an attribute named as a height.
    pub z: Option<Spelling>,
    /// Another name for `z`.
    #[schemars(extend("x-role" = "redundant"))]
    pub z_field: Option<Spelling>,
    /// The attribute that holds weights. Default: one named `w`.
    pub weight_field: Option<Spelling>,
    /// The attribute that holds uncertainties. Default: one named `u`.
    pub unc_field: Option<Spelling>,
    /// In a plain Parquet table, the column of x. Default: the one named as x, easting or longitude.
    pub x: Option<Spelling>,
    /// In a plain Parquet table, the column of y. Default: the one named as y, northing or latitude.
    pub y: Option<Spelling>,
    /// In GeoParquet, the column of geometries. Default: the primary one.
    pub geometry_column: Option<String>,
}

struct VectorReader {
    layer: Layer,
    metadata: Metadata,
    /// The field of heights. None if they are the geometries' own.
    z: Option<usize>,
    attributes: Vec<Attribute>,
    table: Vec<TableColumn>,
    /// The fields that every row must agree in, each with its value.
    constants: Vec<(usize, String)>,
}

impl VectorArgs {
    /// The features that these arguments choose.
    pub fn selection(&self) -> Selection {
        let mut selection =
            Selection::new(self.layer.as_ref(), self.filter.as_ref(), Remedy::reader("layer", ""));
        selection.geometry_column.clone_from(&self.geometry_column);
        selection.axes = [&self.x, &self.y].map(|name| name.as_ref().map(Spelling::to_string));
        selection
    }
}

/// Opens a layer as points.
pub async fn open(file: &dyn File, args: VectorArgs) -> Result<Box<dyn Reader>> {
    let (mut selection, given) = (args.selection(), args.z.as_ref().or(args.z_field.as_ref()));
    selection.wants_soundings = true;
    let mut layer = Layer::open(file, &selection, MAX_DOCUMENT_BYTES).await?;
    if layer.schema.has_heights.is_none() && given.is_none() {
        let first = layer.first_geometries(file, MAX_DOCUMENT_BYTES).await?;
        let mut vertices = (0..first.count()).flat_map(|row| first.positions(row));
        layer.schema.has_heights = vertices.any(|[_, _, z]| z.is_finite()).then_some(true);
    }
    let (schema, mut warnings) = (&layer.schema, layer.schema.warnings.clone());
    // A search that found nothing gives a document with no features, and so with no attributes to name.
    let is_bare = schema.count == Some(0) && schema.fields.is_empty();
    let named = |argument: &str, name: Option<&Spelling>| {
        name.filter(|_| !is_bare).map(|name| number_field(schema, argument, name)).transpose()
    };
    let roles = [
        ("w", named("weight_field", args.weight_field.as_ref())?),
        ("u", named("unc_field", args.unc_field.as_ref())?),
    ];
    let z = named("z", given)?;
    let survey = ehydro::recognise(&layer, file, &selection, z, MAX_DOCUMENT_BYTES).await?;
    let z = match survey.as_ref().map(|survey| survey.z).or(z) {
        None if given.is_none() => height_field(schema, &mut warnings)?,
        z => z,
    };
    let mut declared = Declared::default();
    match schema.crs.as_deref().map(Crs::parse).transpose() {
        Ok(crs) => declared.crs = crs,
        Err(error) => warnings.push(format!("its CRS cannot be read: {}", error.message)),
    }
    declared.heights = declared.crs.as_ref().map(Crs::heights).unwrap_or_default();
    declared.horizontal_unit = declared.crs.as_ref().and_then(Crs::linear_unit);
    declared.heights.unit =
        schema.z_unit.as_ref().and_then(|unit| Unit::parse(unit).ok()).or(declared.heights.unit);
    if let Some(Field { name, .. }) = z.map(|z| &schema.fields[z]) {
        declared.positive = names::direction(name, name);
    } else if let Some(datum) = &schema.depths_below {
        (declared.positive, declared.heights.datum) = (Direction::Down, VerticalDatum::from_name(datum));
    }
    let mut constants = Vec::new();
    if let Some(survey) = survey {
        (declared.positive, constants) = (survey.direction, survey.constants);
        declared.heights.unit = survey.heights.unit.or(declared.heights.unit);
        declared.heights.datum = survey.heights.datum.or(declared.heights.datum);
    }

    let axes = ["x", "y", "z"].map(|name| (name.to_owned(), NumberType::F64));
    let mut table: Vec<_> =
        axes.iter().map(|(name, _)| TableColumn { name: name.clone(), holds: Holds::Measures }).collect();
    let mut attributes = Vec::new();
    for (place, field) in schema.fields.iter().enumerate().filter(|&(place, _)| Some(place) != z) {
        let standard = names::standard(&field.name).filter(|_| field.kind != Kind::Text);
        let role = roles.iter().find(|(_, own)| *own == Some(place)).map(|&(name, _)| name);
        let mut name = role.or(standard).unwrap_or(&field.name).to_owned();
        let is_reserved = field.kind == Kind::Text
            && matches!(&*name, "w" | "u" | "classification" | "withheld")
            || role.is_none() && roles.iter().any(|&(role, own)| role == name && own.is_some());
        if is_reserved || table.iter().any(|column| column.name == name) {
            name = format!("{}_{}", field.name, place + 1);
        }
        let (number, holds) = type_of(&name, field);
        table.push(TableColumn { name: name.clone(), holds });
        attributes.push(Attribute { name, place, number });
    }
    let numbers = attributes.iter().filter_map(|own| Some((own.name.clone(), own.number?)));
    let metadata = Metadata {
        format: schema.format.to_owned(),
        declared,
        count: Count::About(schema.count.unwrap_or(0)),
        bounds: schema.extent.map(|own| [own.west, own.east, own.south, own.north, f64::NAN, f64::NAN]),
        columns: axes.into_iter().chain(numbers).collect(),
        warnings,
    };
    Ok(Box::new(VectorReader { layer, metadata, z, attributes, table, constants }))
}

fn is_number(field: &Field) -> bool {
    matches!(field.kind, Kind::Number(_))
}

/// The field that a reader argument names.
fn number_field(schema: &Schema, argument: &str, name: &Spelling) -> Result<usize> {
    let place = schema.find(&name.to_string())?;
    if !is_number(&schema.fields[place]) {
        fail!(InvalidArgument, "`{argument}` names `{name}`, which does not hold numbers");
    }
    Ok(place)
}

/// The field of heights, where no argument names one.
fn height_field(schema: &Schema, warnings: &mut Vec<String>) -> Result<Option<usize>> {
    let numeric: Vec<_> = schema
        .fields
        .iter()
        .map(|own| if is_number(own) { own.name.clone() } else { String::new() })
        .collect();
    let [_, _, named] = names::axes(&numeric);
    match (schema.has_heights, &named[..]) {
        (Some(true), &[first, ..]) => {
            let name = &numeric[first];
            warnings.push(format!(
                "heights are the geometries' own z; the reader argument `z={name}` takes that attribute"
            ));
            Ok(None)
        }
        (Some(true), _) | (None, []) => Ok(None),
        (_, &[only]) => Ok(Some(only)),
        _ => {
            let choices: Vec<_> = numeric.into_iter().filter(|name| !name.is_empty()).take(20).collect();
            if choices.is_empty() {
                fail!(NoData, "its features have no z, and no attribute that holds numbers");
            }
            fail!(
                InvalidArgument,
                [Remedy::reader("z", "name the one that holds heights").choose("NAME")],
                "its features have no z, and their attributes are {}",
                choices.join(", ")
            )
        }
    }
}

/// The type of a field's column, which is None for text.
fn type_of(name: &str, field: &Field) -> (Option<NumberType>, Holds) {
    match (name, field.kind) {
        (_, Kind::Text) => (None, Holds::Labels),
        ("w" | "u", _) => (Some(NumberType::F64), Holds::Measures),
        ("classification" | "withheld", _) => (Some(NumberType::U8), Holds::Measures),
        (_, Kind::Number(number)) if number.is_float() || !field.may_be_null => {
            (Some(number), Holds::Measures)
        }
        (_, Kind::Boolean) if !field.may_be_null => (Some(NumberType::U8), Holds::Measures),
        // Only a float can be empty. Writers of text get the exact digits.
        _ => (Some(NumberType::F64), Holds::Numbers),
    }
}

impl VectorReader {
    fn decoder_of(&self, columns: &[String], texts: &[String]) -> Result<Decoder> {
        let mut places = Vec::from_iter(self.z);
        let constants = self.constants.iter().map(|(_, value)| value.clone());
        let constants = (places.len()..).zip(constants).collect();
        places.extend(self.constants.iter().map(|&(place, _)| place));
        let mut chosen = |names: &[String]| -> Vec<Attribute> {
            let own = self.attributes.iter().filter(|own| names.contains(&own.name));
            let at_column = |own: &Attribute| {
                places.extend(Some(own.place).filter(|place| !places.contains(place)));
                Attribute {
                    place: places.iter().position(|&place| place == own.place).unwrap_or(0),
                    ..own.clone()
                }
            };
            own.map(at_column).collect()
        };
        let (numbers, texts) = (chosen(columns), chosen(texts));
        // `pieces` must make the same scan, so it is told the fields in order, by their positions.
        let read = Some(places.iter().map(usize::to_string).collect());
        let (scan, columns) = (self.layer.scan(places, self.z.is_none()), columns.to_vec());
        let settings =
            PointDecoder { scan, has_height_field: self.z.is_some(), columns, numbers, texts, constants };
        Ok(Decoder { columns: read, ..Decoder::new(DECODING.kind, &settings)? })
    }
}

impl Reader for VectorReader {
    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn decoder(&self, columns: &[String]) -> Result<Decoder> {
        match columns.iter().find(|name| !self.metadata.has(name)) {
            Some(name) => {
                Err(unknown_name("column", name, self.metadata.columns.iter().map(|(name, _)| &**name)))
            }
            None => self.decoder_of(columns, &[]),
        }
    }

    fn interpretation(&self) -> Option<String> {
        self.layer.schema.revision.clone()
    }

    fn companions(&self) -> &[String] {
        &self.layer.schema.companions
    }

    fn table(&self) -> &[TableColumn] {
        &self.table
    }

    fn add_texts(&self, decoder: &mut Decoder, names: &[String]) -> Result<()> {
        *decoder = self.decoder_of(&decoder.settings.get::<PointDecoder>()?.columns, names)?;
        Ok(())
    }

    fn pieces<'a>(&'a self, file: &'a dyn File, query: &'a Query) -> LocalBoxStream<'a, Result<Piece>> {
        let places = query.columns.iter().flatten().filter_map(|place| place.parse().ok()).collect();
        let scan = self.layer.scan(places, self.z.is_none());
        let near = query.region.as_ref().map(|region| ExtentTree::new(region.iter().copied()).into());
        let piece = |part: Part| Piece {
            bytes: Bytes::Ready(part.bytes),
            memory: 2 * part.memory,
            span: None,
            detail: part.detail,
        };
        self.layer.parts(file, &scan, near).map_ok(piece).boxed_local()
    }

    fn reads_everything(&self, query: &Query) -> bool {
        query.region.is_none()
    }
}
