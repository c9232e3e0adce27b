//! What all formats say of a layer, and how a layer and its features are chosen.

use std::{borrow::Borrow, collections::HashMap};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use swathe_core::{Arguments, Extent, NumberType, Remedy, Result, Spelling, fail, unknown_name};
use swathe_crs::Crs;
use swathe_formats::Detail;

/// About the most bytes of features in a part.
pub const PART_BYTES: usize = 4 << 20;
/// The limit on one feature, and on one page of Parquet.
pub const MAX_RECORD_BYTES: usize = 256 << 20;
pub const MAX_FIELDS: usize = 4096;
/// If a search meets more than this share of an index's lowest nodes, reading every feature is quicker.
pub const MOST_OF_INDEX: f64 = 0.5;

/// What is known of a layer before its features are read.
#[derive(Clone, Default)]
pub struct Schema {
    /// The format's name.
    pub format: &'static str,
    /// The coordinate reference system, if the file or its format states one.
    pub crs: Option<String>,
    /// Whether `crs` is only the format's default, which writers that know no CRS leave in force.
    pub is_crs_assumed: bool,
    /// Whether the file says that its edges are arcs of great circles.
    pub has_spherical_edges: bool,
    /// The unit of heights, if the file states it apart from the CRS.
    pub z_unit: Option<String>,
    /// The name of the datum, if the geometries' z is a depth below it.
    pub depths_below: Option<String>,
    /// The attributes.
    pub fields: Vec<Field>,
    /// The number of features, if the file states it.
    pub count: Option<u64>,
    /// The extent that the file claims, which is only a hint.
    pub extent: Option<Extent>,
    /// Whether the geometries have z. None if the file does not say.
    pub has_heights: Option<bool>,
    /// Words that change when the layer does, for a layer whose features are not all in the file that was opened.
    pub revision: Option<String>,
    /// The names of the files beside it that hold features, of this layer or of others.
    pub companions: Vec<String>,
    /// Problems that do not prevent reading.
    pub warnings: Vec<String>,
}

/// One attribute.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    /// The attribute's name.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
    /// False if every feature is known to have a value.
    pub may_be_null: bool,
}

/// The type of an attribute.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    /// True or false.
    Boolean,
    /// A number.
    Number(NumberType),
    /// Text, dates and times.
    Text,
}

/// Features that decode on their own.
pub struct Part {
    /// The bytes to decode.
    pub bytes: Vec<u8>,
    /// Anything else that the format's decoder needs.
    pub detail: Detail,
    /// About how much memory decoding takes.
    pub memory: u64,
}

/// Which features of a file are wanted.
#[derive(Clone)]
pub struct Selection {
    /// The layer's name. A file of several layers needs it.
    pub layer: Option<String>,
    /// A condition on attributes, as in SQL.
    pub filter: Option<String>,
    /// The Parquet column that holds the geometry, if not the primary one.
    pub geometry_column: Option<String>,
    /// The columns of x and y in a plain Parquet table, if their names do not show them.
    pub axes: [Option<String>; 2],
    /// Whether a survey's layer of soundings is taken when no layer is named.
    pub(crate) wants_soundings: bool,
    /// The setting that names the layer.
    pub(crate) layer_setting: Remedy,
}

impl Kind {
    /// The narrowest type that holds all of `values`. With only nulls, it is a float.
    pub fn of_values<'a>(values: impl Iterator<Item = &'a Value>) -> Self {
        values.fold(None, Self::widened).unwrap_or(Self::Number(NumberType::F64))
    }

    fn widened(known: Option<Self>, value: &Value) -> Option<Self> {
        let own = match value {
            Value::Null => return known,
            Value::Bool(_) => Self::Boolean,
            Value::Number(number) => {
                Self::Number(if number.is_i64() { NumberType::I64 } else { NumberType::F64 })
            }
            _ => Self::Text,
        };
        Some(match (known.unwrap_or(own), own) {
            (known, _) if known == own => own,
            (Self::Text, _) | (_, Self::Text) => Self::Text,
            _ => Self::Number(NumberType::F64),
        })
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::Number(number) if number.is_float())
    }
}

/// The fields that hold all of these rows' values, in the order that they are first met.
pub fn fields_of<'a>(rows: impl ExactSizeIterator<Item = &'a Arguments>) -> Vec<Field> {
    let (total, mut census) = (rows.len(), FieldCensus::default());
    rows.for_each(|row| census.add_row(row));
    census.fields(total)
}

/// Finds the fields of rows that state no types.
#[derive(Default)]
pub(crate) struct FieldCensus {
    places: HashMap<String, usize>,
    /// Each field's name, its kind so far, and how many of its values are not null.
    found: Vec<(String, Option<Kind>, usize)>,
}

impl FieldCensus {
    pub fn add_row(&mut self, row: &Arguments) {
        row.iter().for_each(|(name, value)| self.add(name, [value]));
    }

    /// Adds the values that some rows have in one field.
    pub fn add(&mut self, name: &str, values: impl IntoIterator<Item: Borrow<Value>>) {
        let place = self.places.get(name).copied().unwrap_or_else(|| {
            self.places.insert(name.to_owned(), self.found.len());
            self.found.push((name.to_owned(), None, 0));
            self.found.len() - 1
        });
        let (_, kind, count) = &mut self.found[place];
        for value in values {
            (*kind, *count) =
                (Kind::widened(*kind, value.borrow()), *count + usize::from(!value.borrow().is_null()));
        }
    }

    pub fn count(&self) -> usize {
        self.found.len()
    }

    pub fn fields(self, rows: usize) -> Vec<Field> {
        let field = |(name, kind, count): (String, Option<Kind>, usize)| Field {
            name,
            kind: kind.unwrap_or(Kind::Number(NumberType::F64)),
            may_be_null: count < rows,
        };
        self.found.into_iter().map(field).collect()
    }
}

impl Field {
    /// A field that may be null.
    pub fn new(name: impl Into<String>, kind: Kind) -> Self {
        Self { name: name.into(), kind, may_be_null: true }
    }
}

impl Schema {
    /// The field of this name, or else of this name in another letter case.
    pub fn find(&self, name: &str) -> Result<usize> {
        if self.fields.is_empty() {
            fail!(InvalidArgument, "`{name}` is no column, since the features have no attributes");
        }
        find_name("column", name, self.fields.iter().map(|field| &*field.name))
    }
}

impl Part {
    /// A part that needs no detail, and whose bytes are not compressed.
    pub(crate) fn plain(bytes: Vec<u8>) -> Self {
        Self { memory: 4 * bytes.len() as u64, bytes, detail: Detail::default() }
    }
}

impl Selection {
    /// `layer_setting` is the setting that gave `layer`, or could have.
    pub fn new(layer: Option<&Spelling>, filter: Option<&String>, layer_setting: Remedy) -> Self {
        Self {
            layer: layer.map(Spelling::to_string),
            filter: filter.cloned(),
            geometry_column: None,
            axes: [None, None],
            wants_soundings: false,
            layer_setting: Remedy { purpose: "choose one".into(), ..layer_setting }.choose("NAME"),
        }
    }

    /// Fails if a layer is named that the file, which has only one, cannot be taken for.
    pub(crate) fn check_only_layer(&self, file: &str, name: &str) -> Result<()> {
        let stem = file.rsplit_once('.').unwrap_or((file, "")).0;
        let is_stem = self.layer.as_ref().is_some_and(|layer| layer.eq_ignore_ascii_case(stem));
        self.choose(&[if is_stem || name.is_empty() { stem } else { name }]).map(drop)
    }

    /// The position of the wanted layer among `names`.
    pub(crate) fn choose(&self, names: &[&str]) -> Result<usize> {
        match (&self.layer, names) {
            (_, []) => fail!(Unsupported, "it has no layer of features"),
            (Some(name), _) => find_name("layer", name, names.iter().copied()),
            (None, [_]) => Ok(0),
            (None, _) => {
                let listed = names[..names.len().min(20)].join(", ");
                fail!(
                    InvalidArgument,
                    [self.layer_setting.clone()],
                    "it has {} layers: {listed}",
                    names.len()
                )
            }
        }
    }
}

pub fn find_name<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str> + Clone) -> Result<usize> {
    let lower = name.to_lowercase();
    let exact = known.clone().position(|own| own == name);
    exact
        .or_else(|| known.clone().position(|own| own.to_lowercase() == lower))
        .ok_or_else(|| unknown_name(what, name, known))
}

pub fn check_record(bytes: u64) -> Result<usize> {
    if bytes > MAX_RECORD_BYTES as u64 {
        fail!(TooLarge, "a record is damaged, or over the limit of {} MiB", MAX_RECORD_BYTES >> 20);
    }
    Ok(bytes as usize)
}

pub fn check_fields(count: usize) -> Result<()> {
    if count > MAX_FIELDS {
        fail!(TooLarge, "it has {count} columns, and the limit is {MAX_FIELDS}");
    }
    Ok(())
}

/// An extent from west, south, east and north, unless those are no box.
pub fn extent_of(corners: &[f64]) -> Option<Extent> {
    let (&[west, south, east, north] | &[west, south, _, east, north, _]) = corners else { return None };
    Some(Extent { west, east, south, north })
        .filter(|extent| !extent.is_empty() && extent.edges().iter().all(|edge| edge.is_finite()))
}

/// A CRS that a file gives as an EPSG code, as definitions, or both. A code is preferred, since not every definition
/// can be read.
pub fn stated_crs(code: Option<String>, definitions: impl IntoIterator<Item = String>) -> Option<String> {
    let code = code.map(|code| format!("EPSG:{code}"));
    let is_real = |text: &String| text.contains(['[', '{']) && !text.contains("[\"Undefined ");
    code.clone().filter(|code| Crs::parse(code).is_ok()).or(definitions.into_iter().find(is_real)).or(code)
}
