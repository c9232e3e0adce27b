//! The areas' own properties that go into the table.

use serde_json::Value;
use swathe_core::{Arguments, Result, Spelling, fail, unknown_name};
use swathe_formats::features::Feature;

/// The `keep` that asks for every property.
const ALL: &str = "all";

#[derive(Default)]
pub struct KeptProperties {
    pub names: Vec<String>,
    /// For each area, a value for each name.
    pub rows: Vec<Vec<Value>>,
}

impl KeptProperties {
    pub fn new(features: &[Feature], keep: Option<&Spelling>) -> Result<Self> {
        let (mut known, mut names) =
            (Arguments::new(), keep.map(|keep| keep.parted_at(&[','])).unwrap_or_default());
        for name in features.iter().filter(|_| keep.is_some()).flat_map(|feature| feature.properties.keys()) {
            if !known.contains_key(name) {
                known.insert(name.clone(), Value::Null);
            }
        }
        // A hook's lists are parted by slashes, which a property's name may also hold.
        if let Some(keep) = keep.filter(|_| names.iter().any(|name| !known.contains_key(name))) {
            names = keep.items();
        }
        match names.iter().find(|name| !known.contains_key(*name) && !features.is_empty()) {
            _ if names == [ALL] && !known.contains_key(ALL) => names = known.keys().cloned().collect(),
            Some(name) if known.is_empty() => {
                fail!(InvalidArgument, "`keep` names `{name}`, but the areas have no properties")
            }
            Some(name) => return Err(unknown_name("property", name, known.keys().map(String::as_str))),
            None => {}
        }
        let row = |feature: &Feature| {
            names.iter().map(|name| feature.properties.get(name).cloned().unwrap_or_default()).collect()
        };
        Ok(Self { rows: features.iter().map(row).collect(), names })
    }

    /// Each property's name, and whether all its values are numbers.
    pub fn columns(&self) -> impl Iterator<Item = (&String, bool)> {
        let is_number =
            |place: usize| self.rows.iter().all(|row| row[place].is_number() || row[place].is_null());
        self.names.iter().enumerate().map(move |(place, name)| (name, is_number(place)))
    }

    pub fn of(&self, area: usize) -> Arguments {
        self.names.iter().cloned().zip(self.rows[area].iter().cloned()).collect()
    }
}
