//! Small, sound layers, within the same metres as the other samples.

use serde_json::json;
use swathe_core::NumberType;
use swathe_crs::Crs;
use swathe_fixtures::{shapefile, zip};
use swathe_vectors::{
    Field, Kind,
    write::{Format, Shape, Writer},
};

use crate::samples::{RING, Sample, WKT, sound_files};

fn layer(name: &str) -> Vec<Sample> {
    let kinds =
        [("z", Kind::Number(NumberType::F64)), ("id", Kind::Number(NumberType::I64)), ("name", Kind::Text)];
    let (polygons, crs) =
        ([vec![RING.to_vec()], vec![RING.map(|[x, y]| [x + 11.0, y]).to_vec()]], Crs::from_epsg(26910));
    let shapes = [
        Shape::Polygons(&polygons[..1]),
        Shape::Polygons(&polygons),
        Shape::Line(&RING),
        Shape::Points(&RING[..1]),
        Shape::Points(&RING),
        Shape::Points(&[]),
    ];
    let write = |shapes: &[Shape]| {
        let fields = kinds.map(|(name, kind)| Field::new(name, kind)).into();
        let writer = Writer::new(Format::of(name)?, name, fields, crs.as_ref().ok()).ok()?;
        writer
            .whole(
                shapes.iter().zip(0..).map(|(&shape, id)| (shape, vec![json!(1.5), json!(id), json!("a")])),
            )
            .ok()
    };
    [1, shapes.len()]
        .map(|count| Sample::new(name, write(&shapes[..count]).expect(name)).beside(&sound_files()))
        .into()
}

pub fn geopackages() -> Vec<Sample> {
    layer("b.gpkg")
}

pub fn flatgeobufs() -> Vec<Sample> {
    layer("b.fgb")
}

pub fn parquets() -> Vec<Sample> {
    layer("b.geoparquet")
}

/// One with no name is a filter.
pub fn zips_and_filters() -> Vec<Sample> {
    let ring = "<coordinates>-123.08,44.04,1 -123.07,44.04,2 -123.075,44.05,3 -123.08,44.04,1</coordinates>";
    let data = r#"<ExtendedData><Data name="id"><value>1</value></Data></ExtendedData>"#;
    let kml = format!(
        "<kml><Folder><name>b</name><Placemark>{data}<Polygon>{ring}</Polygon></Placemark></Folder></kml>"
    );
    let mut files = sound_files();
    files.extend(flatgeobufs().pop().map(|sample| (sample.name, sample.bytes)));
    let samples = [
        Sample::new("b.kmz", zip(&[("doc.kml", kml.as_bytes())])),
        Sample::new("b.shp.zip", zip(&[("d/b.shp", &shapefile(&[&RING])), ("d/b.prj", WKT.as_bytes())])),
        Sample::new("", "id IN (0, 1) AND NOT (z BETWEEN -1e3 AND .5 OR \"name\" LIKE '%''_') /* a */"),
        Sample::new("", "name IS NOT NULL and [id] <> 4 -- b"),
    ];
    samples.map(|sample| sample.beside(&files)).into()
}
