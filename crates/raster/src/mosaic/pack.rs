//! Planes as bytes. Only the cells that are not empty are stored, and a band that is the same in all is stored once.
//!
//! Packs can be joined end to end. Each is a head, its runs of cells, and then its bands, all little-endian.

use serde::{Deserialize, Serialize};
use swathe_core::Window;

use super::planes::{Planes, Z};
use crate::value_range;

/// Cells along the side of a tile, on every level. Tiles start at multiples of it.
pub const SIDE: usize = 256;
/// How far beyond its tile a step reads.
pub const HALO: u32 = 16;

/// The first column and row of the tile that holds `place`.
#[inline(always)]
pub fn corner_of(place: [i64; 2]) -> [i64; 2] {
    place.map(|at| at & -(SIDE as i64))
}

/// The cells of the tile that starts at `corner`.
pub fn tile_at(corner: [i64; 2]) -> Window {
    Window { first: corner, size: [SIDE as u32; 2] }
}

/// Some cells of one tile.
#[derive(Serialize, Deserialize)]
pub struct Pack {
    /// The least window that holds the cells.
    pub window: Window,
    /// How many cells there are.
    pub cells: u32,
    /// The least and greatest height.
    pub range: [f32; 2],
    /// The cells and their bands.
    #[serde(with = "swathe_core::bulk")]
    pub bytes: Vec<u8>,
}

/// Builds a pack from cells that come in row order.
pub(super) struct Packer {
    corner: [i64; 2],
    /// The row and column within the tile, and the length less one.
    runs: Vec<[u8; 3]>,
    pub bands: Vec<Vec<f32>>,
}

impl Packer {
    /// For the tile that holds `place`.
    pub fn new(place: [i64; 2], bands: usize) -> Self {
        Self { corner: corner_of(place), runs: Vec::new(), bands: vec![Vec::new(); bands] }
    }

    /// Adds `length` cells from a column and row on. The caller appends their values to the bands.
    #[inline(always)]
    pub fn mark(&mut self, [column, row]: [u8; 2], length: usize) {
        match self.runs.last_mut() {
            Some([own, from, more])
                if *own == row && usize::from(*from) + usize::from(*more) + 1 == usize::from(column) =>
            {
                *more += length as u8;
            }
            _ => self.runs.push([row, column, (length - 1) as u8]),
        }
    }

    pub fn finish(self) -> Option<Pack> {
        let (top, bottom) = (self.runs.first()?[0], self.runs.last()?[0]);
        let left = self.runs.iter().map(|run| run[1]).min()?;
        let right = self.runs.iter().map(|run| run[1] + run[2]).max()?;
        let cells = self.bands[Z].len() as u32;
        let differs =
            |band: &[f32]| band.iter().fold(false, |any, value| any | (value.to_bits() != band[0].to_bits()));
        let stored =
            Vec::from_iter(self.bands.iter().map(|band| if differs(band) { &band[..] } else { &band[..1] }));
        // The length is exact, since the memory of a stored pack is counted by it.
        let length =
            24 + 3 * self.runs.len() + stored.iter().map(|values| 4 + size_of_val(*values)).sum::<usize>();
        let mut bytes = Vec::with_capacity(length);
        bytes.extend(self.corner.iter().flat_map(|at| at.to_le_bytes()));
        bytes.extend(
            [self.runs.len() as u32, self.bands.len() as u32].iter().flat_map(|count| count.to_le_bytes()),
        );
        bytes.extend_from_slice(self.runs.as_flattened());
        for values in stored {
            bytes.extend((values.len() as u32).to_le_bytes());
            let start = bytes.len();
            bytes.resize(start + size_of_val(values), 0);
            let places = bytes[start..].as_chunks_mut().0.iter_mut();
            places.zip(values).for_each(|(place, value)| *place = value.to_le_bytes());
        }
        let first = [self.corner[0] + i64::from(left), self.corner[1] + i64::from(top)];
        let window = Window { first, size: [right - left, bottom - top].map(|more| u32::from(more) + 1) };
        Some(Pack { window, cells, range: value_range(&self.bands[Z]), bytes })
    }
}

/// One run of a pack's cells.
pub(super) struct Run<'a> {
    pub first: [i64; 2],
    pub length: usize,
    /// The number of its first cell within the pack.
    number: usize,
    bands: &'a [&'a [[u8; 4]]],
}

impl Run<'_> {
    #[inline(always)]
    pub fn value(&self, band: usize, cell: usize) -> f32 {
        let values = self.bands[band];
        f32::from_le_bytes(values[if values.len() == 1 { 0 } else { self.number + cell }])
    }
}

/// Calls `visit` with each run of the packs in `bytes`, in order.
#[inline(always)]
pub(super) fn each_run(mut bytes: &[u8], mut visit: impl FnMut(&Run)) {
    fn take<'a, const N: usize>(bytes: &mut &'a [u8], count: usize) -> &'a [[u8; N]] {
        bytes.split_off(..N * count).expect("a pack is whole").as_chunks().0
    }
    let count = |bytes: &mut &[u8]| u32::from_le_bytes(take(bytes, 1)[0]) as usize;
    while !bytes.is_empty() {
        let corner = [(); 2].map(|()| i64::from_le_bytes(take(&mut bytes, 1)[0]));
        let (runs, band_count) = (count(&mut bytes), count(&mut bytes));
        let (runs, mut bands, mut number) = (take::<3>(&mut bytes, runs), Vec::new(), 0);
        for _ in 0..band_count {
            let values = count(&mut bytes);
            bands.push(take::<4>(&mut bytes, values));
        }
        for &[row, column, more] in runs {
            let (first, length) =
                ([corner[0] + i64::from(column), corner[1] + i64::from(row)], usize::from(more) + 1);
            visit(&Run { first, length, number, bands: &bands });
            number += length;
        }
    }
}

impl Planes {
    /// The first `bands` bands of the cells that the packs in `bytes` have within `window`.
    pub fn unpack(bytes: &[u8], window: Window, bands: usize) -> Self {
        let (mut planes, columns, rows) = (Self::empty(window, bands), window.range(0), window.range(1));
        each_run(bytes, |run| {
            let (from, to) =
                (run.first[0].max(columns.start), (run.first[0] + run.length as i64).min(columns.end));
            if from < to && rows.contains(&run.first[1]) {
                let (at, skipped) = (planes.index([from, run.first[1]]), (from - run.first[0]) as usize);
                for (band, values) in planes.bands.iter_mut().zip(run.bands) {
                    let cells = &mut band[at..][..(to - from) as usize];
                    match values {
                        [only] => cells.fill(f32::from_le_bytes(*only)),
                        _ => {
                            let values = &values[run.number + skipped..];
                            cells
                                .iter_mut()
                                .zip(values)
                                .for_each(|(cell, value)| *cell = f32::from_le_bytes(*value));
                        }
                    }
                }
            }
        });
        planes
    }

    /// Packs the cells of `core`, which is within one tile. The tile's rims are packed apart, since they are all
    /// that its neighbours need.
    pub fn pack(&self, core: Window) -> Vec<Pack> {
        let corner = corner_of(core.first);
        let strips = [(0, HALO), (HALO, SIDE as u32 - 2 * HALO), (SIDE as u32 - HALO, HALO)];
        let parts = strips.into_iter().flat_map(|(top, height)| {
            let first = move |left: u32| [corner[0] + i64::from(left), corner[1] + i64::from(top)];
            strips.map(|(left, width)| Window { first: first(left), size: [width, height] })
        });
        parts.filter_map(|part| self.pack_whole(part.overlap(&core)?)).collect()
    }

    pub(super) fn pack_whole(&self, part: Window) -> Option<Pack> {
        let mut packer = Packer::new(part.first, self.bands.len());
        for row in part.range(1) {
            let start = self.index([part.first[0], row]);
            let (heights, mut from) = (&self.bands[Z][start..][..part.size[0] as usize], 0);
            while let Some(skipped) = heights[from..].iter().position(|z| !z.is_nan()) {
                from += skipped;
                let length = heights[from..].iter().position(|z| z.is_nan()).unwrap_or(heights.len() - from);
                packer.mark([(part.first[0] + from as i64) as u8, row as u8], length);
                for (packed, band) in packer.bands.iter_mut().zip(&self.bands) {
                    packed.extend_from_slice(&band[start + from..][..length]);
                }
                from += length;
            }
        }
        packer.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unpacking_gives_back_any_part_of_what_was_packed() {
        let mut random = fastrand::Rng::with_seed(1);
        for share in [0.001, 0.5, 1.0] {
            let tile = Window { first: [-256, 512], size: [256; 2] };
            let mut planes = Planes::empty(tile, 3);
            for at in (0..SIDE * SIDE).filter(|_| random.f64() < share) {
                (planes.bands[0][at], planes.bands[1][at], planes.bands[2][at]) =
                    (at as f32, 7.0, -(at as f32));
            }
            let bytes = Vec::from_iter(planes.pack(tile).into_iter().flat_map(|pack| pack.bytes));
            let part = Window { first: [-250, 520], size: [250, 100] };
            let bits = |planes: Planes| Vec::from_iter(planes.bands.concat().into_iter().map(f32::to_bits));
            assert_eq!(bits(Planes::unpack(&bytes, part, 3)), bits(planes.cropped(part)));
        }
    }
}
