//! The EPSG registry in `proj-core`, and conversions between its types and ours.
//!
//! The first look-up in a process unpacks the whole registry.

use proj_core::{AxisOrder, CrsDef, ProjectionMethod as Theirs, VerticalCrsDef};

use crate::definition::{CrsKind, Definition};
use crate::geodetic::{Ellipsoid, Geodetic};
use crate::projection::{GivenParameters, Method, PARAMETERS, Projection};
use crate::{Heights, Unit, VerticalDatum};

/// `proj-core` cannot list its entries, so searches try each code of the ranges that EPSG has used.
pub fn codes(projected: bool) -> impl Iterator<Item = u32> {
    let [early, late] =
        if projected { [2000..=11_200, 20_000..=32_766] } else { [3800..=11_200, 20_000..=20_100] };
    early.chain(late)
}

/// The CRS with this code, and its heights if it is compound or three-dimensional.
pub fn crs(code: u32) -> Option<(Definition, Heights)> {
    if let Some(definition) = supplement(code) {
        return Some((definition, Heights::default()));
    }
    let entry = proj_core::lookup_epsg(code)?;
    let definition = definition(&entry.horizontal_crs()?)?;
    let heights = entry.vertical_crs().map(|vertical| match vertical.vertical_datum_epsg() {
        Some(_) => heights(vertical),
        None => Heights {
            unit: Some(Unit::metre()),
            datum: Some(VerticalDatum::ellipsoid_of(&definition.name, Some(entry.datum().epsg()))),
        },
    });
    Some((definition, heights.unwrap_or_default()))
}

/// The entries that `proj-core` lacks: southern Africa's Lo grids and the global EASE-Grid.
fn supplement(code: u32) -> Option<Definition> {
    const GERMAN_LEGAL_METRE: f64 = 1.000_013_596_5;
    let lo = |base, title: &str, longitude: u32, latitude, metres| {
        let values = [latitude, longitude.into(), 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0];
        (
            base,
            format!("{title}{longitude}"),
            Projection { method: Method::TransverseMercatorSouth, values },
            metres,
        )
    };
    let (base, name, projection, metres) = match code {
        2046..=2055 => lo(4148, "Hartebeesthoek94 / Lo", 15 + 2 * (code - 2046), 0.0, 1.0),
        22_275..=22_293 if code % 2 == 1 => lo(4222, "Cape / Lo", code - 22_260, 0.0, 1.0),
        29_371..=29_385 if code % 2 == 1 => {
            lo(4293, "Schwarzeck / Lo22/", code - 29_360, -22.0, GERMAN_LEGAL_METRE)
        }
        6933 => {
            let values = [0.0, 0.0, 30.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0];
            let projection = Projection { method: Method::CylindricalEqualArea, values };
            (4326, "WGS 84 / NSIDC EASE-Grid 2.0 Global".to_owned(), projection, 1.0)
        }
        _ => return None,
    };
    let kind = CrsKind::Projected(geographic(base)?, projection, Unit::from_metres(metres).ok()?);
    Some(Definition { name, epsg: Some(code), kind })
}

fn definition(entry: &CrsDef) -> Option<Definition> {
    let base = proj_core::lookup_epsg(entry.base_geographic_crs_epsg().unwrap_or(0));
    let base_name = base.as_ref().map_or(entry.name(), CrsDef::name);
    let geodetic = Geodetic { crs: base.as_ref().map(CrsDef::epsg), ..geodetic(base_name, entry.datum()) };
    let kind = match entry.as_projected() {
        Some(projected) => {
            let unit = Unit::from_metres(projected.linear_unit_to_meter()).ok()?;
            match proj_core::lookup_authority_axis_order(entry.epsg()) {
                Some(_) => CrsKind::Projected(geodetic, projection(projected.method(), entry.epsg()), unit),
                // The CRS has axes that point south or west.
                None => CrsKind::Opaque { geographic: false, unit: Some(unit) },
            }
        }
        None if entry.is_geocentric() => CrsKind::Geocentric(geodetic),
        // Several CRSs with another prime meridian are in grads, and none has longitudes from Greenwich as Swathe
        // expects.
        None if geodetic.meridian != 0.0 => CrsKind::Opaque { geographic: true, unit: None },
        None => CrsKind::Geographic(geodetic),
    };
    Some(Definition { name: entry.name().into(), epsg: Some(entry.epsg()), kind })
}

/// Every registry entry that equals `kind`.
pub fn equivalents(kind: &CrsKind) -> Vec<Definition> {
    let Some(wanted) = kind.geodetic().filter(|geodetic| geodetic.datum.is_some()) else { return Vec::new() };
    codes(matches!(kind, CrsKind::Projected(..)))
        .filter(|&code| proj_core::lookup_datum_code_for_crs(code) == wanted.datum)
        .filter_map(proj_core::lookup_epsg)
        .filter(|entry| !entry.is_compound())
        .filter_map(|entry| definition(&entry))
        .chain(codes(true).filter(|_| is_supplemented(kind)).filter_map(supplement))
        .filter(|known| known.kind.same_as(kind))
        .collect()
}

fn is_supplemented(kind: &CrsKind) -> bool {
    let methods = [Method::TransverseMercatorSouth, Method::CylindricalEqualArea];
    matches!(kind, CrsKind::Projected(_, projection, _) if methods.contains(&projection.method))
}

/// For a projected CRS with an unidentified datum: the code of the only registry entry that matches in all else.
pub fn sole_lookalike(kind: &CrsKind) -> Option<u32> {
    let CrsKind::Projected(Geodetic { datum: None, .. }, wanted, _) = kind else { return None };
    let projects_alike = |entry: &CrsDef| {
        let own = entry.as_projected().filter(|_| !entry.is_compound());
        own.is_some_and(|own| projection(own.method(), entry.epsg()).same_as(wanted))
    };
    let alike = codes(true)
        .filter_map(proj_core::lookup_epsg)
        .filter(projects_alike)
        .filter_map(|entry| definition(&entry));
    let mut matches = alike.filter(|known| kind.completed_by(&known.kind).same_as(&known.kind));
    matches.next().filter(|_| matches.next().is_none())?.epsg
}

pub fn is_northing_first(code: u32) -> bool {
    proj_core::lookup_authority_axis_order(code) == Some(AxisOrder::NorthEast)
}

/// The earth model of the geographic CRS with this code.
pub fn geographic(code: u32) -> Option<Geodetic> {
    let entry = proj_core::lookup_epsg(code).filter(|entry| !entry.is_projected())?;
    Some(Geodetic { crs: entry.base_geographic_crs_epsg(), ..geodetic(entry.name(), entry.datum()) })
}

/// The datum with this code. The registry holds no datum names, so it is named after a CRS on it.
pub fn datum(code: u32) -> Option<Geodetic> {
    let datum = proj_core::lookup_datum_epsg(code)?;
    // Older geographic CRSs are numbered 2000 below their datums.
    let user = std::iter::once(code.saturating_sub(2000))
        .chain(codes(false))
        .filter_map(proj_core::lookup_epsg)
        .find(|entry| matches!(entry, CrsDef::Geographic(_)) && entry.datum().epsg() == code);
    Some(geodetic(user.as_ref().map_or("unnamed", CrsDef::name), &datum))
}

pub fn datum_named(name: &str) -> Option<Geodetic> {
    datum(proj_core::lookup_datum_code_for_name(name)?)
}

fn geodetic(name: &str, datum: &proj_core::Datum) -> Geodetic {
    let theirs = datum.ellipsoid();
    let inverse_flattening = (theirs.inverse_flattening() * 1e12).round() / 1e12;
    Geodetic::on_datum(
        name,
        datum.epsg(),
        Ellipsoid { semi_major: theirs.semi_major_axis(), inverse_flattening },
    )
}

/// The unit and datum of the vertical CRS with this code.
pub fn vertical(code: u32) -> Option<Heights> {
    proj_core::lookup_vertical_epsg(code).map(|entry| heights(&entry))
}

pub fn vertical_datums() -> impl Iterator<Item = VerticalDatum> {
    codes(false).filter_map(|code| vertical(code)?.datum)
}

/// The code of the vertical CRS with this datum and unit.
pub fn vertical_code(datum: &VerticalDatum, unit: &Unit) -> Option<u32> {
    datum.vertical_code()?;
    codes(false).find(|&code| {
        vertical(code).is_some_and(|known| {
            known.datum.is_some_and(|known| known.same_as(datum))
                && known.unit.is_some_and(|known| known.same_as(unit))
        })
    })
}

fn heights(entry: &VerticalCrsDef) -> Heights {
    Heights {
        unit: Unit::from_metres(entry.linear_unit_to_meter()).ok(),
        datum: Some(VerticalDatum::labelled(entry.name(), entry.vertical_datum_epsg())),
    }
}

#[rustfmt::skip]
fn projection(theirs: Theirs, code: u32) -> Projection {
    let by_code = Projection { method: Method::OfCode(code), values: [0.0; 9] };
    let (method, values): (Method, &[f64]) = match theirs {
        Theirs::WebMercator => (Method::WebMercator, &[]),
        Theirs::TransverseMercator { lon0, lat0, k0, false_easting: x, false_northing: y } =>
            (Method::TransverseMercator, &[lat0, lon0, 0.0, 0.0, k0, x, y]),
        Theirs::LambertConformalConic { lon0, lat0, lat1, lat2, k0, false_easting: x, false_northing: y } =>
            (Method::LambertTwoParallels, &[lat0, lon0, lat1, lat2, k0, x, y]),
        Theirs::AlbersEqualArea { lon0, lat0, lat1, lat2, false_easting: x, false_northing: y } =>
            (Method::Albers, &[lat0, lon0, lat1, lat2, 1.0, x, y]),
        Theirs::Mercator { lon0, lat_ts, k0, false_easting: x, false_northing: y } =>
            (Method::MercatorByScale, &[0.0, lon0, lat_ts, 0.0, k0, x, y]),
        Theirs::PolarStereographic { lon0, lat_ts, k0, false_easting: x, false_northing: y } =>
            (Method::PolarByScale, &[lat_ts, lon0, lat_ts, 0.0, k0, x, y]),
        Theirs::ObliqueStereographic { lon0, lat0, k0, false_easting: x, false_northing: y } =>
            (Method::ObliqueStereographic, &[lat0, lon0, 0.0, 0.0, k0, x, y]),
        Theirs::HotineObliqueMercator {
            latc, lonc, azimuth, rectified_grid_angle: skew, k0, false_easting: x, false_northing: y, variant_b,
        } => (
            if variant_b { Method::HotineFromCentre } else { Method::HotineFromOrigin },
            &[latc, lonc, 0.0, 0.0, k0, x, y, azimuth, skew],
        ),
        Theirs::CassiniSoldner { lon0, lat0, false_easting: x, false_northing: y } =>
            (Method::Cassini, &[lat0, lon0, 0.0, 0.0, 1.0, x, y]),
        Theirs::LambertAzimuthalEqualArea { lon0, lat0, false_easting: x, false_northing: y } =>
            (Method::AzimuthalEqualArea, &[lat0, lon0, 0.0, 0.0, 1.0, x, y]),
        Theirs::AzimuthalEquidistant { lon0, lat0, false_easting: x, false_northing: y } =>
            (Method::AzimuthalEquidistant, &[lat0, lon0, 0.0, 0.0, 1.0, x, y]),
        Theirs::AmericanPolyconic { lon0, lat0, false_easting: x, false_northing: y } =>
            (Method::Polyconic, &[lat0, lon0, 0.0, 0.0, 1.0, x, y]),
        Theirs::KrovakNorthOrientated {
            lon0, lat0, co_latitude_cone_axis: azimuth, lat_pseudo_standard_parallel: lat1, k0,
            false_easting: x, false_northing: y,
        } => (Method::Krovak, &[lat0, lon0, lat1, 0.0, k0, x, y, azimuth]),
        _ => return by_code,
    };
    let mut given = GivenParameters::default();
    PARAMETERS.into_iter().zip(values).try_for_each(|(parameter, &value)| given.set(parameter, value))
        .and_then(|()| Projection::new(method, given))
        .unwrap_or(by_code)
}

/// A projection as `proj-core` takes it.
#[rustfmt::skip]
pub fn engine_method(projection: &Projection) -> Option<Theirs> {
    let [lat0, lon0, lat1, lat2, k0, false_easting, false_northing, azimuth, skew] = projection.values;
    Some(match projection.method {
        Method::WebMercator => Theirs::WebMercator,
        Method::TransverseMercator => Theirs::TransverseMercator { lon0, lat0, k0, false_easting, false_northing },
        Method::LambertOneParallel =>
            Theirs::LambertConformalConic { lon0, lat0, lat1: lat0, lat2: lat0, k0, false_easting, false_northing },
        Method::LambertTwoParallels =>
            Theirs::LambertConformalConic { lon0, lat0, lat1, lat2, k0, false_easting, false_northing },
        Method::Albers => Theirs::AlbersEqualArea { lon0, lat0, lat1, lat2, false_easting, false_northing },
        Method::MercatorByScale | Method::MercatorByParallel =>
            Theirs::Mercator { lon0, lat_ts: lat1, k0, false_easting, false_northing },
        Method::PolarByScale => Theirs::PolarStereographic { lon0, lat_ts: lat0, k0, false_easting, false_northing },
        Method::PolarByParallel => Theirs::PolarStereographic { lon0, lat_ts: lat1, k0, false_easting, false_northing },
        Method::ObliqueStereographic => Theirs::ObliqueStereographic { lon0, lat0, k0, false_easting, false_northing },
        Method::HotineFromOrigin | Method::HotineFromCentre => Theirs::HotineObliqueMercator {
            latc: lat0, lonc: lon0, azimuth: northward(azimuth), rectified_grid_angle: skew, k0,
            false_easting, false_northing,
            // Older WKT spells the Swiss grids as variant A, and PROJ reads it so.
            variant_b: projection.method == Method::HotineFromCentre || [azimuth, skew] == [90.0; 2],
        },
        Method::Cassini => Theirs::CassiniSoldner { lon0, lat0, false_easting, false_northing },
        Method::AzimuthalEqualArea => Theirs::LambertAzimuthalEqualArea { lon0, lat0, false_easting, false_northing },
        Method::AzimuthalEquidistant => Theirs::AzimuthalEquidistant { lon0, lat0, false_easting, false_northing },
        Method::Polyconic => Theirs::AmericanPolyconic { lon0, lat0, false_easting, false_northing },
        Method::Krovak => Theirs::KrovakNorthOrientated {
            lon0, lat0, co_latitude_cone_axis: azimuth, lat_pseudo_standard_parallel: lat1, k0,
            false_easting, false_northing,
        },
        // The endpoint turns the axes round.
        Method::TransverseMercatorSouth =>
            Theirs::TransverseMercator { lon0, lat0, k0, false_easting: -false_easting, false_northing: -false_northing },
        Method::Sinusoidal | Method::Mollweide | Method::CylindricalEqualArea => return None,
        Method::OfCode(code) => proj_core::lookup_epsg(code)?.as_projected()?.method(),
    })
}

/// The azimuth within 90 degrees of north that has the same sine. PROJ goes by the sine alone, and `proj-core`
/// misplaces the centre for any other.
fn northward(azimuth: f64) -> f64 {
    if azimuth.abs() > 90.0 && azimuth.abs() < 270.0 { 180f64.copysign(azimuth) - azimuth } else { azimuth }
}
