//! One end of a transform: between a CRS's coordinates and degrees from Greenwich on its own datum.

use proj_core::{CrsDef, LinearUnit, ProjectedCrsDef};
use swathe_core::{ErrorCode, Result, fail};

use crate::definition::CrsKind;
use crate::equal_area::EqualArea;
use crate::geodetic::{Geodetic, wrapped};
use crate::proj_adapter::{bare_datum, convert, geographic};
use crate::projection::Method;
use crate::{Crs, registry};

/// Far from a projection's centre, its series return meaningless numbers. Such a point is detected because a round trip
/// misses it by more than this many metres.
const ROUND_TRIP_METRES: f64 = 1.0;
const MODIS_RADIUS: f64 = 6_371_007.181;

pub struct Endpoint {
    pub geodetic: Geodetic,
    map: Option<Projector>,
}

struct Projector {
    formulas: Formulas,
    metres: f64,
    /// Whether x may run on past the antimeridian.
    repeats: bool,
}

enum Formulas {
    /// `sign` is -1 if the axes point west and south.
    Library {
        forward: Box<proj_core::Transform>,
        inverse: Box<proj_core::Transform>,
        sign: f64,
    },
    EqualArea(EqualArea),
}

impl Projector {
    fn forward(&self, degrees: [f64; 2]) -> Option<[f64; 2]> {
        match &self.formulas {
            Formulas::Library { forward, sign, .. } => {
                Some(convert(forward, degrees)?.map(|value| value * sign))
            }
            Formulas::EqualArea(map) => Some(map.forward(degrees)),
        }
    }

    fn inverse(&self, position: [f64; 2]) -> Option<[f64; 2]> {
        match &self.formulas {
            Formulas::Library { inverse, sign, .. } => convert(inverse, position.map(|value| value * sign)),
            Formulas::EqualArea(map) => Some(map.inverse(position)),
        }
    }
}

impl Endpoint {
    pub fn new(crs: &Crs) -> Result<Self> {
        let (geodetic, projection, unit) = match &crs.definition().kind {
            CrsKind::Geographic(geodetic) => return Ok(Self { geodetic: geodetic.clone(), map: None }),
            CrsKind::Projected(geodetic, projection, unit) => (geodetic, projection, unit),
            CrsKind::Geocentric(_) => {
                fail!(Crs, "{crs} is geocentric, and only map coordinates can be reprojected")
            }
            CrsKind::Opaque { .. } => {
                fail!(Crs, "{crs} cannot be reprojected: Swathe lacks its definition or method")
            }
        };
        let from_library = |method| {
            let datum = bare_datum(geodetic.ellipsoid)?;
            let linear = LinearUnit::from_meters_per_unit(unit.metres)?;
            let projected = CrsDef::Projected(ProjectedCrsDef::new(0, datum.clone(), method, linear, ""));
            let forward = Box::new(proj_core::Transform::from_crs_defs(&geographic(datum), &projected)?);
            let sign = if projection.method == Method::TransverseMercatorSouth { -1.0 } else { 1.0 };
            Ok(Formulas::Library { inverse: Box::new(forward.inverse()?), forward, sign })
        };
        let formulas = match registry::engine_method(projection) {
            Some(method) => from_library(method)
                .map_err(|error: proj_core::Error| ErrorCode::Crs.error(format!("{crs}: {error}")))?,
            None => match EqualArea::new(projection, geodetic.ellipsoid, unit.metres) {
                Some(map) => Formulas::EqualArea(map),
                None => fail!(Crs, "{crs} has no known projection"),
            },
        };
        let repeats = matches!(
            projection.method,
            Method::WebMercator
                | Method::MercatorByScale
                | Method::MercatorByParallel
                | Method::CylindricalEqualArea
        );
        let map = Projector { formulas, metres: unit.metres, repeats };
        // MODIS projects the longitudes and latitudes of WGS 84 with the formulas of a sphere.
        let is_modis = projection.method == Method::Sinusoidal
            && geodetic.ellipsoid.inverse_flattening == 0.0
            && (geodetic.ellipsoid.semi_major - MODIS_RADIUS).abs() < 0.5
            && geodetic.meridian == 0.0;
        Ok(Self { geodetic: if is_modis { Geodetic::wgs84() } else { geodetic.clone() }, map: Some(map) })
    }

    /// Whether this is a projection whose x may run on past the antimeridian.
    pub fn repeats(&self) -> bool {
        self.map.as_ref().is_some_and(|map| map.repeats)
    }

    pub fn to_degrees(&self, position: [f64; 2]) -> Option<[f64; 2]> {
        let Some(map) = &self.map else { return on_globe(position) };
        let [longitude, latitude] = map.inverse(position)?;
        let back = map.forward([longitude, latitude])?;
        let is_close = |axis: usize| (back[axis] - position[axis]).abs() * map.metres < ROUND_TRIP_METRES;
        let has_run_on = map.repeats && position[0].abs() * map.metres < 7e7;
        ((is_close(0) || has_run_on) && is_close(1))
            .then(|| on_globe([longitude + self.geodetic.meridian, latitude]))?
    }

    pub fn to_coordinates(&self, [longitude, latitude]: [f64; 2]) -> Option<[f64; 2]> {
        let degrees = on_globe([longitude - self.geodetic.meridian, latitude])?;
        let Some(map) = &self.map else { return Some(degrees) };
        let position = map.forward(degrees)?;
        let back = map.inverse(position)?;
        let east = wrapped(back[0] - degrees[0]).abs() * latitude.to_radians().cos();
        let is_close = east.max((back[1] - latitude).abs()) * 111_000.0 < ROUND_TRIP_METRES;
        // A projection that sends a pole to infinity yields a huge number instead.
        let is_finite = position.iter().all(|value| value.abs() * map.metres < 2e8);
        (is_close && is_finite).then_some(position)
    }
}

/// A longitude and latitude with the longitude wrapped. None if the numbers are too large to be degrees.
pub fn on_globe([longitude, latitude]: [f64; 2]) -> Option<[f64; 2]> {
    (longitude.abs() <= 720.0 && latitude.abs() <= 90.0 + 1e-9)
        .then(|| [wrapped(longitude), latitude.clamp(-90.0, 90.0)])
}
