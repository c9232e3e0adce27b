//! The records of a series in ISO 19115's XML.

use roxmltree::{Document, Node};
use serde_json::{Value, json};
use swathe_core::{Arguments, Host, Result};
use swathe_entries::context::Context;
use swathe_formats::{
    features::Ring,
    xml::{all, text},
};
use swathe_remote::Query;

use super::{entries::Gatherer, footprint, source::required};

/// The unit of `transferSize`, as NOAA counts it.
const MEGABYTE: f64 = 1024.0 * 1024.0;

/// Gathers a catalogue's records. One with no extent is left out, since that is how NOAA marks withdrawn charts.
pub async fn gather<H: Host>(cx: &Context<'_, H>, gatherer: &mut Gatherer<'_>, url: &str) -> Result<()> {
    let reply = cx.host.ask(&Query::get(required(gatherer.scope.url(url, &Arguments::new())?)?)).await?;
    let series =
        Document::parse(&reply.text).ok().filter(|series| all(series.root(), "has").next().is_some());
    let series = series.ok_or_else(|| reply.is_not("a catalogue in ISO 19115's XML"))?;
    for record in all(series.root(), "has") {
        let geometry = extent(record);
        if geometry.is_null() {
            continue;
        }
        let links = all(record, "distributionInfo").flat_map(|part| all(part, "URL")).filter_map(text);
        let item = json!({
            "title": first(record, "title"),
            "alternate_title": first(record, "alternateTitle"),
            "abstract": first(record, "abstract"),
            "edition": first(record, "edition"),
            "date": all(record, "CI_Date").filter_map(|date| first(date, "date")).max(),
            "url": links.min_by_key(|link| !link.ends_with(".zip")),
            "size": number(record, "transferSize").map(|size| (size * MEGABYTE).round()),
        });
        gatherer.add(item, geometry)?;
    }
    Ok(())
}

pub fn extent(record: Node) -> Value {
    let ring = |ring: Node| -> Ring {
        let lists = ring.descendants().filter(|node| matches!(node.tag_name().name(), "pos" | "posList"));
        let numbers: Vec<f64> = lists
            .filter_map(text)
            .flat_map(str::split_whitespace)
            .filter_map(|word| word.parse().ok())
            .collect();
        numbers.as_chunks().0.iter().map(|&[latitude, longitude]| [longitude, latitude]).collect()
    };
    let rings =
        |polygon| all(polygon, "LinearRing").map(ring).filter(|ring| !ring.is_empty()).collect::<Vec<_>>();
    let polygons: Vec<_> = all(record, "Polygon").map(rings).filter(|rings| !rings.is_empty()).collect();
    let edges = ["westBoundLongitude", "eastBoundLongitude", "southBoundLatitude", "northBoundLatitude"];
    match edges.map(|edge| number(record, edge)) {
        [Some(west), Some(east), Some(south), Some(north)] if polygons.is_empty() => {
            footprint::of_box(&[west, east, south, north].into())
        }
        _ => footprint::of_polygons(polygons),
    }
}

fn first<'a>(node: Node<'a, '_>, name: &'static str) -> Option<&'a str> {
    all(node, name).find_map(text)
}

fn number(node: Node, name: &'static str) -> Option<f64> {
    first(node, name)?.parse().ok()
}
