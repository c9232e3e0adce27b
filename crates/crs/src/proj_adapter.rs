//! Building and calling the transforms of `proj-core`, which does the arithmetic.

use proj_core::{CrsDef, Datum, DatumToWgs84, GeographicCrsDef};

use crate::geodetic::Ellipsoid;

pub fn convert(transform: &proj_core::Transform, [x, y]: [f64; 2]) -> Option<[f64; 2]> {
    transform.convert((x, y)).ok().map(Into::into)
}

/// A datum with no shift, which `proj-core` treats as equal to any other on this ellipsoid.
pub fn bare_datum(ellipsoid: Ellipsoid) -> proj_core::Result<Datum> {
    let shape = match ellipsoid.inverse_flattening {
        0.0 => proj_core::Ellipsoid::sphere(ellipsoid.semi_major),
        inverse_flattening => proj_core::Ellipsoid::from_a_rf(ellipsoid.semi_major, inverse_flattening),
    };
    Datum::new(shape?, DatumToWgs84::Identity)
}

pub fn geographic(datum: Datum) -> CrsDef {
    CrsDef::Geographic(GeographicCrsDef::new(0, datum, ""))
}
