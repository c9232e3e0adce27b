//! The CRS of some datasets, from their attributes or from a CF grid mapping.

use std::fmt::Write;

use swathe_core::{Result, fail};
use swathe_crs::{Crs, Direction, Unit};

use super::choose::role;
use crate::hdf5::{
    catalog::{GroupCatalog, Variable, split},
    library::Attributes,
};

/// Attributes that hold a whole CRS definition, the most exact first.
const DEFINITIONS: [&str; 10] = [
    "crs_wkt",
    "spatial_ref",
    "esri_pe_string",
    "epsg_code",
    "epsg",
    "crs",
    "srs",
    "proj4",
    "proj4text",
    "proj4_params",
];
const METHODS: [(&str, &str); 10] = [
    ("latitude_longitude", "longlat"),
    ("transverse_mercator", "tmerc"),
    ("lambert_conformal_conic", "lcc"),
    ("albers_conical_equal_area", "aea"),
    ("polar_stereographic", "stere"),
    ("lambert_azimuthal_equal_area", "laea"),
    ("azimuthal_equidistant", "aeqd"),
    ("mercator", "merc"),
    ("sinusoidal", "sinu"),
    ("lambert_cylindrical_equal_area", "cea"),
];
const PARAMETERS: [(&str, &str); 7] = [
    ("latitude_of_projection_origin", "lat_0"),
    ("longitude_of_central_meridian", "lon_0"),
    ("straight_vertical_longitude_from_pole", "lon_0"),
    ("longitude_of_projection_origin", "lon_0"),
    ("scale_factor_at_central_meridian", "k_0"),
    ("scale_factor_at_projection_origin", "k_0"),
    ("longitude_of_prime_meridian", "pm"),
];
/// CF names no datum for bare longitudes and latitudes, so a grid of them has no EPSG code.
pub const UNKNOWN_DATUM: &str = r#"GEOGCS["Longitude and latitude",DATUM["unknown",SPHEROID["WGS 84",6378137,298.257223563]],PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]]"#;

pub fn find(
    catalog: &GroupCatalog,
    x: &Variable,
    y: &Variable,
    z: &Variable,
    is_grid: bool,
) -> Option<Result<Crs>> {
    let groups: Vec<_> = catalog.holders(&z.path).collect();
    let named = z.attributes().text("grid_mapping").and_then(|names| names.split([' ', ':']).next());
    let names = named.map_or(vec!["spatial_ref", "crs"], |name| vec![split(name).1]);
    let mut datasets = groups.iter().flat_map(|group| &group.datasets);
    let mapping =
        datasets.find(|dataset| names.contains(&split(&dataset.path).1)).map(|dataset| &dataset.attributes);

    let others = [z.attributes()].into_iter().chain(groups.iter().map(|group| &group.attributes));
    let stated = mapping.into_iter().flat_map(definitions);
    let stated = stated
        .chain(mapping.and_then(|mapping| from_parameters(mapping, x)))
        .chain(others.flat_map(definitions));
    let stated = stated.reduce(|first, next| first.or_else(|error| next.map_err(|_| error)));

    let is_degrees = [x, y].iter().all(|variable| role(variable).is_some_and(|role| role.is_degrees));
    match stated {
        Some(Ok(crs)) if crs.is_geographic() => Some(Ok(crs)),
        // A projection does not apply to the longitudes and latitudes that come with it.
        _ if is_degrees && is_grid => Some(Crs::parse(UNKNOWN_DATUM)),
        _ if is_degrees => Some(Ok(Crs::wgs84())),
        stated => stated,
    }
}

/// Which way z grows, from CF's `positive` attribute, or else from a standard name, whose sign CF defines.
pub fn direction(z: &Variable) -> Direction {
    let text = |name| z.attributes().text(name).unwrap_or_default().trim().to_lowercase();
    match (text("positive").as_str(), text("standard_name").as_str()) {
        ("up", _) => Direction::Up,
        ("down", _) => Direction::Down,
        (_, name) if name == "depth" || name.starts_with("sea_floor_depth") => Direction::Down,
        (_, name) if name.starts_with("height") || name.ends_with("altitude") => Direction::Up,
        _ => match Direction::of_name(&z.name) {
            // An elevation's description often mentions depths too.
            Direction::Unstated
                if !["elev", "height"].iter().any(|word| text("long_name").contains(word)) =>
            {
                Direction::of_name(&text("long_name"))
            }
            named => named,
        },
    }
}

pub fn unit(variable: &Variable) -> Option<Unit> {
    Unit::parse(variable.attributes().text("units")?).ok()
}

/// What to multiply a coordinate by, if it is plainly in another unit than its CRS, as kilometres often are.
pub fn to_unit(variable: &Variable, wanted: Option<&Unit>) -> f64 {
    let factor = unit(variable).zip(wanted).map(|(own, wanted)| own.metres / wanted.metres);
    factor.filter(|factor| (factor - 1.0).abs() > 0.01).unwrap_or(1.0)
}

fn definitions(attributes: &Attributes) -> impl Iterator<Item = Result<Crs>> {
    let text =
        |name| attributes.text(name).map(String::from).or_else(|| Some(attributes.number(name)?.to_string()));
    DEFINITIONS.into_iter().filter_map(text).filter(|text| !text.is_empty()).map(|text| Crs::parse(&text))
}

fn from_parameters(mapping: &Attributes, x: &Variable) -> Option<Result<Crs>> {
    let name = mapping.text("grid_mapping_name")?;
    Some(
        proj_string(name, mapping, unit(x).map_or(1.0, |unit| unit.metres))
            .and_then(|text| Crs::parse(&text)),
    )
}

/// CF gives the false easting and northing in the coordinates' unit, which is `metres` long.
fn proj_string(name: &str, mapping: &Attributes, metres: f64) -> Result<String> {
    let Some((_, method)) = METHODS.iter().find(|(own, _)| *own == name) else {
        fail!(Crs, "the grid mapping `{name}` is not supported");
    };
    let mut terms: Vec<_> =
        PARAMETERS.iter().filter_map(|(own, key)| Some((*key, mapping.number(own)?))).collect();
    let parallels = if matches!(*method, "lcc" | "aea") { &["lat_1", "lat_2"][..] } else { &["lat_ts"] };
    terms.extend(parallels.iter().copied().zip(mapping.numbers("standard_parallel")));
    for (own, key) in [("false_easting", "x_0"), ("false_northing", "y_0")] {
        terms.extend(mapping.number(own).map(|distance| (key, distance * metres)));
    }
    let [radius, major, flattening, minor] =
        ["earth_radius", "semi_major_axis", "inverse_flattening", "semi_minor_axis"]
            .map(|own| mapping.number(own));
    terms.extend(match (radius, major, flattening, minor) {
        (Some(radius), ..) | (None, Some(radius), None, None) => vec![("R", radius)],
        (None, Some(major), Some(flattening), _) => vec![("a", major), ("rf", flattening)],
        (None, Some(major), None, Some(minor)) => vec![("a", major), ("b", minor)],
        (None, None, ..) => vec![("a", 6_378_137.0), ("rf", 298.257_223_563)],
    });
    let mut text = format!("+proj={method}");
    for (at, (key, value)) in terms.iter().enumerate() {
        if terms[..at].iter().all(|(earlier, _)| earlier != key) {
            let _ = write!(text, " +{key}={value}");
        }
    }
    Ok(text)
}
