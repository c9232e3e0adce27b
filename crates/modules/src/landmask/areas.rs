//! The waters, reefs and breakwaters among OpenStreetMap's closed ways and multipolygons.

use std::collections::HashMap;

use swathe_core::Extent;
use swathe_raster::zone::{
    Polygons,
    rings::{Ring, clipped, signed_area},
};

use super::{Class, Included, node, outline, overpass::Element, split};

const METRES_IN_A_DEGREE: f64 = 111_320.0;
/// Areas are cut this many degrees outside the box, so that no cut lies along its edge.
const MARGIN: f64 = 1e-3;

pub struct MappedArea {
    pub class: Class,
    /// A bay is the name of some sea. Its outline often takes in islands, so it says nothing of the land.
    pub is_bay: bool,
    pub polygons: Polygons,
}

pub fn of(
    elements: &[Element],
    extent: &Extent,
    included: &Included,
    warnings: &mut Vec<String>,
) -> Vec<MappedArea> {
    let near = extent.widened(MARGIN, MARGIN);
    let area = |element: &Element| {
        let class = class_of(element, included)?;
        let Some(rings) = rings_of(element) else {
            let (name, id) = (class.name(), element.id);
            warnings
                .push(format!("a {name} is left out, since OpenStreetMap's relation {id} does not close"));
            return None;
        };
        if !class.is_dry() && square_metres(&rings) < included.min_area_sqm {
            return None;
        }
        let rings: Vec<_> =
            rings.into_iter().map(|ring| clipped(ring, &near)).filter(|ring| ring.len() > 3).collect();
        let [_, polygons] =
            split(&vec![vec![outline(&near)]], &vec![Some(rings).filter(|all| !all.is_empty())?]);
        Some(MappedArea { class, is_bay: element.tag("natural") == "bay", polygons })
    };
    elements.iter().filter_map(area).collect()
}

/// The first included class that the tags fit.
fn class_of(element: &Element, included: &Included) -> Option<Class> {
    let [natural, water, waterway] = ["natural", "water", "waterway"].map(|key| element.tag(key));
    let is_water = natural == "water" || waterway == "riverbank";
    let is_river = waterway == "riverbank" || is_water && water == "river";
    let is_estuary = natural == "bay"
        || element.tag("estuary") == "yes"
        || natural == "water" && (matches!(water, "estuary" | "bay") || element.tag("tidal") == "yes");
    let fits = [
        (Class::Breakwater, matches!(element.tag("man_made"), "breakwater" | "pier" | "groyne" | "jetty")),
        (Class::Reef, natural == "reef"),
        (Class::Estuary, is_estuary && natural != "coastline"),
        (Class::River, is_river),
        (Class::Lake, is_water && !is_river && !is_estuary),
        (Class::Wetland, matches!(natural, "wetland" | "mud") || waterway == "tidal_channel"),
    ];
    fits.into_iter().find(|&(class, fits)| fits && included.has(class)).map(|(class, _)| class)
}

/// Anticlockwise outlines and clockwise holes. A line, such as most piers, has none. `None` if some do not close.
fn rings_of(element: &Element) -> Option<Vec<Ring>> {
    if element.kind == "way" {
        return Some(joined(vec![element.line()], 1.0).unwrap_or_default());
    }
    if !matches!(element.tag("type"), "multipolygon" | "boundary") {
        return Some(Vec::new());
    }
    let lines = |roles: &[&str]| {
        element.members.iter().filter(|member| roles.contains(&&*member.role)).map(Element::line).collect()
    };
    Some([joined(lines(&["outer", ""]), 1.0)?, joined(lines(&["inner"]), -1.0)?].concat())
}

/// Joins lines, which may run either way, into rings whose areas have the sign of `sense`.
fn joined(mut lines: Vec<Ring>, sense: f64) -> Option<Vec<Ring>> {
    lines.retain(|line| line.len() > 1);
    let mut ends = HashMap::<_, Vec<usize>>::new();
    for (index, line) in lines.iter().enumerate() {
        for end in [line[0], line[line.len() - 1]] {
            ends.entry(node(end)).or_default().push(index);
        }
    }
    let mut rings = Vec::new();
    for first in 0..lines.len() {
        let mut ring = std::mem::take(&mut lines[first]);
        while let Some(&end) = ring.last().filter(|&end| *end != ring[0]) {
            let next = *ends.get(&node(end))?.iter().find(|&&next| !lines[next].is_empty())?;
            let mut line = std::mem::take(&mut lines[next]);
            if line[0] != end {
                line.reverse();
            }
            ring.extend(&line[1..]);
        }
        if signed_area(&ring) * sense < 0.0 {
            ring.reverse();
        }
        rings.extend(Some(ring).filter(|ring| ring.len() > 3));
    }
    Some(rings)
}

fn square_metres(rings: &[Ring]) -> f64 {
    let latitude = Extent::around(rings.iter().flatten()).centre()[1];
    let square_degrees: f64 = rings.iter().map(|ring| signed_area(ring)).sum();
    square_degrees * METRES_IN_A_DEGREE * METRES_IN_A_DEGREE * latitude.to_radians().cos()
}
