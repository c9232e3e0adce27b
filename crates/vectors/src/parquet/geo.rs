//! Finding a table's geometry: by GeoParquet's metadata, by Parquet's own types, or by the names of its columns.

use serde_json::Value;
use swathe_core::{Arguments, ErrorCode, Remedy, Result, fail, unknown_name};
use swathe_formats::text::names;

use super::{
    decode::Encoding,
    leaf::{Leaf, Meaning},
};
use crate::{
    geometry::Role,
    schema::{Kind, Schema, Selection, extent_of, find_name, stated_crs},
};

const USUAL_NAMES: [&str; 5] = ["geometry", "geom", "wkb_geometry", "the_geom", "wkb"];
const WGS84: &str = "EPSG:4326";

/// Which leaves hold the geometry.
pub struct GeometryColumns {
    pub encoding: Encoding,
    pub leaves: Vec<usize>,
    /// The leaves whose statistics give a row group's west, east, south and north.
    pub bounds: Option<[usize; 4]>,
}

/// Also fills in what the `metadata` of the footer says for `schema`.
pub fn find(
    leaves: &[Leaf],
    metadata: &Arguments,
    selection: &Selection,
    schema: &mut Schema,
) -> Result<GeometryColumns> {
    let text = |key: &str| metadata.get(key).and_then(Value::as_str).map(String::from);
    let geo: Value = serde_json::from_str(&text("geo").unwrap_or("null".into()))
        .map_err(|cause| ErrorCode::Damaged.error(format!("its `geo` metadata is not JSON: {cause}")))?;
    let is_wkb =
        |leaf: &&Leaf| leaf.repetition == 0 && matches!(leaf.meaning, Meaning::Binary | Meaning::Geometry(_));
    let typed = leaves.iter().find(|leaf| matches!(leaf.meaning, Meaning::Geometry(_)));
    let named = leaves.iter().filter(is_wkb).find(|leaf| USUAL_NAMES.contains(&&*leaf.path.to_lowercase()));
    let name = selection.geometry_column.as_deref().or(geo["primary_column"].as_str());
    let name = name.or(typed.or(named).map(|leaf| &*leaf.path)).filter(|_| selection.axes == [None, None]);
    let Some(name) = name else {
        schema.crs = text("crs").or(text("epsg"));
        schema.z_unit = text("z_unit");
        return of_table(leaves, selection, schema);
    };

    let (own, place) = (&geo["columns"][name], |path: &str| leaves.iter().position(|leaf| leaf.path == path));
    let wkb = place(name).filter(|&at| is_wkb(&&leaves[at]));
    schema.crs = match (own.get("crs"), wkb.map(|at| &leaves[at].meaning)) {
        (Some(Value::Null), _) => None,
        (Some(Value::String(crs)), _) => Some(crs.clone()),
        (Some(crs), _) => {
            let code = (crs["id"]["authority"] == "EPSG").then(|| crs["id"]["code"].to_string());
            stated_crs(code, [crs.to_string()])
        }
        (None, Some(Meaning::Geometry(Some(crs)))) if !crs.is_empty() => match crs.split_once(':') {
            Some(("srid", code)) => (code != "0").then(|| format!("EPSG:{code}")),
            Some(("projjson", key)) => text(key),
            _ => Some(crs.clone()),
        },
        _ => {
            schema.is_crs_assumed = true;
            Some(WGS84.into())
        }
    };
    schema.has_spherical_edges = own["edges"].as_str().is_some_and(|edges| edges != "planar")
        || wkb.is_some_and(|at| leaves[at].is_geography);
    schema.extent = own["bbox"]
        .as_array()
        .and_then(|all| extent_of(&all.iter().filter_map(Value::as_f64).collect::<Vec<_>>()));
    let types = own["geometry_types"].as_array().filter(|types| !types.is_empty());
    schema.has_heights =
        types.map(|types| types.iter().filter_map(Value::as_str).any(|name| name.contains(" Z")));
    let covering = ["xmin", "xmax", "ymin", "ymax"].map(|edge| {
        let path: Vec<_> =
            own["covering"]["bbox"][edge].as_array()?.iter().filter_map(Value::as_str).collect();
        place(&path.join("."))
    });
    let bounds = if let [Some(a), Some(b), Some(c), Some(d)] = covering { Some([a, b, c, d]) } else { None };
    if let Some(leaf) = wkb {
        return Ok(GeometryColumns { encoding: Encoding::Wkb, leaves: vec![leaf], bounds });
    }

    let (role, depth) = match own["encoding"].as_str() {
        Some("point") => (Role::Points, 0),
        Some("multipoint") => (Role::Points, 1),
        Some("linestring") => (Role::Line, 1),
        Some("multilinestring") => (Role::Line, 2),
        Some("polygon") => (Role::Outline, 2),
        Some("multipolygon") => (Role::Outline, 3),
        Some(other) => fail!(
            Unsupported,
            "its column `{name}` cannot be read as the encoding `{other}`; write it with WKB geometries"
        ),
        None => {
            return Err(unknown_name(
                "geometry column",
                name,
                leaves.iter().filter(is_wkb).map(|leaf| &*leaf.path),
            ));
        }
    };
    let axis = |ending: &str| {
        let is_axis = |leaf: &Leaf| leaf.repetition == depth && leaf.path.ends_with(ending);
        leaves.iter().position(|leaf| leaf.path.starts_with(&format!("{name}.")) && is_axis(leaf))
    };
    let [Some(x), Some(y), z] = [".x", ".y", ".z"].map(axis) else {
        fail!(Unsupported, "its column `{name}` has no separate x and y; write it with WKB geometries");
    };
    let leaves: Vec<_> = [x, y].into_iter().chain(z).collect();
    schema.has_heights = Some(z.is_some());
    Ok(GeometryColumns {
        encoding: Encoding::Coordinates(role),
        leaves,
        bounds: bounds.or(Some([x, x, y, y])),
    })
}

/// A plain table has a point in each row.
fn of_table(leaves: &[Leaf], selection: &Selection, schema: &mut Schema) -> Result<GeometryColumns> {
    let numeric: Vec<_> =
        (0..leaves.len()).filter(|&at| matches!(leaves[at].kind(), Some(Kind::Number(_)))).collect();
    let all: Vec<_> = numeric.iter().map(|&at| leaves[at].path.clone()).collect();
    let found = names::axes(&all);
    let axis = |axis: usize, letter: &str| match (&selection.axes[axis], &found[axis][..]) {
        (Some(name), _) => find_name("column of numbers", name, all.iter().map(String::as_str)),
        (None, &[only]) => Ok(only),
        _ => fail!(
            InvalidArgument,
            [Remedy::reader(letter, "name its column").choose("NAME")],
            "it has no geometry, and its names do not show which column is {letter}: {}",
            all[..all.len().min(20)].join(", ")
        ),
    };
    let (x, y) = (axis(0, "x")?, axis(1, "y")?);
    if schema.crs.is_none() && names::is_one_of(&all[x], names::LONGITUDE) {
        schema.crs = Some(WGS84.into());
    }
    schema.has_heights = Some(false);
    let [x, y] = [x, y].map(|at| numeric[at]);
    Ok(GeometryColumns {
        encoding: Encoding::Coordinates(Role::Points),
        leaves: vec![x, y],
        bounds: Some([x, x, y, y]),
    })
}
