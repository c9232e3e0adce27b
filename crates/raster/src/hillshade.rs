//! Shaded relief, on the scale of `gdaldem hillshade`.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::{Gradients, Patch};

/// How to shade.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Hillshade {
    /// Where the light comes from, in degrees clockwise from north.
    pub azimuth: f64,
    /// The light's angle above the horizon, in degrees.
    pub altitude: f64,
    /// How the DEM's cells lie on the ground.
    pub gradients: Gradients,
}

impl Hillshade {
    /// Levels from 1 to 255 for the core of `patch`, which needs [`Gradients::HALO`]. Empty cells stay empty.
    pub fn shade(&self, patch: &Patch) -> Array2<f32> {
        let (sin_azimuth, cos_azimuth) = libm::sincos(self.azimuth.to_radians());
        let (up, level) = libm::sincos(self.altitude.to_radians());
        let light = [sin_azimuth * level, cos_azimuth * level, up].map(|part| (254.0 * part) as f32);
        self.gradients.map(patch, |east, north| {
            let lit =
                (light[2] - east * light[0] - north * light[1]) / (1.0 + east * east + north * north).sqrt();
            1.0 + if lit < 0.0 { 0.0 } else { lit }
        })
    }

    /// The level of flat ground.
    pub fn flat_level(&self) -> f32 {
        (1.0 + 254.0 * libm::sin(self.altitude.to_radians())) as f32
    }
}
