//! Writes WKT1 as GDAL spells it, which is what LAS 1.4 asks for.

use std::fmt::Display;

use crate::definition::{CrsKind, Definition};
use crate::geodetic::Geodetic;
use crate::projection::{Method, Parameter, Projection};
use crate::{Heights, Unit, VerticalDatum, registry};

const WEB_MERCATOR: &str = "+proj=merc +a=6378137 +b=6378137 +lat_ts=0 +lon_0=0 +x_0=0 +y_0=0 +k=1 +units=m \
                            +nadgrids=@null +wktext +no_defs";

pub fn write(definition: &Definition, heights: &Heights) -> Option<String> {
    let plain_name = definition.written_name();
    let (name, id) = (quoted(&plain_name), authority(definition.epsg));
    let horizontal = match &definition.kind {
        CrsKind::Geographic(geodetic) => geographic(&plain_name, geodetic, definition.epsg),
        CrsKind::Geocentric(geodetic) => {
            return Some(format!("GEOCCS[{name},{},{}{id}]", earth(geodetic), unit(&Unit::metre())));
        }
        CrsKind::Projected(geodetic, projection, linear) => {
            let base = geographic(&geodetic.name, geodetic, geodetic.crs);
            let tail = match projection.method {
                Method::WebMercator if linear.metres != 1.0 => return None,
                Method::WebMercator => format!(",EXTENSION[\"PROJ4\",\"{WEB_MERCATOR}\"]"),
                Method::TransverseMercatorSouth => ",AXIS[\"Westing\",WEST],AXIS[\"Southing\",SOUTH]".into(),
                // WKT1 cannot say which way the axes point around a pole.
                Method::PolarByScale | Method::PolarByParallel => String::new(),
                Method::AzimuthalEqualArea | Method::AzimuthalEquidistant
                    if projection.get(Parameter::Latitude).abs() == 90.0 =>
                {
                    String::new()
                }
                _ if definition.epsg.is_some_and(registry::is_northing_first) => {
                    ",AXIS[\"Northing\",NORTH],AXIS[\"Easting\",EAST]".into()
                }
                _ => ",AXIS[\"Easting\",EAST],AXIS[\"Northing\",NORTH]".into(),
            };
            format!("PROJCS[{name},{base},{},{}{tail}{id}]", conversion(projection, linear)?, unit(linear))
        }
        CrsKind::Opaque { .. } => return None,
    };
    // A reader takes z to be in the horizontal unit, so that alone needs no vertical part.
    let implied = definition.kind.unit().unwrap_or_else(Unit::metre);
    let z_unit = heights.unit.as_ref().unwrap_or(&implied);
    if heights.datum.is_none() && z_unit.same_as(&implied) {
        return Some(horizontal);
    }
    let vertical_name = heights.datum.as_ref().map_or("unknown".into(), VerticalDatum::crs_name);
    let title = quoted(&format!("{plain_name} + {vertical_name}"));
    Some(format!(
        "COMPD_CS[{title},{horizontal},{}]",
        vertical(&vertical_name, heights.datum.as_ref(), z_unit)
    ))
}

fn geographic(name: &str, geodetic: &Geodetic, code: Option<u32>) -> String {
    let degree = "UNIT[\"degree\",0.0174532925199433,AUTHORITY[\"EPSG\",\"9122\"]]";
    format!("GEOGCS[{},{},{degree}{}]", quoted(name), earth(geodetic), authority(code))
}

/// The datum and the prime meridian.
fn earth(geodetic: &Geodetic) -> String {
    let name = match geodetic.datum {
        Some(6326) => "WGS_1984".into(),
        Some(6269) => "North_American_Datum_1983".into(),
        Some(6267) => "North_American_Datum_1927".into(),
        // The registry lacks the official name. PROJ looks it up by code when the name given has an underscore.
        Some(_) => format!("{}_datum", geodetic.name.replace(' ', "_")),
        None => geodetic.name.clone(),
    };
    let shape = geodetic.ellipsoid;
    let shift =
        geodetic.to_wgs84.map(|numbers| format!(",TOWGS84[{}]", numbers.map(|n| n.to_string()).join(",")));
    format!(
        "DATUM[{},SPHEROID[{},{},{}]{}{}],PRIMEM[\"{}\",{}]",
        quoted(&name),
        quoted(shape.name()),
        shape.semi_major,
        shape.inverse_flattening,
        shift.unwrap_or_default(),
        authority(geodetic.datum),
        if geodetic.meridian == 0.0 { "Greenwich" } else { "unnamed" },
        geodetic.meridian
    )
}

fn conversion(projection: &Projection, linear: &Unit) -> Option<String> {
    use Method::*;
    let spelling = projection.method.spelling()?;
    let has_centre = matches!(
        projection.method,
        Albers
            | AzimuthalEqualArea
            | AzimuthalEquidistant
            | HotineFromOrigin
            | HotineFromCentre
            | Krovak
            | Sinusoidal
    );
    let mut text = format!("PROJECTION[\"{}\"]", spelling.wkt_name());
    let web_scale = (projection.method == WebMercator).then_some((Parameter::Scale, 1.0));
    for (parameter, value) in projection.written(spelling, linear.metres).chain(web_scale) {
        let name = match parameter {
            Parameter::Latitude if has_centre => "latitude_of_center",
            Parameter::Latitude => "latitude_of_origin",
            Parameter::Longitude if has_centre => "longitude_of_center",
            Parameter::Longitude => "central_meridian",
            Parameter::Parallel1 if projection.method == Krovak => "pseudo_standard_parallel_1",
            Parameter::Parallel1 => "standard_parallel_1",
            Parameter::Parallel2 => "standard_parallel_2",
            Parameter::Scale => "scale_factor",
            Parameter::Easting => "false_easting",
            Parameter::Northing => "false_northing",
            Parameter::Azimuth => "azimuth",
            Parameter::Skew => "rectified_grid_angle",
        };
        // Fifteen digits hide the noise that converting to metres and back leaves.
        let rounded = format!("{value:.14e}").parse().unwrap_or(value);
        text += &format!(",PARAMETER[\"{name}\",{rounded}]");
    }
    Some(text)
}

fn vertical(name: &str, datum: Option<&VerticalDatum>, z_unit: &Unit) -> String {
    let datum_name = match datum {
        Some(datum) if datum.code == Some(5103) => "North American Vertical Datum 1988",
        Some(datum) => &datum.name,
        None => "unknown",
    };
    let axis = if datum.is_some_and(VerticalDatum::is_depth) { "\"Depth\",DOWN" } else { "\"Up\",UP" };
    format!(
        "VERT_CS[{},VERT_DATUM[{},2005{}],{},AXIS[{axis}]{}]",
        quoted(name),
        quoted(datum_name),
        authority(datum.and_then(VerticalDatum::vertical_code)),
        unit(z_unit),
        authority(datum.and_then(|datum| registry::vertical_code(datum, z_unit)))
    )
}

fn unit(unit: &Unit) -> String {
    format!("UNIT[{},{}{}]", quoted(&unit.name), unit.metres, authority(unit.code()))
}

fn authority(code: Option<impl Display>) -> String {
    code.map(|code| format!(",AUTHORITY[\"EPSG\",\"{code}\"]")).unwrap_or_default()
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "'"))
}
