//! Reads a CRS and units from GeoTIFF keys.

use swathe_core::{ErrorCode, Result, fail};

use super::*;
use crate::definition::{CrsKind, Definition, ParsedCrs};
use crate::geodetic::{Ellipsoid, Geodetic, WGS84_DATUM, shift_parameters};
use crate::projection::{GivenParameters, METHOD_NAMES, PARAMETERS, Parameter, Projection};
use crate::{Heights, Unit, VerticalDatum, registry, wkt};

pub fn read(keys: &GeoKeys) -> ParsedCrs {
    let mut warnings = Vec::new();
    let unit = match keys.short(LINEAR_UNIT).filter(|&code| code != USER_DEFINED) {
        Some(code) => unit_of_code(code, "x and y", &mut warnings),
        None => None,
    };
    let unit = unit.or_else(|| Unit::from_metres(keys.number(LINEAR_UNIT_SIZE)?).ok());
    let model = keys.short(MODEL_TYPE);
    let mentions = |wanted: &[u16]| wanted.iter().any(|&key| keys.short(key).is_some());
    let mut horizontal = if let Some(code) = keys.code(PROJECTED_CRS) {
        Some(projected_by_code(keys, code, unit.as_ref(), &mut warnings))
    } else if let Some(embedded) = embedded_wkt(keys) {
        embedded.horizontal
    } else if matches!(model, Some(MODEL_GEOGRAPHIC | MODEL_GEOCENTRIC)) {
        Some(unprojected(keys, model == Some(MODEL_GEOCENTRIC)))
    } else if model.is_some() || mentions(&[PROJECTED_CRS, CONVERSION, METHOD]) {
        Some(projected_by_parameters(keys, unit.as_ref()))
    } else {
        mentions(&[GEODETIC_CRS, DATUM]).then(|| unprojected(keys, false))
    };
    if let Some(Ok(definition)) = &mut horizontal
        && let Some(geodetic) = definition.kind.geodetic_mut()
        && let Some(numbers) = keys.numbers(TO_WGS84).filter(|numbers| is_kept(numbers, geodetic))
    {
        match shift_parameters(numbers) {
            Ok(shift) => geodetic.to_wgs84 = Some(shift),
            Err(error) => warnings.push(format!("the datum shift in the GeoTIFF keys is ignored: {error}")),
        }
    }
    let heights = heights(keys, &mut warnings);
    ParsedCrs { horizontal, unit, heights, warnings }
}

/// The WKT that ESRI and GDAL put in a citation when the keys cannot express the CRS.
fn embedded_wkt(keys: &GeoKeys) -> Option<ParsedCrs> {
    let mut citations = [PROJECTED_CITATION, CITATION].into_iter().filter_map(|key| keys.text(key));
    citations.find_map(|citation| Some(wkt::read(citation.strip_prefix("ESRI PE String = ")?)))
}

fn unit_of_code(code: u16, axes: &str, warnings: &mut Vec<String>) -> Option<Unit> {
    let unit = Unit::from_code(code);
    if unit.is_none() {
        warnings.push(format!(
            "the GeoTIFF keys give {code} as the unit of {axes}, which is no known unit of length"
        ));
    }
    unit
}

fn projected_by_code(
    keys: &GeoKeys,
    code: u32,
    unit: Option<&Unit>,
    warnings: &mut Vec<String>,
) -> Result<Definition> {
    let Some((known, _)) = registry::crs(code) else {
        return Ok(Definition::opaque(code, false, unit.cloned()));
    };
    let CrsKind::Projected(geodetic, projection, known_unit) = &known.kind else { return Ok(known) };
    let unit = unit.unwrap_or(known_unit);
    if keys.short(METHOD).is_some() && self::projection(keys, unit).is_ok_and(|own| !own.same_as(projection))
    {
        warnings
            .push(format!("the GeoTIFF keys give EPSG:{code} and also other parameters; the code is used"));
    }
    if unit.same_as(known_unit) {
        return Ok(known);
    }
    // A code with a different unit is the customary way to declare a State Plane zone in feet.
    let kind = CrsKind::Projected(geodetic.clone(), projection.clone(), unit.clone());
    Ok(Definition::without_code(&format!("{} in {unit}", known.name), kind))
}

fn projected_by_parameters(keys: &GeoKeys, unit: Option<&Unit>) -> Result<Definition> {
    if keys.short(METHOD).is_none() && keys.code(CONVERSION).is_none() {
        fail!(Crs, "it has neither an EPSG code nor a projection");
    }
    let Some(unit) = unit else { fail!(Crs, "its projection has no unit") };
    let by_code = keys.code(CONVERSION).and_then(|code| match code as u16 {
        code @ 16001..=16060 => Some(Projection::utm(code - 16000, false)),
        code @ 16101..=16160 => Some(Projection::utm(code - 16100, true)),
        code => state_plane::projection(code),
    });
    let projection = by_code.map_or_else(|| projection(keys, unit), Ok)?;
    let name = title(keys);
    Ok(Definition::identified(&name, CrsKind::Projected(geodetic(keys)?, projection, unit.clone())))
}

fn title(keys: &GeoKeys) -> String {
    keys.text(PROJECTED_CITATION).or_else(|| keys.text(CITATION)).unwrap_or_default()
}

fn projection(keys: &GeoKeys, unit: &Unit) -> Result<Projection> {
    let Some(code) = keys.short(METHOD) else {
        fail!(Crs, "the projection with code {} is not supported", keys.short(CONVERSION).unwrap_or(0));
    };
    let Some(spelling) = METHOD_NAMES.iter().find(|spelling| spelling.geotiff == code) else {
        fail!(Crs, "projection method {code} is not supported");
    };
    require_degrees(keys)?;
    let mut given = GivenParameters::default();
    for (parameter, places) in PARAMETERS.into_iter().zip(PARAMETER_KEYS) {
        let factor =
            if matches!(parameter, Parameter::Easting | Parameter::Northing) { unit.metres } else { 1.0 };
        for value in places.iter().filter_map(|&key| keys.number(key)) {
            given.set(parameter, value * factor)?;
        }
    }
    Projection::new(spelling.method.under_title(&title(keys)), given)
}

fn require_degrees(keys: &GeoKeys) -> Result<()> {
    match keys.short(ANGULAR_UNIT) {
        None | Some(DEGREE | 9122) => Ok(()),
        Some(code) => fail!(Crs, "its angles are in unit {code}, not in degrees"),
    }
}

fn unprojected(keys: &GeoKeys, geocentric: bool) -> Result<Definition> {
    if let Some(code) = keys.code(GEODETIC_CRS) {
        let Some((known, _)) = registry::crs(code) else {
            return Ok(Definition::opaque(code, !geocentric, None));
        };
        match known.kind {
            CrsKind::Geographic(_) if geocentric => {}
            CrsKind::Geographic(_) => return require_degrees(keys).map(|()| known),
            _ => return Ok(known),
        }
    }
    let geodetic = geodetic(keys)?;
    require_degrees(keys)?;
    if geodetic.meridian != 0.0 {
        fail!(Crs, "its longitudes are not counted from Greenwich");
    }
    let name = geodetic.name.clone();
    Ok(Definition::identified(
        &name,
        if geocentric { CrsKind::Geocentric(geodetic) } else { CrsKind::Geographic(geodetic) },
    ))
}

fn geodetic(keys: &GeoKeys) -> Result<Geodetic> {
    let by_code = keys.code(GEODETIC_CRS).and_then(registry::geographic);
    if let Some(known) = by_code.or_else(|| keys.code(DATUM).and_then(registry::datum)) {
        return Ok(known);
    }
    let ellipsoid =
        match (keys.number(SEMI_MAJOR_AXIS), keys.number(INVERSE_FLATTENING), keys.number(SEMI_MINOR_AXIS)) {
            (Some(major), Some(inverse_flattening), _) => Ellipsoid::new(major, inverse_flattening)?,
            (Some(major), None, Some(minor)) => Ellipsoid::from_axes(major, minor)?,
            _ => (keys.short(ELLIPSOID).and_then(Ellipsoid::from_code))
                .ok_or_else(|| ErrorCode::Crs.error("it has no known datum or ellipsoid"))?,
        };
    let name = keys.text(GEODETIC_CITATION).unwrap_or_default();
    let named = Geodetic::named(name.trim_end_matches(WITH_OWN_SHIFT))
        .filter(|known| known.ellipsoid.matches(ellipsoid));
    let mut geodetic = named.unwrap_or_else(|| Geodetic::unidentified(&name, ellipsoid));
    geodetic.to_wgs84 = keys.numbers(TO_WGS84).map(shift_parameters).transpose()?;
    match (keys.number(PRIME_MERIDIAN_LONGITUDE), keys.code(PRIME_MERIDIAN)) {
        (Some(degrees), _) if degrees.abs() <= 180.0 => geodetic.meridian = degrees,
        (None, None | Some(8901)) => {}
        _ => fail!(Crs, "its prime meridian is not supported"),
    }
    Ok(geodetic)
}

fn heights(keys: &GeoKeys, warnings: &mut Vec<String>) -> Heights {
    let code = keys.code(VERTICAL_CRS);
    let three_dimensional = || registry::crs(code.or(keys.code(GEODETIC_CRS)).filter(|&code| code != 4326)?);
    let by_code =
        code.and_then(registry::vertical).or_else(|| Some(three_dimensional()?.1)).unwrap_or_default();
    let by_citation = || {
        // A citation is free text, so an unknown name counts only if the vertical CRS is user-defined.
        let is_definition = keys.short(VERTICAL_CRS) == Some(USER_DEFINED);
        VerticalDatum::from_name(&keys.text(VERTICAL_CITATION)?)
            .filter(|datum| datum.code.is_some() || is_definition)
    };
    let datum = match code {
        // GeoTIFF 1.0 had codes of its own for ellipsoids, and took datum codes for CRS codes.
        Some(5030) => Some(VerticalDatum::ellipsoid_of("WGS 84", Some(WGS84_DATUM))),
        Some(code @ 5001..=5033) => {
            let name = Ellipsoid::from_code(code as u16 + 2000).map_or("unnamed", Ellipsoid::name);
            Some(VerticalDatum::ellipsoid_of(name, None))
        }
        Some(code @ 5101..=5106) => VerticalDatum::from_code(code),
        _ => by_code.datum,
    };
    let by_datum_key = || {
        let datum = VerticalDatum::from_code(keys.code(VERTICAL_DATUM)?)?;
        // Only the citation can say that these are depths.
        Some(by_citation().filter(|cited| cited.code == datum.code).unwrap_or(datum))
    };
    let unlisted = || code.map(|code| VerticalDatum::labelled(&format!("EPSG:{code}"), None));
    let datum = datum.or_else(by_datum_key).or_else(by_citation).or_else(unlisted);
    let unit = keys.short(VERTICAL_UNIT).and_then(|code| unit_of_code(code, "z", warnings));
    Heights { unit: unit.or(by_code.unit), datum }
}
