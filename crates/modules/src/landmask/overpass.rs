//! Asking the Overpass API for OpenStreetMap's ways and relations.

use std::collections::BTreeMap;

use serde::Deserialize;
use swathe_core::{Extent, Host, Remedy, Result, fail};
use swathe_remote::{Query, Remote};
use url::form_urlencoded::byte_serialize;

use super::{Class, Included};

pub const SERVICE: &str = "https://overpass-api.de/api/interpreter";
/// A search reaches this many degrees further than asked, so that no way at an edge is lost to rounding.
const MARGIN: f64 = 1e-5;
const COASTLINE: &str = "[natural=coastline]";
const TAGS: [(Class, &str); 12] = [
    (Class::River, "[waterway=riverbank]"),
    (Class::River, "[natural=water][water=river]"),
    (Class::Lake, "[natural=water]"),
    (Class::Estuary, r#"[natural=water][water~"^(estuary|bay)$"]"#),
    (Class::Estuary, "[natural=water][tidal=yes]"),
    (Class::Estuary, "[estuary=yes]"),
    (Class::Estuary, BAY),
    (Class::Wetland, "[natural=wetland]"),
    (Class::Wetland, "[natural=mud]"),
    (Class::Wetland, "[waterway=tidal_channel]"),
    (Class::Reef, "[natural=reef]"),
    (Class::Breakwater, r#"[man_made~"^(breakwater|pier|groyne|jetty)$"]"#),
];
const BAY: &str = "[natural=bay]";

#[derive(Deserialize)]
struct Found {
    elements: Vec<Element>,
    /// Why the search stopped early. Such a reply has status 200.
    remark: Option<String>,
}

/// A way, a relation, or a relation's member.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Element {
    #[serde(rename = "type")]
    pub kind: String,
    pub id: i64,
    pub role: String,
    pub members: Vec<Self>,
    tags: BTreeMap<String, String>,
    geometry: Vec<Position>,
}

#[derive(Deserialize)]
struct Position {
    lon: f64,
    lat: f64,
}

impl Element {
    /// The tag's value, which is empty if there is no such tag.
    pub fn tag(&self, key: &str) -> &str {
        self.tags.get(key).map_or("", String::as_str)
    }

    pub fn line(&self) -> Vec<[f64; 2]> {
        self.geometry.iter().map(|position| [position.lon, position.lat]).collect()
    }

    fn is_on_earth(&self) -> bool {
        self.geometry.iter().all(|position| Extent::WORLD.contains(position.lon, position.lat))
            && self.members.iter().all(Self::is_on_earth)
    }
}

/// The coastline and the included areas that meet `extent`, each of them whole.
pub async fn features<H: Host>(
    host: &Remote<'_, H>,
    extent: &Extent,
    included: &Included,
) -> Result<Vec<Element>> {
    let (bounds, [x, y]) = (bounds(extent), extent.centre());
    let (mut searches, mut start) = (vec![format!("way{COASTLINE}{bounds};")], String::new());
    for (_, tags) in TAGS.into_iter().filter(|(class, _)| included.has(*class)) {
        searches.push(format!("wr{tags}{bounds};"));
        // A box finds only the outlines that meet it, not a lake around it. A bay around it may be a whole gulf.
        if tags != BAY {
            start = format!("is_in({y:.7},{x:.7})->.holders;");
            searches.push(format!("wr(pivot.holders){tags};"));
        }
    }
    ask(host, &format!("{start}({});", searches.concat())).await
}

pub async fn coastline<H: Host>(host: &Remote<'_, H>, extent: &Extent) -> Result<Vec<Element>> {
    ask(host, &format!("way{COASTLINE}{};", bounds(extent))).await
}

fn bounds(extent: &Extent) -> String {
    let Extent { west, east, south, north } = extent.widened(MARGIN, MARGIN).intersection(&Extent::WORLD);
    format!("({south:.7},{west:.7},{north:.7},{east:.7})")
}

async fn ask<H: Host>(host: &Remote<'_, H>, search: &str) -> Result<Vec<Element>> {
    let query = format!("[out:json][timeout:180];{search}out geom;");
    let url = format!("{SERVICE}?data={}", byte_serialize(query.as_bytes()).collect::<String>());
    let reply = host.ask(&Query::get(url)).await?;
    let found = serde_json::from_str::<Found>(&reply.text).ok();
    let found = found.filter(|found| found.elements.iter().all(Element::is_on_earth));
    let found = found.ok_or_else(|| reply.is_not("a list of OpenStreetMap's ways"))?;
    if let Some(remark) = found.remark {
        fail!(
            Io,
            [Remedy::region("take a smaller part")],
            "Overpass did not finish the search: {remark:.300}"
        );
    }
    Ok(found.elements)
}
