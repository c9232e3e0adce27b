//! The ground that two files both cover.

use swathe_core::{Extent, ExtentTree};

use crate::{
    census::Measured,
    coverage::{area, coarser, square},
    files::CheckedFile,
};

/// Files that all cover one place make pairs by the square of their number.
pub const MAX_OVERLAPS: usize = 10_000;
/// A file that covers this much of its bounding box is taken for a rectangle.
const RECTANGULAR: f64 = 0.9;

pub struct Overlap {
    /// Places in the list of files, in order.
    pub files: [usize; 2],
    /// In square metres.
    pub area: f64,
    pub extent: Extent,
}

/// The first [`MAX_OVERLAPS`] pairs. Only files in one CRS are compared.
pub fn find_overlaps(files: &[CheckedFile]) -> Vec<Overlap> {
    let occupied: Vec<_> = (0..files.len()).filter(|&file| files[file].measured.counts.points > 0).collect();
    let tree = ExtentTree::new(occupied.iter().map(|&file| files[file].measured.extent));
    let pairs = occupied.iter().flat_map(|&first| {
        let near = tree.meeting(&files[first].measured.extent).into_iter().map(|place| occupied[place]);
        near.filter(move |&second| second > first).map(move |second| [first, second])
    });
    let overlap = |pair: [usize; 2]| {
        let [first, second] = pair.map(|file| &files[file]);
        let (area, extent) =
            first.shares_plane(second).then(|| shared(&first.measured, &second.measured))??;
        Some(Overlap { files: pair, area: area * first.area_scale(), extent })
    };
    pairs.filter_map(overlap).take(MAX_OVERLAPS).collect()
}

/// The area and extent of what both cover. Files that only meet also share the cells along their border, so an
/// overlap needs a cell well inside one of them, or two rectangles that cross by more than the points' spacing.
fn shared(one: &Measured, other: &Measured) -> Option<(f64, Extent)> {
    let both = one.extent.intersection(&other.extent);
    let narrowest = (both.east - both.west).min(both.north - both.south);
    let crosses = |file: &Measured| {
        file.area >= RECTANGULAR * area(&file.extent)
            && narrowest > (file.area / file.counts.points as f64).sqrt()
    };
    let mut is_real = crosses(one) && crosses(other);
    let (mut fine, mut coarse) = (&one.coverage, &other.coverage);
    if fine.level > coarse.level {
        (fine, coarse) = (coarse, fine);
    }
    let (levels, mut total, mut extent) = (coarse.level - fine.level, 0.0, Extent::EMPTY);
    for key in fine.keys() {
        let (part, above) = (square(key, fine.level).intersection(&both), coarser(key, levels));
        if area(&part) > 0.0 && coarse.has(above) {
            is_real =
                is_real || coarse.count_around(above) == 9 || levels == 0 && fine.count_around(key) == 9;
            (total, extent) = (total + area(&part), extent.union(&part));
        }
    }
    is_real.then_some((total, extent)).filter(|_| total > 0.0)
}
