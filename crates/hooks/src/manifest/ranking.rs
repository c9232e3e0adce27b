//! Entries' footprints and ranks, for the hooks that settle which of several overlapping sources is used.

use std::cmp::Ordering;

use serde::Deserialize;
use serde_json::{Value, json};
use swathe_core::{Extent, Host, Result, fail};
use swathe_entries::{context::Context, item::Item};
use swathe_filters::fields::field_in;
pub use swathe_filters::fields::polygons;
use swathe_job::options::text_of;
use swathe_raster::zone::{Polygons, rings::signed_area, split_by};
use swathe_sources::region::sides;

/// An overlay leaves slivers where edges coincide. This many square degrees are about a square centimetre.
const SLIVER: f64 = 1e-14;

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

pub fn extent_of(polygons: &Polygons) -> Extent {
    polygons.iter().flatten().fold(Extent::EMPTY, |all, ring| all.union(&Extent::around(ring)))
}

/// What `own` has in common with `other`.
pub fn common(own: &Polygons, other: &Polygons) -> Polygons {
    let [_, inside] = without_slivers(own, other);
    inside
}

/// What `own` has besides `other`.
pub fn without(own: &Polygons, other: &Polygons) -> Polygons {
    let [outside, _] = without_slivers(own, other);
    outside
}

fn without_slivers(own: &Polygons, other: &Polygons) -> [Polygons; 2] {
    let mut parts = if own.is_empty() { Default::default() } else { split_by(own, other) };
    parts.iter_mut().for_each(|part| part.retain(|rings| signed_area(&rings[0]).abs() > SLIVER));
    parts
}

/// The box that the provider lists for an entry.
pub fn listed_bounds(item: &Item) -> Result<Extent> {
    match item.fields.get("bounds").and_then(|bounds| <[f64; 4]>::deserialize(bounds).ok()) {
        Some(edges) => Ok(edges.into()),
        None => fail!(InvalidArgument, "it has no `bounds`"),
    }
}

/// What the run's region has of an entry's [`listed_bounds`].
pub fn listed_ground<H: Host>(cx: &Context<'_, H>, item: &Item) -> Result<Polygons> {
    let region = cx.region.as_ref().map_or(Ok(Extent::WORLD), |region| region.in_degrees())?;
    let mut bounds = listed_bounds(item)?;
    if bounds.west > bounds.east {
        bounds.east += 360.0;
    }
    let parts = sides(bounds)
        .into_iter()
        .flat_map(|own| sides(region).into_iter().map(move |side| own.intersection(&side)));
    let outline = |Extent { west, east, south, north }| {
        let ring = vec![[west, south], [east, south], [east, north], [west, north], [west, south]];
        (west < east && south < north).then(|| vec![ring])
    };
    Ok(parts.filter_map(outline).collect())
}
