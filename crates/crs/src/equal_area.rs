//! The equal-area world maps that `proj-core` lacks: sinusoidal, Mollweide and cylindrical.
//!
//! The formulas are those of Snyder, "Map Projections: A Working Manual" (1987), chapters 10, 30 and 31.

use std::f64::consts::{FRAC_PI_2, PI, SQRT_2};

use crate::{
    geodetic::{Ellipsoid, wrapped},
    projection::{Method, Parameter, Projection},
};

/// Halving this often brings a quarter turn below the precision of an `f64`.
const MAX_STEPS: usize = 60;

pub struct EqualArea {
    projection: Projection,
    semi_major: f64,
    /// The square of the eccentricity.
    e2: f64,
    /// The metres in the map's unit.
    metres: f64,
}

impl EqualArea {
    /// None for a projection by another method.
    pub fn new(projection: &Projection, ellipsoid: Ellipsoid, metres: f64) -> Option<Self> {
        let e2 = match projection.method {
            Method::Sinusoidal | Method::CylindricalEqualArea => {
                ellipsoid.flattening() * (2.0 - ellipsoid.flattening())
            }
            // PROJ and ESRI both use the sphere of the major axis.
            Method::Mollweide => 0.0,
            _ => return None,
        };
        Some(Self { projection: projection.clone(), semi_major: ellipsoid.semi_major, e2, metres })
    }

    pub fn forward(&self, [longitude, latitude]: [f64; 2]) -> [f64; 2] {
        let (east, north) = (
            wrapped(longitude - self.projection.get(Parameter::Longitude)).to_radians(),
            latitude.to_radians(),
        );
        let y = match self.projection.method {
            Method::Sinusoidal => self.meridian_arc(north),
            Method::Mollweide => {
                SQRT_2
                    * solve(
                        |angle| [mollweide_sine(angle), 4.0 * angle.cos().powi(2) / PI],
                        north.sin(),
                        north,
                    )
                    .sin()
            }
            _ => self.area_from_equator(north) / self.parallel_radius(self.standard_parallel()),
        };
        let [easting, northing] = self.origin();
        [east * self.width(north, y) * self.semi_major + easting, y * self.semi_major + northing]
            .map(|value| value / self.metres)
    }

    /// A position off the map gives a place that does not project back to it.
    pub fn inverse(&self, position: [f64; 2]) -> [f64; 2] {
        let [x, y] =
            [0, 1].map(|axis| (position[axis] * self.metres - self.origin()[axis]) / self.semi_major);
        let meridian_radius = |north: f64| (1.0 - self.e2) / (1.0 - self.e2 * north.sin().powi(2)).powf(1.5);
        let north = match self.projection.method {
            Method::Sinusoidal => solve(|north| [self.meridian_arc(north), meridian_radius(north)], y, y),
            Method::Mollweide => mollweide_sine((y / SQRT_2).clamp(-1.0, 1.0).asin()).clamp(-1.0, 1.0).asin(),
            _ => {
                let area = y * self.parallel_radius(self.standard_parallel());
                let with_slope = |north| {
                    [self.area_from_equator(north), meridian_radius(north) * self.parallel_radius(north)]
                };
                solve(with_slope, area, area.clamp(-1.0, 1.0).asin())
            }
        };
        let east = if x == 0.0 { 0.0 } else { x / self.width(north, y) };
        [east.to_degrees() + self.projection.get(Parameter::Longitude), north.to_degrees()]
    }

    fn origin(&self) -> [f64; 2] {
        [Parameter::Easting, Parameter::Northing].map(|parameter| self.projection.get(parameter))
    }

    fn standard_parallel(&self) -> f64 {
        self.projection.get(Parameter::Parallel1).to_radians()
    }

    /// The length on the map of a radian of longitude, at a latitude and its `y`. Lengths here are in major axes.
    fn width(&self, north: f64, y: f64) -> f64 {
        match self.projection.method {
            Method::Sinusoidal => self.parallel_radius(north),
            Method::Mollweide => (2.0 - y * y).max(0.0).sqrt() / FRAC_PI_2,
            _ => self.parallel_radius(self.standard_parallel()),
        }
    }

    fn parallel_radius(&self, north: f64) -> f64 {
        north.cos() / (1.0 - self.e2 * north.sin().powi(2)).sqrt()
    }

    /// The distance from the equator, by Helmert's series in the third flattening.
    fn meridian_arc(&self, north: f64) -> f64 {
        let minor = (1.0 - self.e2).sqrt();
        let n = (1.0 - minor) / (1.0 + minor);
        let terms = [
            -1.5 * (n - n.powi(3) / 8.0),
            0.9375 * (n * n - n.powi(4) / 4.0),
            -35.0 / 48.0 * n.powi(3),
            315.0 / 512.0 * n.powi(4),
        ];
        let waves: f64 =
            terms.iter().zip([2.0, 4.0, 6.0, 8.0]).map(|(term, times)| term * (times * north).sin()).sum();
        ((1.0 + n * n / 4.0 + n.powi(4) / 64.0) * north + waves) / (1.0 + n)
    }

    /// The area between the equator and a latitude, for each radian of longitude.
    fn area_from_equator(&self, north: f64) -> f64 {
        let (sine, e) = (north.sin(), self.e2.sqrt());
        if e == 0.0 {
            sine
        } else {
            (1.0 - self.e2) * (sine / (1.0 - self.e2 * sine * sine) + (e * sine).atanh() / e) / 2.0
        }
    }
}

/// The sine of the latitude, from Mollweide's auxiliary angle.
fn mollweide_sine(angle: f64) -> f64 {
    (2.0 * angle + (2.0 * angle).sin()) / PI
}

/// The angle within a quarter turn of zero at which a rising function, given with its slope, equals `wanted`.
/// Newton's steps fail at the poles, where the slope vanishes, so a step that leaves the bracket halves it instead.
fn solve(with_slope: impl Fn(f64) -> [f64; 2], wanted: f64, guess: f64) -> f64 {
    let (mut angle, mut bracket) = (guess.clamp(-FRAC_PI_2, FRAC_PI_2), [-FRAC_PI_2, FRAC_PI_2]);
    for _ in 0..MAX_STEPS {
        let [value, slope] = with_slope(angle);
        if (value - wanted).abs() < 4.0 * f64::EPSILON {
            break;
        }
        bracket[usize::from(value > wanted)] = angle;
        let next = angle - (value - wanted) / slope;
        angle = if bracket[0] < next && next < bracket[1] { next } else { bracket[0].midpoint(bracket[1]) };
    }
    angle
}
