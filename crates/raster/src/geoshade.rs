//! Blending colours with a hillshade, as image editors blend layers.

use ndarray::{Array2, Zip};
use serde::{Deserialize, Serialize};

use crate::{Hillshade, Patch, Relief};

/// How a shade and a colour, each from 0 to 1, make one level.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant has the usual name of its formula")]
pub enum Blend {
    Multiply,
    Screen,
    Overlay,
    HardLight,
    SoftLight,
}

/// How to paint.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Geoshade {
    /// The colours, with no shading of their own.
    pub colors: Relief,
    /// The shades.
    pub light: Hillshade,
    /// How the two are combined.
    pub blend: Blend,
    /// Above 1 it lightens both, and below 1 it darkens them.
    pub gamma: Option<f32>,
    /// Whether there is a band of opacity. Without it, 0 marks empty cells, and so no colour has that level.
    pub has_alpha: bool,
}

impl Geoshade {
    /// Red, green, blue and any opacity, for the core of `patch`.
    pub fn paint(&self, patch: &Patch) -> Vec<Array2<f32>> {
        let (mut bands, mut shades) = (Vec::from(self.colors.paint(patch)), self.light.shade(patch));
        bands.truncate(3 + usize::from(self.has_alpha));
        let lighten = |share: f32| self.gamma.map_or(share, |gamma| libm::powf(share, 1.0 / gamma));
        shades.mapv_inplace(|level| lighten((level - 1.0) / 254.0));
        let least = if self.has_alpha { 0.0 } else { 1.0 };
        for band in &mut bands[..3] {
            Zip::from(band).and(&shades).for_each(|level, &shade| {
                *level = (255.0 * self.blend.of(shade, lighten(*level / 255.0))).clamp(least, 255.0);
            });
        }
        bands
    }
}

impl Blend {
    #[inline]
    fn of(self, shade: f32, color: f32) -> f32 {
        let (product, inverse) = (shade * color, (1.0 - shade) * (1.0 - color));
        match self {
            Self::Multiply => product,
            Self::Screen => 1.0 - inverse,
            Self::Overlay if shade < 0.5 => 2.0 * product,
            Self::HardLight if color < 0.5 => 2.0 * product,
            Self::Overlay | Self::HardLight => 1.0 - 2.0 * inverse,
            Self::SoftLight => (1.0 - 2.0 * shade) * color * color + 2.0 * product,
        }
    }
}
