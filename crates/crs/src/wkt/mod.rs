//! Well-known text in its WKT1, ESRI and WKT2 dialects, and PROJJSON, which is WKT2 in other brackets.

mod horizontal;
mod projjson;
mod tree;
mod write;
mod write_projjson;

use swathe_core::Result;

use crate::definition::ParsedCrs;
use crate::heights::Sense;
use crate::{Heights, VerticalDatum, registry};
use tree::WktNode;
pub use write::write;
pub use write_projjson::write_projjson;

/// A LAS record holds at most this many bytes, and real definitions a twentieth of it.
pub const MAX_LENGTH: usize = 65_535;

const VERTICAL: &[&str] = &["VERT_CS", "VERTCS", "VERTCRS", "VERTICALCRS"];

pub fn read(text: &str) -> ParsedCrs {
    interpret(tree::parse(text))
}

pub fn read_projjson(text: &str) -> ParsedCrs {
    interpret(projjson::parse(text))
}

fn interpret(parts: Result<Vec<WktNode>>) -> ParsedCrs {
    let mut reading = ParsedCrs::empty();
    match parts {
        Ok(parts) => parts.iter().for_each(|part| visit(part, None, &mut reading)),
        Err(error) => reading.horizontal = Some(Err(error)),
    }
    reading
}

/// Reads one CRS element. `binding` is the shift to WGS 84 of an enclosing `BOUNDCRS`.
fn visit(node: &WktNode, binding: Option<&WktNode>, reading: &mut ParsedCrs) {
    if node.is(&["COMPD_CS", "COMPOUNDCRS", "SOURCECRS"]) {
        let parts =
            node.children.iter().filter(|part| part.keyword.ends_with("CS") || part.keyword.ends_with("CRS"));
        parts.for_each(|part| visit(part, binding, reading));
    } else if node.is(&["BOUNDCRS"]) {
        let hub = node.child(&["TARGETCRS"]).and_then(|target| target.children.first());
        let to_wgs84 = hub.is_some_and(|hub| hub.name() == "WGS 84");
        if let Some(source) = node.child(&["SOURCECRS"]) {
            visit(source, node.child(&["ABRIDGEDTRANSFORMATION"]).filter(|_| to_wgs84), reading);
        }
    } else if node.is(VERTICAL) {
        reading.heights = vertical(node, &mut reading.warnings);
    } else if reading.horizontal.is_none() {
        horizontal::read(node, binding, reading);
        // Some LAS writers put the vertical CRS inside the horizontal one.
        if let Some(nested) = node.child(VERTICAL) {
            visit(nested, None, reading);
        }
    }
}

fn vertical(node: &WktNode, warnings: &mut Vec<String>) -> Heights {
    let by_code = node.epsg().and_then(registry::vertical).unwrap_or_default();
    let unit = match node.length_unit(0) {
        Some(Ok(unit)) => Some(unit),
        Some(Err(error)) => {
            warnings.push(format!("the WKT's unit for z is ignored: {error}"));
            None
        }
        None => by_code.unit,
    };
    let datum_node = node.child(&["VERT_DATUM", "VDATUM", "VERTICALDATUM", "VRF", "ENSEMBLE", "DATUM"]);
    let by_names = || {
        let names = [Some(node.name()), datum_node.map(WktNode::name)];
        let datums = names.into_iter().flatten().filter_map(VerticalDatum::from_name);
        datums.min_by_key(|datum| datum.code.is_none())
    };
    let mut datum = datum_node
        .and_then(WktNode::epsg)
        .and_then(VerticalDatum::from_code)
        .or(by_code.datum)
        .or_else(by_names);

    let is_reversed =
        |parameter: &WktNode| parameter.name() == "Direction" && parameter.number(1) == Some(-1.0);
    if node.axis_directions().any(|direction| direction == "down")
        || node.all(&["PARAMETER"]).any(is_reversed)
    {
        datum.get_or_insert_with(|| VerticalDatum::labelled("unnamed", None)).sense = Sense::Depth;
    }
    Heights { unit, datum }
}
