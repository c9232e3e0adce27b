//! The delivery as one small raster, for its maps and for the voids that no single file shows.

use swathe_core::{Extent, floor};

use crate::{
    coverage::{CellKey, area, side, square},
    files::{CheckedFile, majority},
    overlaps::Overlap,
    voids::{Void, find_voids},
};

const MAX_SIDE: f64 = 1000.0;

/// Of the files in the commonest CRS. Rows run from the south.
pub struct Mosaic<'f, 'a> {
    pub files: Vec<&'f CheckedFile<'a>>,
    /// What the files cover, less stray points.
    pub frame: Extent,
    pub level: u32,
    /// The south-west pixel.
    pub first: CellKey,
    pub rows: usize,
    pub columns: usize,
    pub pixels: Vec<Pixel>,
    pub voids: Vec<Void>,
}

#[derive(Clone, Copy, Default)]
pub struct Pixel {
    points: f32,
    /// The area of the pixel that files cover, each counted apart.
    covered: f32,
}

impl<'f, 'a> Mosaic<'f, 'a> {
    /// `None` if no file covers any area.
    pub fn new(files: &'f [CheckedFile<'a>]) -> Option<Self> {
        let files = majority(files.iter().filter(|file| file.area() > 0.0), CheckedFile::shares_plane);
        let frame = files.iter().fold(Extent::EMPTY, |all, file| all.union(&without_strays(file)));
        let mut level = files.iter().map(|file| file.measured.coverage.level).min()?;
        let longest = (frame.east - frame.west).max(frame.north - frame.south);
        if area(&frame) <= 0.0 {
            return None;
        }
        while longest / side(level) > MAX_SIDE {
            level += 1;
        }
        let [first, last] = corners(&frame, level);
        let [rows, columns] = [0, 1].map(|axis| (last[axis] - first[axis] + 1) as usize);
        let pixels = vec![Pixel::default(); rows * columns];
        let mut mosaic = Self { files, frame, level, first, rows, columns, pixels, voids: Vec::new() };
        for file in mosaic.files.clone() {
            let coverage = &file.measured.coverage;
            for &(key, points) in &coverage.cells {
                mosaic.spread(&square(key, coverage.level).intersection(&file.measured.extent), points);
            }
        }
        let keys = (0..rows * columns).filter(|&at| mosaic.pixels[at].points > 0.0);
        let keys: Vec<_> =
            keys.map(|at| [first[0] + (at / columns) as i64, first[1] + (at % columns) as i64]).collect();
        mosaic.voids = find_voids(&keys, level);
        Some(mosaic)
    }

    /// Shares a cell's points among the pixels that it meets.
    fn spread(&mut self, cell: &Extent, points: u64) {
        let shown = cell.intersection(&self.frame);
        if area(&shown) > 0.0 {
            let [first, last] = corners(&shown, self.level);
            for key in (first[0]..=last[0]).flat_map(|row| (first[1]..=last[1]).map(move |at| [row, at])) {
                let (part, at) = (area(&square(key, self.level).intersection(&shown)), self.place(key));
                self.pixels[at].points += (points as f64 * part / area(cell)) as f32;
                self.pixels[at].covered += part as f32;
            }
        }
    }

    pub fn place(&self, [row, column]: CellKey) -> usize {
        (row - self.first[0]) as usize * self.columns + (column - self.first[1]) as usize
    }

    /// The outer edges of the pixels.
    pub fn extent(&self) -> Extent {
        let last = [self.first[0] + self.rows as i64 - 1, self.first[1] + self.columns as i64 - 1];
        square(self.first, self.level).union(&square(last, self.level))
    }

    /// A pixel's area, in square metres.
    pub fn pixel_area(&self) -> f64 {
        side(self.level) * side(self.level) * self.files[0].area_scale()
    }

    /// Points to the square metre, where there are any. Files that overlap add up.
    pub fn density(&self, pixel: Pixel) -> Option<f64> {
        let covered = (f64::from(pixel.covered) * self.files[0].area_scale()).min(self.pixel_area());
        (pixel.points > 0.0).then(|| f64::from(pixel.points) / covered)
    }

    /// The voids that no file has found in itself, such as a missing tile, or a lake that the next tile closes.
    pub fn voids_between_files(&self) -> impl Iterator<Item = &Void> {
        let has_found = |void: &Void, CheckedFile { measured, .. }: &CheckedFile| {
            let bounds = measured.extent.widened(side(self.level), side(self.level));
            let mut listed = measured.largest_voids.iter();
            bounds.union(&void.extent) == bounds
                && (measured.void_count > listed.len() || listed.any(|(_, own)| own.meets(&void.extent)))
        };
        self.voids.iter().filter(move |void| !self.files.iter().any(|file| has_found(void, file)))
    }

    pub fn shows(&self, overlap: &Overlap, files: &[CheckedFile<'a>]) -> bool {
        files[overlap.files[0]].shares_plane(self.files[0])
    }
}

/// The south-west and north-east pixels that an extent meets.
fn corners(extent: &Extent, level: u32) -> [CellKey; 2] {
    [[extent.south, extent.west], [extent.north, extent.east]].map(|at| at.map(|at| floor(at / side(level))))
}

/// The bounds of a file's cells that have a neighbour. One point far away would otherwise shrink the map to a dot.
fn without_strays(file: &CheckedFile) -> Extent {
    let coverage = &file.measured.coverage;
    let joined = coverage.keys().filter(|&key| coverage.cells.len() == 1 || coverage.count_around(key) > 1);
    let joined = joined.fold(Extent::EMPTY, |all, key| all.union(&square(key, coverage.level)));
    if joined.is_empty() { joined } else { joined.intersection(&file.measured.extent) }
}
