//! The area that a source's samples cover: their cells, and the gaps between them that their spacing explains.

use serde::{Deserialize, Serialize};

use super::planes::{Planes, Z};

/// The widest radius of a closing, in the cells of its level. Twice this, and a little more, fits in a halo.
const MOST_RADIUS: f64 = 6.0;
const MOST_DEPTH: usize = 8;
/// The radius of a closing, in cells of the level that the samples fill, and its least in the grid's own.
const SPACINGS: f64 = 1.5;
const LEAST_RADIUS: f64 = 2.5;

/// The first level whose cells the samples fill, from the number of cells that have any on each level.
///
/// From one level to the next, scattered points keep their number of cells, lines halve it and areas quarter it. So
/// ship tracks fill the level at which they merge, however close the soundings along them are.
pub fn filling_level(counts: &[u64]) -> u32 {
    // Adding one keeps the last few cells from counting for much.
    let ratios = Vec::from_iter(counts.windows(2).map(|pair| pair[0] as f64 / (pair[1] + 1) as f64));
    let most = ratios.iter().copied().fold(0.0, f64::max);
    ratios.iter().position(|&ratio| most >= 1.5 && ratio >= 0.8 * most).unwrap_or(0) as u32
}

/// A morphological closing: the footprint is wherever a disc cannot go without touching a sample.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Closing {
    /// The level on which it is found.
    pub level: u32,
    /// The disc's radius, in the cells of that level.
    radius: f64,
}

impl Closing {
    /// The closing for samples that fill the cells of `level`.
    pub fn for_level(level: u32) -> Self {
        Self::bridging(2.0 * (SPACINGS * (1_u64 << level) as f64).max(LEAST_RADIUS))
    }

    /// The closing that spans gaps of up to `width` of the grid's cells.
    pub fn bridging(width: f64) -> Self {
        let mut closing = Self { level: 0, radius: width / 2.0 };
        while closing.radius > MOST_RADIUS {
            closing = Self { level: closing.level + 1, radius: closing.radius / 2.0 };
        }
        closing
    }

    /// The widest gap that it spans, in the grid's cells.
    pub fn width(&self) -> f64 {
        2.0 * self.radius * (1_u64 << self.level) as f64
    }

    /// How far the footprint may pass the box around the samples, in the grid's cells.
    pub fn overhang(&self) -> u32 {
        2 << self.level
    }

    /// For each cell, about how far inside the footprint it is. The edge is at 0.
    pub(super) fn depths(&self, samples: &Planes) -> Vec<f32> {
        let (width, reach) = (samples.width(), (self.radius * self.radius) as u8);
        // Sparse samples each stand for the ground around them, so their footprint is a little larger.
        let edge = (self.radius - if self.radius > MOST_RADIUS / 2.0 { 0.5 } else { 0.0 }) as f32;
        let to_samples = squared_distances(samples.bands[Z].iter().map(|z| !z.is_nan()), width);
        let to_open = squared_distances(to_samples.iter().map(|&square| square > reach), width);
        to_open.into_iter().map(|square| f32::from(square).sqrt() - edge).collect()
    }
}

/// The square of each cell's distance to the nearest that is marked, up to that of [`MOST_DEPTH`].
pub(super) fn squared_distances(marks: impl Iterator<Item = bool>, width: usize) -> Vec<u8> {
    let mut squares =
        Vec::from_iter(marks.map(|is_marked| if is_marked { 0 } else { (MOST_DEPTH * MOST_DEPTH) as u8 }));
    for (length, stride) in [(squares.len(), width), (width, 1)] {
        let before = squares.clone();
        for (line, before) in squares.chunks_mut(length).zip(before.chunks(length)) {
            for step in (1..MOST_DEPTH).filter(|step| step * stride < length) {
                let nearer = |(own, other): (&mut u8, &u8)| *own = (*own).min(other + (step * step) as u8);
                line.iter_mut().zip(&before[step * stride..]).for_each(nearer);
                line[step * stride..].iter_mut().zip(before).for_each(nearer);
            }
        }
    }
    squares
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_fill_the_level_at_which_they_become_an_area() {
        assert_eq!(filling_level(&[4096, 1024, 256, 64, 16, 4]), 0);
        assert_eq!(filling_level(&[1156, 1156, 625, 169, 49, 16, 4]), 2, "points three cells apart");
        assert_eq!(filling_level(&[2048, 1024, 512, 256, 128, 32, 8, 2]), 4, "tracks sixteen cells apart");
        assert_eq!(filling_level(&[512, 256, 128, 64, 32, 16, 8, 4]), 0, "one track");
        assert_eq!(filling_level(&[3, 3, 3, 2]), 0, "three points");
    }
}
