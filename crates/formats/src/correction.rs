//! The user's corrections to a file's heights: a scale, an offset and a nodata value.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Result, fail};

use crate::precision::Precision;

/// Nodata beyond this stands for the end of a type's range, which writers round in different ways.
const HUGE: f64 = 1e30;
const HUGE_TOLERANCE: f64 = 0.002;

/// Turns the heights that a file holds into true ones: `(z + offset) * scale`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Correction {
    /// Added before scaling.
    pub offset: f64,
    /// The multiplier, which is never zero.
    pub scale: f64,
    /// A height that marks a point or a cell as empty, in addition to the file's own nodata.
    pub nodata: Option<f64>,
}

impl Correction {
    /// Changes nothing.
    pub const NONE: Self = Self { offset: 0.0, scale: 1.0, nodata: None };
    /// Turns depths into heights, or back.
    pub const TURN: Self = Self { scale: -1.0, ..Self::NONE };

    /// Whether the scale or the offset changes any height.
    pub fn rescales(&self) -> bool {
        (self.offset, self.scale) != (0.0, 1.0)
    }

    /// The corrected height. Adding zero keeps a depth of 0 from becoming -0.
    #[inline]
    pub fn of(&self, z: f64) -> f64 {
        (z + self.offset) * self.scale + 0.0
    }

    /// The corrected range of heights, from the file's own range.
    pub fn of_range(&self, [low, high]: [f64; 2]) -> [f64; 2] {
        if self.scale < 0.0 { [self.of(high), self.of(low)] } else { [self.of(low), self.of(high)] }
    }

    /// The precision of the corrected heights.
    pub fn of_precision(&self, precision: Precision) -> Precision {
        match precision {
            _ if !self.rescales() => precision,
            Precision::Stored { scale, offset } => {
                let exact = Precision::Stored { scale: scale * self.scale, offset: self.of(offset) };
                Precision::Computed { step: 10_f64.powi(-i32::from(exact.decimals().unwrap_or(0))) }
            }
            Precision::Computed { step } => Precision::Computed { step: step * self.scale.abs() },
            Precision::Unknown => precision,
        }
    }

    /// Corrects the points, and returns how many were empty and are removed.
    pub fn apply(&self, chunk: &mut Chunk) -> Result<u64> {
        let mut removed = 0;
        if let Some(nodata) = self.nodata {
            // The file may store the nodata value as a `float32`, or as scaled integers, so it matches loosely.
            let slack = tolerance(nodata).max(nodata.abs() * f64::from(f32::EPSILON) / 2.0).max(1e-9);
            let [z] = chunk.floats(["z"])?;
            let keep: Vec<bool> = z.iter().map(|z| (z - nodata).abs() > slack).collect();
            removed = chunk.retain(&keep);
        }
        if self.rescales() {
            let [z] = chunk.floats(["z"])?;
            z.iter_mut().for_each(|z| *z = self.of(*z));
            if !z.iter().fold(true, |all, z| all & z.is_finite()) {
                fail!(InvalidArgument, "`z_scale` and `z_offset` make a height infinite");
            }
        }
        Ok(removed)
    }
}

/// How far from `nodata` a value may be, and still stand for it.
pub(crate) fn tolerance(nodata: f64) -> f64 {
    if nodata.abs() > HUGE { nodata.abs() * HUGE_TOLERANCE } else { 0.0 }
}
