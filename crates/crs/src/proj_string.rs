//! PROJ strings such as `+proj=utm +zone=10 +datum=NAD83`.

use swathe_core::{ErrorCode, Result, fail};

use crate::definition::{CrsKind, Definition};
use crate::geodetic::{Ellipsoid, Geodetic, PARIS, shift_parameters};
use crate::projection::{GivenParameters, Method, Parameter, Projection};
use crate::{Heights, Unit, registry};

/// The terms not yet understood. Any that remain at the end would have changed the meaning.
struct Terms<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Terms<'a> {
    fn take(&mut self, key: &str) -> Option<&'a str> {
        let at = self.0.iter().position(|term| term.0 == key)?;
        Some(self.0.remove(at).1)
    }

    fn number(&mut self, key: &str) -> Result<Option<f64>> {
        self.take(key).map(|value| value.parse().map_err(|_| unsupported(key, value))).transpose()
    }

    fn unit(&mut self, name_key: &str, length_key: &str) -> Result<Option<Unit>> {
        let named = self.take(name_key).map(Unit::parse).transpose()?;
        Ok(self.number(length_key)?.map(Unit::from_metres).transpose()?.or(named))
    }
}

fn unsupported(key: &str, value: &str) -> swathe_core::Error {
    let equals = if value.is_empty() { "" } else { "=" };
    ErrorCode::Crs.error(format!("`+{key}{equals}{value}` in the PROJ string is not supported"))
}

pub fn read(text: &str) -> Result<(Definition, Heights)> {
    let words = text.split_whitespace().map(|word| word.trim_start_matches('+'));
    let mut terms = Terms(words.map(|word| word.split_once('=').unwrap_or((word, ""))).collect());
    terms.0.retain(|term| {
        !matches!(term, ("no_defs" | "wktext", _) | ("type", "crs") | ("axis", "enu" | "neu"))
    });

    let name = terms.take("proj").unwrap_or_default();
    let geodetic = geodetic(&mut terms)?;
    let unit = terms.unit("units", "to_meter")?.unwrap_or_else(Unit::metre);
    let heights = Heights { unit: terms.unit("vunits", "vto_meter")?, datum: None };
    let kind = match name {
        "longlat" | "latlong" | "lonlat" | "latlon" if geodetic.meridian == 0.0 => {
            CrsKind::Geographic(geodetic)
        }
        "geocent" if unit.metres == 1.0 => CrsKind::Geocentric(geodetic),
        // The customary spelling of Web Mercator: a sphere that is to be taken for WGS 84.
        "merc"
            if geodetic.ellipsoid == Ellipsoid::new(Ellipsoid::WGS84.semi_major, 0.0)?
                && terms.0.contains(&("nadgrids", "@null")) =>
        {
            terms.take("nadgrids");
            CrsKind::Projected(Geodetic::wgs84(), projection("webmerc", &mut terms)?, unit)
        }
        // MODIS's grid is on a sphere whose longitudes and latitudes are those of WGS 84, with or without this term.
        "sinu" if terms.0.contains(&("nadgrids", "@null")) => {
            terms.take("nadgrids");
            CrsKind::Projected(geodetic, projection(name, &mut terms)?, unit)
        }
        _ => CrsKind::Projected(geodetic, projection(name, &mut terms)?, unit),
    };
    if let Some((key, value)) = terms.0.first() {
        return Err(unsupported(key, value));
    }
    Ok((Definition::identified(text, kind), heights))
}

fn geodetic(terms: &mut Terms) -> Result<Geodetic> {
    let named = terms
        .take("ellps")
        .map(|name| Ellipsoid::from_proj_name(name).ok_or_else(|| unsupported("ellps", name)));
    let ellipsoid = match (terms.number("R")?, terms.number("a")?) {
        (Some(radius), _) => Some(Ellipsoid::new(radius, 0.0)?),
        (None, Some(major)) => Some(match (terms.number("b")?, terms.number("rf")?) {
            (Some(minor), _) => Ellipsoid::from_axes(major, minor)?,
            (None, None) if named.is_some() => return Err(unsupported("a", "with +ellps")),
            (None, inverse_flattening) => Ellipsoid::new(major, inverse_flattening.unwrap_or(0.0))?,
        }),
        (None, None) => named.transpose()?,
    };
    let mut geodetic = match (terms.take("datum"), ellipsoid) {
        (Some(name), _) => {
            let codes =
                [("WGS84", 4326), ("NAD83", 4269), ("NAD27", 4267), ("OSGB36", 4277), ("GGRS87", 4121)];
            let known = codes.iter().find(|known| known.0.eq_ignore_ascii_case(name));
            let datum = known
                .and_then(|known| registry::geographic(known.1))
                .ok_or_else(|| unsupported("datum", name))?;
            if ellipsoid.is_some_and(|ellipsoid| !ellipsoid.matches(datum.ellipsoid)) {
                fail!(Crs, "the PROJ string's ellipsoid is not that of +datum={name}");
            }
            datum
        }
        (None, Some(ellipsoid)) => Geodetic::unidentified("unknown", ellipsoid),
        (None, None) => Geodetic::wgs84(),
    };
    if let Some(list) = terms.take("towgs84") {
        let numbers: Vec<f64> = list.split(',').map(|number| number.parse().unwrap_or(f64::NAN)).collect();
        geodetic.to_wgs84 = Some(shift_parameters(&numbers)?);
    }
    geodetic.meridian = match terms.take("pm") {
        None | Some("greenwich") => 0.0,
        Some("paris") => PARIS,
        Some(value) => value
            .parse()
            .ok()
            .filter(|degrees: &f64| degrees.abs() <= 180.0)
            .ok_or_else(|| unsupported("pm", value))?,
    };
    Ok(geodetic)
}

fn projection(name: &str, terms: &mut Terms) -> Result<Projection> {
    use Parameter::*;
    if name == "utm" {
        let Some(zone @ 1..=60) = terms.take("zone").and_then(|zone| zone.parse().ok()) else {
            fail!(Crs, "+proj=utm needs a +zone from 1 to 60");
        };
        return Ok(Projection::utm(zone, terms.take("south").is_some()));
    }
    let mut given = GivenParameters::default();
    given.set(Longitude, 0.0)?;
    let keys = [
        ("lat_0", Latitude),
        (if name == "omerc" { "lonc" } else { "lon_0" }, Longitude),
        (if matches!(name, "lcc" | "aea") { "lat_1" } else { "lat_ts" }, Parallel1),
        ("lat_2", Parallel2),
        ("k", Scale),
        ("k_0", Scale),
        ("x_0", Easting),
        ("y_0", Northing),
        ("alpha", Azimuth),
        ("gamma", Skew),
    ];
    for (key, parameter) in keys {
        if let Some(value) = terms.number(key)? {
            given.set(parameter, value)?;
        }
    }
    let method = match name {
        "tmerc" | "etmerc" if terms.0.contains(&("axis", "wsu")) => {
            terms.take("axis");
            // PROJ turns the axes round after it has added the false origin, and EPSG before.
            if [Easting, Northing].iter().any(|&parameter| given.get(parameter).unwrap_or(0.0) != 0.0) {
                return Err(unsupported("axis", "wsu with +x_0 or +y_0"));
            }
            Method::TransverseMercatorSouth
        }
        "tmerc" | "etmerc" => Method::TransverseMercator,
        "lcc" => {
            // With one parallel, PROJ puts the origin on it by default.
            if let (None, Some(parallel), None) =
                (given.get(Latitude), given.get(Parallel1), given.get(Parallel2))
            {
                given.set(Latitude, parallel)?;
            }
            Method::LambertTwoParallels
        }
        "aea" => Method::Albers,
        "merc" => Method::MercatorByScale,
        "webmerc" => Method::WebMercator,
        "stere" if given.get(Latitude).is_some_and(|latitude| latitude.abs() == 90.0) => Method::PolarByScale,
        "sterea" => Method::ObliqueStereographic,
        "omerc" if terms.take("no_uoff").or(terms.take("no_off")).is_some() => Method::HotineFromOrigin,
        "omerc" => Method::HotineFromCentre,
        "somerc" => {
            given.set(Azimuth, 90.0)?;
            Method::HotineFromCentre
        }
        "cass" => Method::Cassini,
        "laea" => Method::AzimuthalEqualArea,
        "aeqd" => Method::AzimuthalEquidistant,
        "poly" => Method::Polyconic,
        "sinu" => Method::Sinusoidal,
        "moll" => Method::Mollweide,
        "cea" => {
            given.set(Parallel1, 0.0)?;
            Method::CylindricalEqualArea
        }
        _ => return Err(unsupported("proj", name)),
    };
    Projection::new(method, given)
}
