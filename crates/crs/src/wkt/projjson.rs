//! Turns PROJJSON into the WKT2 tree that it mirrors.

use serde_json::Value;
use swathe_core::{Result, fail};

use super::tree::{MAX_DEPTH, WktNode};

/// JSON members and the WKT elements they stand for. An empty keyword is taken from the member's `type`.
const MEMBERS: &[(&str, &str)] = &[
    ("components", ""),
    ("base_crs", "BASEGEOGCRS"),
    ("datum", "DATUM"),
    ("datum_ensemble", "ENSEMBLE"),
    ("ellipsoid", "ELLIPSOID"),
    ("prime_meridian", "PRIMEM"),
    ("conversion", "CONVERSION"),
    ("transformation", "ABRIDGEDTRANSFORMATION"),
    ("method", "METHOD"),
    ("parameters", "PARAMETER"),
    ("id", "ID"),
    ("ids", "ID"),
];

pub fn parse(text: &str) -> Result<Vec<WktNode>> {
    match serde_json::from_str(text) {
        Ok(json) => Ok(vec![node("", &json, 0)]),
        Err(error) => fail!(Crs, "the PROJJSON is not valid JSON: {error}"),
    }
}

fn node(keyword: &str, json: &Value, depth: usize) -> WktNode {
    let keyword = match (keyword, text(&json["type"]).as_str()) {
        ("", "GeographicCRS") => "GEOGCRS".into(),
        ("", name) => name.to_ascii_uppercase(),
        _ => keyword.into(),
    };
    let mut node = WktNode { keyword, ..WktNode::default() };
    if depth > MAX_DEPTH {
        return node;
    }
    let leaves = ["name", "authority", "code", "direction", "value", "longitude"];
    // A measure is a bare number, or an object with a value and a unit.
    let measure = |json: &Value| text(json.get("value").unwrap_or(json));
    node.values.extend(leaves.iter().filter_map(|key| json.get(key)).map(measure));
    let mut unit_holder = json.get("longitude").unwrap_or(json);
    if let Some(major) = json.get("semi_major_axis").or(json.get("radius")) {
        let number = |json: &Value| measure(json).parse::<f64>().ok();
        let from_minor = number(major).zip(number(&json["semi_minor_axis"])).filter(|(a, b)| a != b);
        let inverse_flattening = number(&json["inverse_flattening"]).or(from_minor.map(|(a, b)| a / (a - b)));
        node.values.extend([measure(major), inverse_flattening.unwrap_or(0.0).to_string()]);
        unit_holder = major;
    }
    node.children.extend(unit_holder.get("unit").map(unit));

    let system = &json["coordinate_system"];
    let members =
        MEMBERS.iter().map(|&(key, keyword)| (&json[key], keyword)).chain([(&system["axis"], "AXIS")]);
    for (member, keyword) in members.filter(|member| !member.0.is_null()) {
        let items = member.as_array().map_or(std::slice::from_ref(member), Vec::as_slice);
        node.children.extend(items.iter().map(|item| self::node(keyword, item, depth + 1)));
    }
    if let Some(subtype) = system.get("subtype") {
        node.children.push(WktNode {
            keyword: "CS".into(),
            values: vec![text(subtype)],
            children: Vec::new(),
        });
    }
    for (key, keyword) in [("source_crs", "SOURCECRS"), ("target_crs", "TARGETCRS")] {
        if let Some(crs) = json.get(key) {
            let children = vec![self::node("", crs, depth + 1)];
            node.children.push(WktNode { keyword: keyword.into(), values: Vec::new(), children });
        }
    }
    node
}

fn unit(json: &Value) -> WktNode {
    let factor = match json.as_str() {
        Some("metre" | "unity") => "1".into(),
        Some("degree") => 1f64.to_radians().to_string(),
        _ => text(&json["conversion_factor"]),
    };
    WktNode {
        keyword: "UNIT".into(),
        values: vec![text(json.get("name").unwrap_or(json)), factor],
        children: Vec::new(),
    }
}

fn text(json: &Value) -> String {
    match json {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        _ => String::new(),
    }
}
