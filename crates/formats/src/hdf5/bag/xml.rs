//! A BAG's georeferencing and CRS, from its ISO 19115 metadata in either the old schema or the current one.

use roxmltree::{Document, Node};
use swathe_core::{ErrorCode, Result, fail};
use swathe_crs::{Crs, Declared, Unit, VerticalDatum};

use crate::{
    hdf5::{declare, grid::RegularAxis},
    xml::{self, all},
};

/// Tidal datums that the EPSG registry knows by their initials.
const TIDAL_DATUMS: [(&str, &str); 2] = [("mean lower low water", "MLLW"), ("mean sea level", "MSL")];

/// Reads the x and y axes and the CRS, for a grid of `size` columns and rows.
pub fn read(text: &str, size: [u64; 2], warnings: &mut Vec<String>) -> Result<([RegularAxis; 2], Declared)> {
    let invalid = |cause| ErrorCode::Damaged.error(format!("the BAG's metadata is not valid XML: {cause}"));
    let document = Document::parse(text.trim()).map_err(invalid)?;
    let root = document.root();
    let axes = axes(root, size, warnings)?;
    let codes: Vec<_> =
        all(root, "referenceSystemIdentifier").filter_map(|node| text_of(node, "code")).collect();
    let (crs, vertical) = match all(root, "MD_CRS").find(|node| all(*node, "projection").next().is_some()) {
        Some(old) => (Some(old_crs(old)), text_of(root, "verticalDatum")),
        None => (codes.first().map(|code| Crs::parse(code)), codes.get(1).copied()),
    };
    let mut declared = declare(crs, warnings);
    let compound = declared.heights.datum.as_ref().map(VerticalDatum::to_string);
    declared.heights.datum = vertical.or(compound.as_deref()).and_then(vertical_datum);
    declared.heights.unit = Some(Unit::metre());
    Ok((axes, declared))
}

/// Reads the axes. Surveys often get the north-east corner wrong, so it is used only if no resolution is stated.
fn axes(root: Node, size: [u64; 2], warnings: &mut Vec<String>) -> Result<[RegularAxis; 2]> {
    let corners =
        all(root, "cornerPoints").next().and_then(|node| text_of(node, "coordinates")).unwrap_or_default();
    let corners =
        corners.split(|letter: char| letter == ',' || letter.is_whitespace()).filter(|word| !word.is_empty());
    let Some(&[west, south, east, north]) = corners.map(number).collect::<Option<Vec<_>>>().as_deref() else {
        fail!(Damaged, "the BAG's metadata does not give two corner points");
    };
    let mut is_consistent = true;
    let axes = [("column", west, east, size[0]), ("row", south, north, size[1])].map(
        |(name, first, last, count)| {
            let dimension =
                all(root, "MD_Dimension").find(|node| text_of(*node, "dimensionName") == Some(name));
            let stated =
                dimension.and_then(|node| number(text_of(node, "resolution")?)).filter(|&step| step > 0.0);
            let step = stated.unwrap_or((last - first) / (count as f64 - 1.0));
            is_consistent &= ((last - first) / step - (count as f64 - 1.0)).abs() < 0.01;
            RegularAxis { first, step, count }
        },
    );
    if !axes.iter().all(|axis| axis.step > 0.0 && (axis.step * axis.count as f64).is_finite()) {
        fail!(Damaged, "the BAG's metadata gives no usable resolution");
    }
    if !is_consistent {
        warnings
            .push("its north-east corner disagrees with its size and resolution, and was ignored".to_owned());
    }
    Ok(axes)
}

/// Before version 1.5, a CRS is a few names and a zone.
fn old_crs(node: Node) -> Result<Crs> {
    let [projection, datum] = ["projection", "datum"].map(|name| text_of(node, name).unwrap_or_default());
    let datum = datum.replace([' ', '-', '_'], "");
    let zone = text_of(node, "zone").and_then(|zone| zone.parse::<i32>().ok()).unwrap_or(0);
    let is_south = zone < 0 || text_of(node, "falseNorthing").and_then(number) == Some(1e7);
    match projection.to_lowercase().as_str() {
        "utm" => {
            let south = if is_south { " +south" } else { "" };
            Crs::parse(&format!("+proj=utm +zone={}{south} +datum={datum}", zone.unsigned_abs()))
        }
        "geodetic" => Crs::parse(&format!("+proj=longlat +datum={datum}")),
        _ => fail!(Crs, "the projection `{projection}` is not supported"),
    }
}

/// Parses a vertical datum from WKT, a code or a name. A BAG's values grow upward, even if its datum is called a depth.
fn vertical_datum(text: &str) -> Option<VerticalDatum> {
    let by_code =
        Crs::parse(&format!("4326+{text}")).ok().and_then(|crs| Some(crs.heights().datum?.to_string()));
    let name = by_code.as_deref().or(text.split('"').nth(1)).unwrap_or(text).replace('_', " ");
    let lower = name.to_ascii_lowercase();
    let name = &name[..lower.find("depth").unwrap_or(name.len())];
    let initials = TIDAL_DATUMS.iter().find(|(long, _)| lower.starts_with(long));
    VerticalDatum::from_name(initials.map_or(name.trim(), |(_, short)| short))
}

/// The first text within the first element of that name.
fn text_of<'a>(node: Node<'a, '_>, name: &'static str) -> Option<&'a str> {
    xml::text(all(node, name).next()?)
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}
