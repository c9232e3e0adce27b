//! Writes PROJJSON, which is what GeoParquet asks for.

use serde_json::{Value, json};

use crate::definition::{CrsKind, Definition};
use crate::geodetic::Geodetic;
use crate::projection::{Method, Parameter, Projection};
use crate::{Unit, registry};

/// The horizontal part. None if its projection has no EPSG method here, or if only a TOWGS84 places its datum.
pub fn write_projjson(definition: &Definition) -> Option<Value> {
    definition.kind.geodetic().filter(|geodetic| geodetic.to_wgs84.is_none() || geodetic.datum.is_some())?;
    let name = definition.written_name();
    match &definition.kind {
        CrsKind::Geographic(geodetic) => Some(geographic(&name, geodetic, definition.epsg)),
        CrsKind::Projected(geodetic, projection, linear) => {
            let mut axes =
                [axis("Easting", "E", "east", unit(linear)), axis("Northing", "N", "north", unit(linear))];
            axes.rotate_left(definition.epsg.is_some_and(registry::is_northing_first).into());
            let crs = json!({
                "type": "ProjectedCRS",
                "name": name,
                "base_crs": geographic(&geodetic.name, geodetic, geodetic.crs),
                "conversion": conversion(projection, linear)?,
                "coordinate_system": { "subtype": "Cartesian", "axis": axes },
            });
            Some(identified(crs, definition.epsg))
        }
        _ => None,
    }
}

fn geographic(name: &str, geodetic: &Geodetic, code: Option<u32>) -> Value {
    let shape = geodetic.ellipsoid;
    let ellipsoid = match shape.inverse_flattening {
        0.0 => json!({ "name": shape.name(), "radius": shape.semi_major }),
        inverse => {
            json!({ "name": shape.name(), "semi_major_axis": shape.semi_major, "inverse_flattening": inverse })
        }
    };
    let meridian = if geodetic.meridian == 0.0 { "Greenwich" } else { "unnamed" };
    let datum = json!({
        "type": "GeodeticReferenceFrame",
        // The registry lacks the official name, and PROJ takes only this other one to agree with it.
        "name": if geodetic.datum.is_some() { "unknown" } else { &geodetic.name },
        "ellipsoid": ellipsoid,
        "prime_meridian": { "name": meridian, "longitude": geodetic.meridian },
    });
    let axes = [
        axis("Geodetic latitude", "Lat", "north", "degree".into()),
        axis("Geodetic longitude", "Lon", "east", "degree".into()),
    ];
    let crs = json!({
        "type": "GeographicCRS",
        "name": name,
        "datum": identified(datum, geodetic.datum),
        "coordinate_system": { "subtype": "ellipsoidal", "axis": axes },
    });
    identified(crs, code)
}

fn conversion(projection: &Projection, linear: &Unit) -> Option<Value> {
    use Method::*;
    let method = projection.method;
    let (code, name) = match method {
        TransverseMercator => (9807, "Transverse Mercator"),
        LambertOneParallel => (9801, "Lambert Conic Conformal (1SP)"),
        LambertTwoParallels => (9802, "Lambert Conic Conformal (2SP)"),
        Albers => (9822, "Albers Equal Area"),
        MercatorByScale => (9804, "Mercator (variant A)"),
        MercatorByParallel => (9805, "Mercator (variant B)"),
        WebMercator => (1024, "Popular Visualisation Pseudo Mercator"),
        PolarByScale => (9810, "Polar Stereographic (variant A)"),
        PolarByParallel => (9829, "Polar Stereographic (variant B)"),
        ObliqueStereographic => (9809, "Oblique Stereographic"),
        HotineFromOrigin => (9812, "Hotine Oblique Mercator (variant A)"),
        HotineFromCentre => (9815, "Hotine Oblique Mercator (variant B)"),
        Cassini => (9806, "Cassini-Soldner"),
        AzimuthalEqualArea => (9820, "Lambert Azimuthal Equal Area"),
        Polyconic => (9818, "American Polyconic"),
        _ => return None,
    };
    let parameter = |(parameter, value): (Parameter, f64)| {
        let (code, name) = parameter_name(parameter, method);
        let unit = match parameter {
            Parameter::Easting | Parameter::Northing => unit(linear),
            Parameter::Scale => "unity".into(),
            _ => "degree".into(),
        };
        identified(json!({ "name": name, "value": value, "unit": unit }), Some(code))
    };
    let equator = matches!(method, MercatorByScale | WebMercator).then_some((Parameter::Latitude, 0.0));
    let values = equator.into_iter().chain(projection.written(method.spelling()?, linear.metres));
    let (method, parameters) =
        (identified(json!({ "name": name }), Some(code)), Value::from_iter(values.map(parameter)));
    Some(json!({ "name": "unnamed", "method": method, "parameters": parameters }))
}

/// EPSG's code and name for a parameter of a method.
fn parameter_name(parameter: Parameter, method: Method) -> (u32, &'static str) {
    use Method::*;
    use Parameter::*;
    match (parameter, method) {
        (Latitude, LambertTwoParallels | Albers) => (8821, "Latitude of false origin"),
        (Longitude, LambertTwoParallels | Albers) => (8822, "Longitude of false origin"),
        (Easting, LambertTwoParallels | Albers) => (8826, "Easting at false origin"),
        (Northing, LambertTwoParallels | Albers) => (8827, "Northing at false origin"),
        (Latitude, PolarByParallel) => (8832, "Latitude of standard parallel"),
        (Longitude, PolarByParallel) => (8833, "Longitude of origin"),
        (Latitude, HotineFromOrigin | HotineFromCentre) => (8811, "Latitude of projection centre"),
        (Longitude, HotineFromOrigin | HotineFromCentre) => (8812, "Longitude of projection centre"),
        (Scale, HotineFromOrigin | HotineFromCentre) => (8815, "Scale factor at projection centre"),
        (Easting, HotineFromCentre) => (8816, "Easting at projection centre"),
        (Northing, HotineFromCentre) => (8817, "Northing at projection centre"),
        (Latitude, _) => (8801, "Latitude of natural origin"),
        (Longitude, _) => (8802, "Longitude of natural origin"),
        (Scale, _) => (8805, "Scale factor at natural origin"),
        (Easting, _) => (8806, "False easting"),
        (Northing, _) => (8807, "False northing"),
        (Parallel1, _) => (8823, "Latitude of 1st standard parallel"),
        (Parallel2, _) => (8824, "Latitude of 2nd standard parallel"),
        (Azimuth, _) => (8813, "Azimuth at projection centre"),
        (Skew, _) => (8814, "Angle from Rectified to Skew Grid"),
    }
}

fn axis(name: &str, abbreviation: &str, direction: &str, unit: Value) -> Value {
    json!({ "name": name, "abbreviation": abbreviation, "direction": direction, "unit": unit })
}

fn unit(unit: &Unit) -> Value {
    json!({ "type": "LinearUnit", "name": unit.name, "conversion_factor": unit.metres })
}

fn identified(mut object: Value, code: Option<u32>) -> Value {
    code.into_iter().for_each(|code| object["id"] = json!({ "authority": "EPSG", "code": code }));
    object
}
