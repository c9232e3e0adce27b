//! What a file declares about its coordinates, from up to two records that may disagree.

use serde::{Deserialize, Serialize};

use crate::definition::{Definition, ParsedCrs};
use crate::{Crs, GeoKeys, Heights, Unit, keys, wkt};

/// A file's CRS and units, as far as it states them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Declared {
    /// None if the file states none, or none that can be understood.
    pub crs: Option<Crs>,
    /// The unit and datum of z.
    pub heights: Heights,
    /// Which way z grows, from evidence other than the vertical CRS. [`direction`](Self::direction) combines both.
    pub positive: Direction,
    /// The linear unit of x and y, which a file may state without a CRS.
    pub horizontal_unit: Option<Unit>,
    /// What was wrong with the records, and what was done about it.
    pub warnings: Vec<String>,
}

/// Which way z grows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Direction {
    /// The file does not say, so z is taken as a height.
    #[default]
    Unstated,
    /// z is a height.
    Up,
    /// z is a depth, positive below the datum.
    Down,
    /// z is named as a depth, but its sign is not stated, and surveyors use both.
    Unclear,
}

impl Direction {
    /// What the name of a band or a dataset says of its values.
    pub fn of_name(name: &str) -> Self {
        let name = name.to_lowercase();
        let has = |word| name.split(|letter: char| !letter.is_alphabetic()).any(|own| own == word);
        // A depth of snow or of soil is a thickness, and is not measured from a datum.
        let is_of_water = name.starts_with("depth") || has("water") || has("sea") || has("bottom");
        if has("depth") && is_of_water { Self::Unclear } else { Self::Unstated }
    }
}

/// The CRS from one record, WKT or GeoTIFF keys, with any failure turned into a warning.
struct CrsRecord<'a> {
    label: &'static str,
    text: Option<&'a str>,
    horizontal: Option<Definition>,
    unit: Option<Unit>,
    heights: Heights,
    warnings: Vec<String>,
}

impl<'a> CrsRecord<'a> {
    fn new(label: &'static str, text: Option<&'a str>, reading: Option<ParsedCrs>) -> Self {
        let ParsedCrs { horizontal, unit, heights, mut warnings } = reading.unwrap_or_else(ParsedCrs::empty);
        let horizontal = horizontal.and_then(|result| {
            result
                .map_err(|error| warnings.push(format!("the CRS in the {label} cannot be used: {error}")))
                .ok()
        });
        Self { label, text, horizontal, unit, heights, warnings }
    }

    /// Takes from `other` what this record leaves out, unless the two contradict each other.
    fn complete_from(&mut self, other: Self) {
        if let (Some(ours), Some(theirs)) = (&mut self.horizontal, other.horizontal) {
            let completed = ours.kind.completed_by(&theirs.kind);
            let same_definition = completed.same_as(&theirs.kind.completed_by(&ours.kind));
            if !same_definition && !ours.same_as(&theirs) {
                self.warnings.push(format!(
                    "the {} and the {} give different CRSs ({} and {}); the first is used",
                    self.label, other.label, ours.name, theirs.name
                ));
                return;
            }
            if ours.epsg.is_none() && theirs.epsg.is_some() {
                *ours = Definition { kind: completed, ..theirs };
            }
            self.text = self.text.or(other.text);
        } else {
            self.warnings.extend(other.warnings);
        }
        if let (Some(ours), Some(theirs)) = (&self.heights.unit, &other.heights.unit)
            && !ours.same_as(theirs)
        {
            self.warnings.push(format!(
                "the {} and the {} give different units for z ({ours} and {theirs}); the first is used",
                self.label, other.label
            ));
        }
        if let (Some(ours), Some(theirs)) = (&self.heights.datum, &other.heights.datum)
            && !ours.same_as(theirs)
        {
            self.warnings.push(format!(
                "the {} and the {} give different vertical datums ({ours} and {theirs}); the first is used",
                self.label, other.label
            ));
        }
        self.unit = self.unit.take().or(other.unit);
        self.heights.unit = self.heights.unit.take().or(other.heights.unit);
        self.heights.datum = self.heights.datum.take().or(other.heights.datum);
    }
}

impl From<Crs> for Declared {
    fn from(crs: Crs) -> Self {
        Self { heights: crs.heights(), horizontal_unit: crs.linear_unit(), crs: Some(crs), ..Self::default() }
    }
}

impl Declared {
    /// The unit of z, else that of x and y, else metres.
    pub fn z_unit(&self) -> Unit {
        self.heights.unit.clone().or_else(|| self.horizontal_unit.clone()).unwrap_or_else(Unit::metre)
    }

    /// Which way z grows. What the file says of its values outranks its CRS, since EPSG lists tidal datums only as
    /// depths.
    pub fn direction(&self) -> Direction {
        match self.positive {
            Direction::Unstated | Direction::Unclear if self.heights.are_depths() => Direction::Down,
            stated => stated,
        }
    }

    /// Records that z is a height, whatever was declared.
    pub fn point_up(&mut self) {
        self.positive = Direction::Up;
        self.heights.datum = self.heights.datum.take().map(|datum| datum.as_depth(false));
    }

    /// Reads a LAS file's records. `wkt_flag` is the header bit that says WKT outranks the keys.
    /// For a GeoTIFF, pass its keys alone.
    pub fn from_las(wkt: Option<&str>, keys: Option<&GeoKeys>, wkt_flag: bool) -> Declared {
        let text = wkt.and_then(|text| text.split('\0').next()).map(str::trim);
        // Some writers store an empty pair of quotes for "none".
        let text = text.filter(|text| text.contains(char::is_alphanumeric));
        let mut first = CrsRecord::new("WKT", text, text.map(wkt::read));
        let mut second = CrsRecord::new("GeoTIFF keys", None, keys.map(keys::read));
        if !wkt_flag {
            std::mem::swap(&mut first, &mut second);
        }
        if first.horizontal.is_none() && second.horizontal.is_some() {
            std::mem::swap(&mut first, &mut second);
        }
        first.complete_from(second);

        let CrsRecord { text, horizontal, unit, heights, warnings, .. } = first;
        let crs = horizontal.map(|horizontal| Crs::new(horizontal, heights.clone(), text));
        let horizontal_unit = match &crs {
            Some(crs) if crs.is_geographic() => None,
            _ => crs.as_ref().and_then(Crs::linear_unit).or(unit),
        };
        Declared { crs, heights, positive: Direction::Unstated, horizontal_unit, warnings }
    }
}
