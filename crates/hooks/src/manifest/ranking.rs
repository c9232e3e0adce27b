//! Entries' footprints and ranks, for the hooks that settle which of several overlapping sources is used.

use std::cmp::Ordering;

use serde_json::{Value, json};
use swathe_core::Extent;
use swathe_entries::item::Item;
use swathe_filters::fields::field_in;
pub use swathe_filters::fields::polygons;
use swathe_job::options::text_of;
use swathe_raster::zone::{Polygons, split_by};

/// An entry's field, or else that key of its `metadata`.
pub fn field<'a>(item: &'a Item, key: &str) -> Option<&'a Value> {
    field_in(&item.fields, key)
}

/// Numbers, also as text, compare by value. They rank above other text, and that ranks above nothing.
pub fn compare(ours: Option<&Value>, theirs: Option<&Value>) -> Ordering {
    let number =
        |value: Option<&Value>| text_of(value?).parse::<f64>().ok().filter(|number| number.is_finite());
    match (number(ours), number(theirs)) {
        (Some(ours), Some(theirs)) => ours.total_cmp(&theirs),
        (None, None) => ours.map(text_of).cmp(&theirs.map(text_of)),
        (ours, theirs) => ours.is_some().cmp(&theirs.is_some()),
    }
}

pub fn geometry(polygons: &Polygons) -> Value {
    json!({ "type": "MultiPolygon", "coordinates": polygons })
}

/// The ground that better entries have taken.
#[derive(Default)]
pub struct Taken(Vec<(Extent, Polygons)>);

impl Taken {
    pub fn add(&mut self, polygons: Polygons) {
        self.0.push((extent_of(&polygons), polygons));
    }

    /// The parts of `own` that are free and that are taken, counting `also` as taken.
    pub fn split(&self, own: &Polygons, also: Polygons) -> [Polygons; 2] {
        let extent = extent_of(own);
        let near = self
            .0
            .iter()
            .filter(|(other, _)| other.meets(&extent))
            .flat_map(|(_, other)| other.iter().cloned());
        split_by(own, &near.chain(also).collect())
    }
}

fn extent_of(polygons: &Polygons) -> Extent {
    polygons.iter().flatten().fold(Extent::EMPTY, |all, ring| all.union(&Extent::around(ring)))
}
