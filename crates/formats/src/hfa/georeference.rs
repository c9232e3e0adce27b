//! Where an Erdas Imagine raster lies, from the nodes under its first band.

use swathe_core::{ErrorCode, Result, fail};
use swathe_crs::{Crs, Declared};

use super::tree::{Fields, Node, Tree, named};
use crate::raster::{is_usable, place};

/// The geotransform if there is one, and the CRS.
pub async fn read(tree: &mut Tree<'_>, nodes: &[Node]) -> Result<(Option<[f64; 6]>, Declared)> {
    let (mut geotransform, mut unit) = (None, String::new());
    if let Some(node) = nodes.iter().find(|node| node.kind == "Eprj_MapInfo") {
        let data = tree.data(node).await?;
        let mut fields = Fields(&data);
        fields.text()?;
        geotransform = Some(from_corners(&mut fields)?);
        unit = fields.text()?;
    } else if let Some(node) = named(nodes, "MapToPixelXForm") {
        let steps = tree.children(node).await?;
        let [step] = &steps[..] else { return Err(not_affine()) };
        geotransform = Some(from_polynomial(step, Fields(&tree.data(step).await?))?);
        if let Some(node) = named(nodes, "MapInformation") {
            let data = tree.data(node).await?;
            let mut fields = Fields(&data);
            unit = fields.text().and_then(|_| fields.text())?;
        }
    }
    if unit == "ds" {
        geotransform = geotransform.map(|seconds| seconds.map(|term| term / 3600.0));
    }
    if geotransform.is_some_and(|own| !is_usable(&own)) {
        fail!(Damaged, "its georeferencing gives its cells no area");
    }
    let mut declared = match named(nodes, "ProjectionX") {
        Some(node) => Declared::from_las(esri_wkt(Fields(&tree.data(node).await?))?.as_deref(), None, true),
        None => Declared::default(),
    };
    if let Some(node) = named(nodes, "Projection").filter(|_| declared.crs.is_none()) {
        match from_parameters(tree, node, &unit).await {
            Ok(crs) => declared = crs.into(),
            Err(error) if error.code == ErrorCode::Crs => {
                declared.warnings.push(format!("its CRS cannot be used: {}", error.message));
            }
            Err(error) => return Err(error),
        }
    }
    Ok((geotransform, declared))
}

fn not_affine() -> swathe_core::Error {
    ErrorCode::Unsupported.error("it is placed by a model that is not affine; run `gdalwarp IN out.tif`")
}

/// From the centres of the first cell and the last, and the size of a cell.
fn from_corners(fields: &mut Fields) -> Result<[f64; 6]> {
    let numbers = [fields.doubles(2)?, fields.doubles(2)?, fields.doubles(2)?].concat();
    let [x, y, _, last_y, width, height] = numbers[..] else { fail!(Damaged, "its corners are missing") };
    let by_row = if y >= last_y { -height } else { height };
    Ok([x - width / 2.0, width, 0.0, y - by_row / 2.0, 0.0, by_row])
}

/// The polynomial leads from the map to the centres of cells, so it is inverted.
fn from_polynomial(node: &Node, mut fields: Fields) -> Result<[f64; 6]> {
    if node.kind != "Efga_Polynomial"
        || [fields.u32()?, fields.u32()?, fields.u32()?, fields.u32()?] != [1, 2, 2, 3]
    {
        return Err(not_affine());
    }
    let exponents = fields.count()?;
    fields.take(exponents.saturating_mul(4))?;
    let [a, c, b, d, column, row] = [fields.matrix()?, fields.matrix()?].concat()[..] else {
        return Err(not_affine());
    };
    let area = a * d - b * c;
    let turn = [0.0, d / area, -b / area, 0.0, -c / area, a / area];
    let [x, y] = place(&turn, [-column - 0.5, -row - 0.5]);
    Ok([x, turn[1], turn[2], y, turn[4], turn[5]])
}

/// The WKT that ArcGIS and GDAL store, which says more than Erdas's own parameters can.
fn esri_wkt(mut fields: Fields) -> Result<Option<String>> {
    if fields.text()? != "PE_COORDSYS" {
        return Ok(None);
    }
    fields.text()?;
    fields.count()?;
    fields.text().map(Some)
}

/// Erdas numbers its projections and orders their parameters as the USGS's GCTP does, with angles in radians.
async fn from_parameters(tree: &mut Tree<'_>, node: &Node, unit: &str) -> Result<Crs> {
    let data = tree.data(node).await?;
    let mut fields = Fields(&data);
    let (is_external, number, _, name) = (fields.u16()? != 0, fields.u32()?, fields.text()?, fields.text()?);
    let (zone, parameters) = (fields.u32()?, fields.doubles(1)?);
    let datum = match named(&tree.children(node).await?, "Datum") {
        Some(node) => Fields(&tree.data(node).await?).text()?,
        None => String::new(),
    };
    let datum = match &*datum.replace([' ', '_'], "").to_uppercase() {
        "NAD83" => "NAD83",
        "NAD27" => "NAD27",
        "WGS84" | "WGS1984" => "WGS84",
        _ => fail!(Crs, "Erdas's datum `{datum:.60}` is not supported"),
    };
    let value = |index: usize| parameters.get(index).copied().unwrap_or(f64::NAN);
    let [first, second, longitude, latitude] = [2, 3, 4, 5].map(|index| value(index).to_degrees());
    let origin = format!("+lon_0={longitude} +lat_0={latitude} +x_0={} +y_0={}", value(6), value(7));
    let projection = match (is_external, number) {
        (false, 0) => return Crs::parse(&format!("+proj=longlat +datum={datum}")),
        (false, 1) => format!("utm +zone={zone} {}", if value(3) < 0.0 { "+south" } else { "" }),
        (false, 3) => format!("aea +lat_1={first} +lat_2={second} {origin}"),
        (false, 4) => format!("lcc +lat_1={first} +lat_2={second} {origin}"),
        (false, 9) => format!("tmerc +k={} {origin}", value(2)),
        (false, 11) => format!("laea {origin}"),
        _ => fail!(Crs, "Erdas's projection `{name:.60}` is not supported"),
    };
    let unit = match &*unit.to_lowercase() {
        "meters" | "meter" | "m" => "m",
        "feet" | "foot" | "ft" | "us_survey_feet" | "us_survey_foot" => "us-ft",
        "international_feet" | "international_foot" => "ft",
        _ => fail!(Crs, "Erdas's unit `{unit:.60}` is not supported"),
    };
    Crs::parse(&format!("+proj={projection} +datum={datum} +units={unit}"))
}
