//! Colouring cells by their height.

use ndarray::{Array2, ArrayView2, Zip};
use serde::{Deserialize, Serialize};

use crate::{Hillshade, Patch, cells_from_rows};

/// A height and its colour.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColorStop {
    /// The height.
    pub z: f64,
    /// Red, green, blue and opacity, from 0 to 255.
    pub color: [f32; 4],
}

/// How to colour.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Relief {
    /// At least one, in order of height. Colours blend between them, and the first and last go on for ever.
    pub stops: Vec<ColorStop>,
    /// The light, and how much it changes the colours, from 0 to 1.
    pub shading: Option<(Hillshade, f32)>,
}

impl Relief {
    /// The four bands of the core of `patch`. Flat ground keeps its colour, and slopes are lighter or darker.
    pub fn paint(&self, patch: &Patch) -> [Array2<f32>; 4] {
        let mut bands = self.colors(patch.core_cells());
        if let Some((light, strength)) = &self.shading {
            let (levels, flat) = (light.shade(patch), light.flat_level());
            for band in &mut bands[..3] {
                Zip::from(band).and(&levels).for_each(|color, &level| {
                    let lit = *color * (1.0 + strength * (level / flat - 1.0));
                    *color = if lit > 255.0 { 255.0 } else { lit };
                });
            }
        }
        bands
    }

    fn colors(&self, cells: ArrayView2<f32>) -> [Array2<f32>; 4] {
        let mut bands = [(); 4].map(|()| Vec::with_capacity(cells.len()));
        for row in cells.rows() {
            for &z in row {
                let color = if z.is_nan() { [f32::NAN; 4] } else { self.color_at(z.into()) };
                bands.iter_mut().zip(color).for_each(|(band, level)| band.push(level));
            }
        }
        bands.map(|band| cells_from_rows(band, cells.ncols()))
    }

    #[inline]
    fn color_at(&self, z: f64) -> [f32; 4] {
        let next = self.stops.partition_point(|stop| stop.z <= z);
        let (below, above) =
            (&self.stops[next.saturating_sub(1)], &self.stops[next.min(self.stops.len() - 1)]);
        let share = if above.z > below.z { ((z - below.z) / (above.z - below.z)) as f32 } else { 0.0 };
        std::array::from_fn(|band| below.color[band] + (above.color[band] - below.color[band]) * share)
    }
}
