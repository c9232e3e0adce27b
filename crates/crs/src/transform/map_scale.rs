//! A projection's scale factors: how much longer things are on the map than on the ground.

use super::endpoint::Endpoint;
use crate::{Crs, definition::CrsKind, geodetic::wrapped};

/// The distance over which scale is measured, short enough for the scale to be constant along it.
const STEP_METRES: f64 = 20.0;
/// The scale error that is tolerated. Users take national and polar grids at face value, and those err by a few
/// percent.
const USUAL_ERROR: f64 = 0.05;
/// The scale error that is tolerated in a Mercator, which serves as a survey grid only where it is this accurate.
const MERCATOR_ERROR: f64 = 0.01;

/// The scale factors of a projected CRS.
pub struct MapScale {
    endpoint: Endpoint,
    step: f64,
}

impl MapScale {
    /// None unless the CRS is a projection that Swathe can compute.
    pub fn of(crs: &Crs) -> Option<Self> {
        let CrsKind::Projected(.., unit) = &crs.definition().kind else { return None };
        Some(Self { endpoint: Endpoint::new(crs).ok()?, step: STEP_METRES / unit.metres })
    }

    /// The scale factors along x and y at a position. None if the position is off the map.
    pub fn at(&self, [x, y]: [f64; 2]) -> Option<[f64; 2]> {
        let start = self.endpoint.to_degrees([x, y])?;
        let along = |end| Some(STEP_METRES / self.chord(start, self.endpoint.to_degrees(end)?));
        Some([along([x + self.step, y])?, along([x, y + self.step])?])
    }

    /// Whether these scale `factors` are so far from 1 that lengths in map units would mislead.
    pub fn matters(&self, factors: [f64; 2]) -> bool {
        let limit = if self.is_mercator() { MERCATOR_ERROR } else { USUAL_ERROR };
        factors.iter().any(|factor| (factor - 1.0).abs() > limit)
    }

    /// Whether this is a Mercator projection, whose scale grows without bound towards the poles.
    pub fn is_mercator(&self) -> bool {
        self.endpoint.repeats()
    }

    /// The straight-line distance between two places on the ellipsoid, which is valid at a pole too.
    fn chord(&self, from: [f64; 2], to: [f64; 2]) -> f64 {
        let ellipsoid = self.endpoint.geodetic.ellipsoid;
        let squared = ellipsoid.flattening() * (2.0 - ellipsoid.flattening());
        let [a, b] = [from, to].map(|[longitude, latitude]| {
            let (sine, cosine) = latitude.to_radians().sin_cos();
            let normal = ellipsoid.semi_major / (1.0 - squared * sine * sine).sqrt();
            let (east, ahead) = wrapped(longitude - from[0]).to_radians().sin_cos();
            [normal * cosine * ahead, normal * cosine * east, normal * (1.0 - squared) * sine]
        });
        (a[0] - b[0]).hypot(a[1] - b[1]).hypot(a[2] - b[2])
    }
}
