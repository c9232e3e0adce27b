//! True lengths and areas, on a CRS's own ellipsoid.

use std::f64::consts::TAU;

use geographiclib_rs::{DirectGeodesic, Geodesic, InverseGeodesic, PolygonArea, Winding};
use swathe_core::Result;

use super::endpoint::Endpoint;
use crate::Crs;

/// The sides of the polygon that stands for a circle, from which it strays by 0.02% of the radius.
const CIRCLE_SIDES: u32 = 128;

/// Measures shapes that are given in one CRS.
pub struct Ground {
    endpoint: Endpoint,
    geodesic: Geodesic,
    is_geographic: bool,
}

impl Crs {
    /// The distance in x after which the map repeats. Only geographic CRSs and Mercator maps have one.
    pub fn period(&self) -> Option<f64> {
        if self.is_geographic() {
            return Some(360.0);
        }
        let endpoint = Endpoint::new(self).ok().filter(Endpoint::repeats)?;
        let x = |longitude: f64| Some(endpoint.to_coordinates([longitude, 0.0])?[0]);
        // The map's edge may lie between one of the two pairs of longitudes, so the shorter distance is the true one.
        Some(4.0 * (x(90.0)? - x(0.0)?).abs().min((x(0.0)? - x(-90.0)?).abs()))
    }
}

impl Ground {
    /// Fails if the CRS's projection is unknown.
    pub fn new(crs: &Crs) -> Result<Self> {
        let endpoint = Endpoint::new(crs)?;
        let ellipsoid = endpoint.geodetic.ellipsoid;

        Ok(Self {
            geodesic: Geodesic::new(ellipsoid.semi_major, ellipsoid.flattening()),
            endpoint,
            is_geographic: crs.is_geographic(),
        })
    }

    /// The geodesic distance between two positions, in metres. None if either is outside the CRS's domain.
    pub fn length(&self, from: [f64; 2], to: [f64; 2]) -> Option<f64> {
        let (from, to) = (self.endpoint.to_degrees(from)?, self.endpoint.to_degrees(to)?);
        Some(self.geodesic.inverse(from[1], from[0], to[1], to[0]))
    }

    /// The signed area of a closed ring, in square metres. Its edges must be short, unless they follow meridians and
    /// parallels. None if a vertex is outside the CRS's domain.
    pub fn area(&self, ring: &[[f64; 2]]) -> Option<f64> {
        if self.is_geographic {
            // Edges are straight in degrees, not geodesics, and may enclose the whole earth.
            let base = self.area_from_equator(ring.first()?[1]);
            let beside = |edge: &[[f64; 2]]| {
                let middle = self.area_from_equator((edge[0][1] + edge[1][1]) / 2.0);
                (edge[0][0] - edge[1][0]).to_radians() * (middle - base)
            };
            return Some(ring.windows(2).map(beside).sum());
        }
        let mut polygon = PolygonArea::new(&self.geodesic, Winding::CounterClockwise);
        for &vertex in ring.get(1..)? {
            let [longitude, latitude] = self.endpoint.to_degrees(vertex)?;
            polygon.add_point(latitude, longitude);
        }
        Some(polygon.compute(true).1)
    }

    /// The map's scale at a position, measured `step` to each side: a short move of dx and dy has the square of its
    /// metres in `a dx² + 2 b dx dy + c dy²`. None near the edge of the CRS's domain.
    pub fn metric(&self, [x, y]: [f64; 2], step: f64) -> Option<[f64; 3]> {
        let (radius, flattening) = (self.geodesic.equatorial_radius(), self.geodesic.flattening());
        let squashed = (1.0 - flattening) * (1.0 - flattening);
        let in_space = |position: [f64; 2]| {
            let [longitude, latitude] = self.endpoint.to_degrees(position)?.map(f64::to_radians);
            let (sine, cosine) = latitude.sin_cos();
            let normal = radius / (cosine * cosine + squashed * sine * sine).sqrt();
            Some(
                [cosine * longitude.cos(), cosine * longitude.sin(), squashed * sine].map(|own| normal * own),
            )
        };
        let along = |dx: f64, dy: f64| {
            let (from, to) = (in_space([x - dx, y - dy])?, in_space([x + dx, y + dy])?);
            Some([0, 1, 2].map(|axis| (to[axis] - from[axis]) / (2.0 * step)))
        };
        let (east, north) = (along(step, 0.0)?, along(0.0, step)?);
        let dot = |a: [f64; 3], b: [f64; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
        Some([dot(east, east), dot(east, north), dot(north, north)])
    }

    /// The area between the equator and `latitude`, for each radian of longitude.
    fn area_from_equator(&self, latitude: f64) -> f64 {
        let (radius, flattening) = (self.geodesic.equatorial_radius(), self.geodesic.flattening());
        let (sine, eccentricity) =
            (latitude.clamp(-90.0, 90.0).to_radians().sin(), (flattening * (2.0 - flattening)).sqrt());
        if eccentricity == 0.0 {
            return radius * radius * sine;
        }
        let scaled = eccentricity * sine;
        (radius * (1.0 - flattening)).powi(2) / 2.0
            * (sine / (1.0 - scaled * scaled) + scaled.atanh() / eccentricity)
    }

    /// A closed ring with the same area as a circle of radius `metres`. None if it leaves the CRS's domain.
    pub fn circle(&self, centre: [f64; 2], metres: f64) -> Option<Vec<[f64; 2]>> {
        let [longitude, latitude] = self.endpoint.to_degrees(centre)?;
        let angle = TAU / f64::from(CIRCLE_SIDES);
        let reach = metres * (angle / angle.sin()).sqrt();
        let vertex = |index: u32| {
            let azimuth = -(angle * f64::from(index % CIRCLE_SIDES)).to_degrees();
            let (latitude, longitude): (f64, f64) = self.geodesic.direct(latitude, longitude, azimuth, reach);
            self.endpoint.to_coordinates([longitude, latitude])
        };
        (0..=CIRCLE_SIDES).map(vertex).collect()
    }
}
