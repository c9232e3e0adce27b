//! Reads a projected, geographic or geocentric element of WKT.

use swathe_core::{Result, fail};

use super::tree::WktNode;
use crate::definition::{CrsKind, Definition, ParsedCrs};
use crate::geodetic::{Ellipsoid, Geodetic, PARIS, shift_parameters};
use crate::names::simplified;
use crate::projection::{GivenParameters, Method, Parameter, Projection};
use crate::{Heights, Unit, VerticalDatum, registry};

const PROJECTED: &[&str] = &["PROJCS", "PROJCRS", "PROJECTEDCRS"];
const GEODETIC: &[&str] = &["GEOGCS", "GEOCCS", "GEOGCRS", "GEOGRAPHICCRS", "GEODCRS", "GEODETICCRS"];
const BASE: &[&str] = &["GEOGCS", "BASEGEOGCRS", "BASEGEODCRS"];

pub fn read(node: &WktNode, binding: Option<&WktNode>, reading: &mut ParsedCrs) {
    let is_cartesian =
        node.child(&["CS"]).is_some_and(|system| system.name().eq_ignore_ascii_case("cartesian"));
    let geographic = node.is(GEODETIC) && !node.is(&["GEOCCS"]) && !is_cartesian;
    if !geographic {
        reading.unit = node.length_unit(0).and_then(Result::ok);
    }
    let definition = match (kind(node, geographic, binding), node.epsg()) {
        (Ok(kind), Some(code)) => Ok(Definition::stated(node.name(), kind, code, &mut reading.warnings)),
        (Ok(kind), None) => Ok(Definition::identified(node.name(), kind)),
        (Err(error), Some(code)) if node.is(PROJECTED) || node.is(GEODETIC) => {
            by_code_alone(node, code, geographic, reading.unit.clone()).ok_or(error)
        }
        (Err(error), _) => Err(error),
    };
    if let Some(geodetic) = definition.as_ref().ok().and_then(|definition| definition.kind.geodetic())
        && node.axis_directions().nth(2).is_some_and(|direction| direction == "up")
    {
        let datum = VerticalDatum::ellipsoid_of(&geodetic.name, geodetic.datum);
        reading.heights = Heights { unit: node.length_unit(2).and_then(Result::ok), datum: Some(datum) };
    }
    reading.horizontal = Some(definition);
}

/// The CRS for an element whose code is given but whose definition cannot be read. If the code's projection is a
/// readable one, the text must contradict the code, unless the text gives no projection at all.
fn by_code_alone(node: &WktNode, code: u32, geographic: bool, unit: Option<Unit>) -> Option<Definition> {
    let Some((known, _)) = registry::crs(code) else {
        return Some(Definition { name: node.name().into(), ..Definition::opaque(code, geographic, unit) });
    };
    let CrsKind::Projected(_, projection, known_unit) = &known.kind else {
        let is_bare =
            node.child(&["DATUM", "ENSEMBLE"]).is_none() && known.kind.is_geographic() == geographic;
        return (is_bare || matches!(known.kind, CrsKind::Opaque { .. })).then_some(known);
    };
    let is_bare = node.child(&["PROJECTION", "CONVERSION"]).is_none();
    let same_unit = unit.map_or(node.unit(0).is_none(), |unit| unit.same_as(known_unit));
    (node.is(PROJECTED) && same_unit && (is_bare || projection.method.spelling().is_none())).then_some(known)
}

fn kind(node: &WktNode, geographic: bool, binding: Option<&WktNode>) -> Result<CrsKind> {
    if !node.is(PROJECTED) && !node.is(GEODETIC) {
        fail!(
            Crs,
            "{} `{}` is not a CRS that is tied to the earth in a supported way",
            node.keyword,
            node.name()
        );
    }
    let is_mirrored = node.axis_directions().any(|direction| direction == "west" || direction == "south");
    if geographic {
        let geodetic = geodetic(node, binding)?;
        if is_mirrored || geodetic.meridian != 0.0 || node.degrees_per_unit().unwrap_or(1.0) != 1.0 {
            fail!(Crs, "longitude and latitude must be in degrees east of Greenwich and north");
        }
        return Ok(CrsKind::Geographic(geodetic));
    }
    let Some(unit) = node.length_unit(0).transpose()? else { fail!(Crs, "`{}` has no unit", node.name()) };
    if node.is(GEODETIC) {
        if unit.metres != 1.0 {
            fail!(Crs, "geocentric coordinates must be in metres");
        }
        return Ok(CrsKind::Geocentric(geodetic(node, binding)?));
    }
    let Some(base) = node.child(BASE) else { fail!(Crs, "`{}` has no geographic CRS", node.name()) };
    let projection = projection(node, &unit, base.degrees_per_unit().unwrap_or(1.0))?;
    // Around a pole both axes point south, or both north, along different meridians.
    let directions: Vec<String> = node.axis_directions().take(2).collect();
    let is_polar =
        projection.get(Parameter::Latitude).abs() == 90.0 || projection.method == Method::PolarByParallel;
    // Krovak's own axes point south and west, and WKT1 leaves them unstated.
    let is_mirrored = is_mirrored || (projection.method == Method::Krovak && directions.is_empty());
    if projection.method == Method::TransverseMercatorSouth {
        if directions.iter().any(|direction| direction == "east") && node.child(&["CS"]).is_some() {
            fail!(Crs, "the axes of a south-orientated projection must point west and south");
        }
    } else if is_mirrored && !(is_polar && directions.first() == directions.last()) {
        fail!(Crs, "axes that point west or south are not supported");
    }
    Ok(CrsKind::Projected(geodetic(base, binding)?, projection, unit))
}

fn projection(crs: &WktNode, unit: &Unit, degrees_per_unit: f64) -> Result<Projection> {
    let conversion = crs.child(&["CONVERSION"]).unwrap_or(crs);
    let Some(method_node) = conversion.child(&["PROJECTION", "METHOD"]) else {
        fail!(Crs, "`{}` names no projection", crs.name());
    };
    let mut given = GivenParameters::default();
    for node in conversion.all(&["PARAMETER"]) {
        let Some(value) = node.number(1) else { fail!(Crs, "the parameter `{}` has no value", node.name()) };
        let Some(parameter) = Parameter::named(node.name()) else {
            if value == 0.0 {
                continue;
            }
            fail!(Crs, "the parameter `{}` of `{}` is not supported", node.name(), method_node.name());
        };
        let factor = match parameter {
            Parameter::Easting | Parameter::Northing => {
                node.length_unit(0).transpose()?.as_ref().unwrap_or(unit).metres
            }
            Parameter::Scale => node.unit(0).and_then(|unit| unit.number(1)).unwrap_or(1.0),
            _ => node.degrees_per_unit().unwrap_or(degrees_per_unit),
        };
        given.set(parameter, value * factor)?;
    }

    let extension = crs.child(&["EXTENSION"]).and_then(|node| node.values.get(1)).map_or("", String::as_str);
    let says_web = extension.contains("+b=6378137") && extension.contains("@null");
    let is_polar = given.get(Parameter::Latitude).is_some_and(|latitude| latitude.abs() == 90.0);
    let method = match Method::named(method_node.name()) {
        Ok(Method::MercatorByScale) if says_web => Method::WebMercator,
        Ok(_) if extension.contains("+wktext") => {
            fail!(Crs, "the WKT defers to the PROJ string `{extension}`")
        }
        Err(_) if is_polar && method_node.name() == "Stereographic" => Method::PolarByScale,
        named => named?.under_title(crs.name()),
    };
    if method_node.name() == "Behrmann" {
        given.set(Parameter::Parallel1, 30.0)?;
    }
    Projection::new(method, given)
}

fn geodetic(crs: &WktNode, binding: Option<&WktNode>) -> Result<Geodetic> {
    let Some(datum) = crs.child(&["DATUM", "GEODETICDATUM", "TRF", "ENSEMBLE"]) else {
        fail!(Crs, "`{}` has no datum", crs.name());
    };
    let Some(shape) = datum.child(&["SPHEROID", "ELLIPSOID"]) else {
        fail!(Crs, "`{}` has no ellipsoid", crs.name())
    };
    let metres = shape.unit(0).and_then(|unit| unit.number(1)).unwrap_or(1.0);
    let ellipsoid =
        Ellipsoid::new(shape.number(1).unwrap_or(f64::NAN) * metres, shape.number(2).unwrap_or(f64::NAN))?;

    let known = (datum.epsg().and_then(registry::datum))
        .or_else(|| Geodetic::named(datum.name()))
        .or_else(|| crs.epsg().and_then(registry::geographic))
        .or_else(|| Geodetic::named(crs.name()))
        .filter(|known| known.ellipsoid.matches(ellipsoid));
    let mut geodetic = known.unwrap_or_else(|| Geodetic::unidentified(datum.name(), ellipsoid));
    if let Some(base) = crs.epsg().and_then(registry::geographic).filter(|base| base.datum == geodetic.datum)
    {
        geodetic = base;
    }
    if let Some(node) = crs.child(&["PRIMEM", "PRIMEMERIDIAN"]) {
        // WKT1 writers differ on whether Paris is given in degrees or grads.
        let degrees = node.number(1).unwrap_or(f64::NAN) * node.degrees_per_unit().unwrap_or(1.0);
        geodetic.meridian = if node.name().eq_ignore_ascii_case("Paris") { PARIS } else { degrees };
        if !(-180.0..=180.0).contains(&geodetic.meridian) {
            fail!(Crs, "the prime meridian `{}` has no valid longitude", node.name());
        }
    }
    geodetic.to_wgs84 = match datum.child(&["TOWGS84"]) {
        Some(node) => {
            let numbers: Vec<f64> =
                (0..node.values.len()).map(|at| node.number(at).unwrap_or(f64::NAN)).collect();
            Some(shift_parameters(&numbers)?)
        }
        None => binding.map(bound_shift).transpose()?.flatten(),
    };
    Ok(geodetic)
}

/// The shift in a `BOUNDCRS`, unless it needs a grid.
fn bound_shift(transformation: &WktNode) -> Result<Option<[f64; 7]>> {
    let method = transformation.child(&["METHOD"]).map(|node| simplified(node.name())).unwrap_or_default();
    let is_frame_rotation = method.starts_with("coordinateframe");
    if !is_frame_rotation
        && !method.starts_with("positionvector")
        && !method.starts_with("geocentrictranslation")
    {
        return Ok(None);
    }
    let mut numbers = [0.0; 7];
    let names =
        ["xaxistranslation", "yaxistranslation", "zaxistranslation", "xaxisrotation", "yaxisrotation"];
    let names = names.into_iter().chain(["zaxisrotation", "scaledifference"]);
    for (index, name) in names.enumerate() {
        let Some(node) = transformation.all(&["PARAMETER"]).find(|node| simplified(node.name()) == name)
        else {
            continue;
        };
        let value = node.number(1).unwrap_or(f64::NAN);
        // Without a unit, WKT2 means metres, arc-seconds and a scale ratio.
        let factor = node.unit(0).and_then(|unit| unit.number(1));
        numbers[index] = match index {
            0..3 => value * factor.unwrap_or(1.0),
            3..6 => {
                let seconds = factor.map_or(value, |radians| (value * radians).to_degrees() * 3600.0);
                if is_frame_rotation { -seconds } else { seconds }
            }
            _ => factor.map_or(value - 1.0, |factor| value * factor) * 1e6,
        };
    }
    shift_parameters(&numbers).map(Some)
}
