//! The report as features: each file's bounding box, with its figures as properties.

use std::collections::HashMap;

use serde_json::{Value, json};
use swathe_core::{Arguments, Extent, Result, ring::Ring};
use swathe_crs::{Crs, Reprojection};
use swathe_job::notes::Notes;
use swathe_vectors::{
    fields_of,
    write::{Format, Shape, Writer},
};

use crate::{
    files::CheckedFile,
    report::{FileReport, Report},
};

/// The file `name`, which is GeoJSON unless its extension is another format's.
pub fn tile_index(report: &Report, files: &[CheckedFile], name: &str, notes: &mut Notes) -> Result<Vec<u8>> {
    let mut findings = HashMap::<_, Vec<_>>::new();
    for finding in &report.findings {
        findings.entry(finding.file.as_deref()).or_default().push(finding.message.as_str());
    }
    let has_crs = report.summary.crs.is_some();
    let feature = |(place, entry): (usize, &FileReport)| {
        let geometry = files.get(place).filter(|file| file.measured.counts.points > 0).and_then(|file| {
            let ring = outline(file, has_crs);
            if ring.is_none() {
                notes.warn(file.name(), "it has no longitude and latitude, so the index gives it no outline");
            }
            Some(vec![ring?])
        });
        let mut properties = json!(entry);
        properties["findings"] =
            findings.get(&Some(&entry.file)).map_or(Value::Null, |all| all.join("; ").into());
        (geometry, properties.as_object().cloned().unwrap_or_default())
    };
    let features: Vec<_> = report.files.iter().enumerate().map(feature).collect();
    let Some(format) = Format::of(name) else { return Ok(geojson(&features).into_bytes()) };
    let fields = fields_of(features.iter().map(|(_, properties)| properties));
    let rows = features.iter().map(|(polygon, properties)| {
        let values = fields.iter().map(|field| properties.get(&field.name).cloned().unwrap_or_default());
        (Shape::Polygons(polygon.as_slice()), values.collect())
    });
    Writer::new(format, name, fields.clone(), has_crs.then(Crs::wgs84).as_ref())?.whole(rows)
}

fn geojson(features: &[(Option<Vec<Ring>>, Arguments)]) -> String {
    let line = |(polygon, properties): &(Option<Vec<Ring>>, Arguments)| {
        let geometry = polygon.as_ref().map(|rings| json!({ "type": "Polygon", "coordinates": rings }));
        json!({ "type": "Feature", "properties": properties, "geometry": geometry }).to_string()
    };
    let lines: Vec<_> = features.iter().map(line).collect();
    format!("{{\"type\":\"FeatureCollection\",\"features\":[\n{}\n]}}\n", lines.join(",\n"))
}

/// The corners, anticlockwise. They stay in the file's coordinates only if no file of the delivery has a CRS.
fn outline(file: &CheckedFile, has_crs: bool) -> Option<Vec<[f64; 2]>> {
    let extent = file.measured.counts.extent;
    let Extent { west, east, south, north } = extent;
    let corners = [[west, south], [east, south], [east, north], [west, north], [west, south]];
    if !has_crs {
        return Some(corners.to_vec());
    }
    let [x, y] = extent.centre();
    let transform = Reprojection::new(file.pipeline.crs()?, &Crs::wgs84()).ok()?.near(x, y).ok()?;
    let middle = transform.point(x, y)?[0];
    let place = |[x, y]: [f64; 2]| {
        let [longitude, latitude] = transform.point(x, y)?;
        // A tile across the antimeridian runs past 180, and not round the world.
        let longitude = longitude - 360.0 * ((longitude - middle) / 360.0).round();
        Some([longitude, latitude].map(|degrees| (degrees * 1e8).round() / 1e8))
    };
    corners.into_iter().map(place).collect()
}
