//! A point at the centre of each valid cell.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use swathe_core::Chunk;

use crate::{
    Decoded,
    raster::{CellDecoder, Cells},
    with_numbers,
};

/// Which band supplies each column, as an index among the decoded bands.
#[derive(Clone, Serialize, Deserialize)]
pub struct Roles {
    pub x: Option<usize>,
    pub y: Option<usize>,
    pub z: usize,
    pub w: Option<usize>,
    pub u: Option<usize>,
    /// The weight of points that have none of their own.
    pub weight: f64,
    pub auto_weight: Option<AutoWeight>,
}

/// Lowers the weight of uncertain points.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct AutoWeight {
    pub uncertainty_scale: f64,
    pub least: f64,
}

impl AutoWeight {
    pub fn apply(self, weight: f64, uncertainty: f64) -> f64 {
        (weight / (1.0 + uncertainty.abs() / self.uncertainty_scale)).max(self.least)
    }
}

/// Turns a raster's pieces into points.
#[derive(Serialize, Deserialize)]
pub struct PointDecoder {
    pub cells: CellDecoder,
    pub(super) geotransform: [f64; 6],
    pub(super) roles: Roles,
    pub(super) columns: Vec<String>,
}

impl PointDecoder {
    /// The points of a decoded window.
    pub fn points(&self, mut cells: Cells) -> Decoded {
        let (roles, width) = (&self.roles, cells.window.size[0] as usize);
        cells.bands[roles.z].leave_out_markers(&self.cells.bands[roles.z]);
        let runs = runs_of(&self.kept(&cells), width);
        let length = runs.iter().map(|(_, columns)| columns.len()).sum();
        let ranges =
            || runs.iter().map(|(row, columns)| row * width + columns.start..row * width + columns.end);
        let scaled = |band: usize| {
            let mut picked = Vec::with_capacity(length);
            with_numbers!(&cells.bands[band].values, values => pick(values, ranges(), &mut picked, |value| value as _));
            self.cells.bands[band].rescale(&mut picked);
            picked
        };
        // A point with no weight or uncertainty gets the default, rather than being dropped.
        let optional = |band: Option<usize>, default: f64| {
            let Some(band) = band else { return vec![default; length] };
            let mut values = scaled(band);
            for (value, valid) in
                values.iter_mut().zip(ranges().flat_map(|run| &cells.bands[band].valid[run]))
            {
                *value = if valid & value.is_finite() { *value } else { default };
            }
            values
        };
        let centres = |axis| cells.window.centres_of(&runs, &self.geotransform, axis);
        let mut chunk = Chunk { length, columns: Vec::new() };
        for name in &self.columns {
            let values = match name.as_str() {
                "x" => roles.x.map_or_else(|| centres(0), scaled),
                "y" => roles.y.map_or_else(|| centres(1), scaled),
                "z" => scaled(roles.z),
                "u" => optional(roles.u, 0.0),
                _ => {
                    let mut weights = optional(roles.w, roles.weight);
                    if let Some(auto) = roles.auto_weight {
                        for (w, u) in weights.iter_mut().zip(optional(roles.u, 0.0)) {
                            *w = auto.apply(*w, u);
                        }
                    }
                    weights
                }
            };
            chunk.columns.push((name.clone(), values.into()));
        }
        chunk.into()
    }

    /// Whether each cell has all its coordinates.
    fn kept(&self, cells: &Cells) -> Vec<bool> {
        let mut kept = vec![true; cells.window.cells() as usize];
        for index in [self.roles.x, self.roles.y, Some(self.roles.z)].into_iter().flatten() {
            let (stored, band) = (&cells.bands[index], &self.cells.bands[index]);
            kept.iter_mut().zip(&stored.valid).for_each(|(kept, valid)| *kept &= valid);
            if (band.scale, band.offset) != (1.0, 0.0) {
                kept.iter_mut().zip(stored.scaled(band)).for_each(|(kept, value)| *kept &= value.is_finite());
            }
        }
        kept
    }
}

/// The row and the columns of each run of kept cells.
fn runs_of(kept: &[bool], width: usize) -> Vec<(usize, Range<usize>)> {
    let mut runs = Vec::new();
    for (row, marks) in bytemuck::cast_slice::<_, u8>(kept).chunks(width.max(1)).enumerate() {
        let next = |mark: bool, from: usize| memchr::memchr(mark.into(), &marks[from..]).map(|at| from + at);
        let mut end = 0;
        while let Some(start) = next(true, end) {
            end = next(false, start).unwrap_or(marks.len());
            runs.push((row, start..end));
        }
    }
    runs
}

fn pick<T: Copy>(
    values: &[T],
    ranges: impl Iterator<Item = Range<usize>>,
    picked: &mut Vec<f64>,
    widen: impl Fn(T) -> f64,
) {
    ranges.for_each(|range| picked.extend(values[range].iter().map(|&value| widen(value))));
}
