//! Choosing tiles from the counts of points in squares.

use swathe_points::tile::Square;

/// When a square is divided.
#[derive(Clone, Copy)]
pub struct Limits {
    /// No square of this level is divided for its points.
    pub least_level: u8,
    /// A square of this level is divided only if it has more than `most_points`.
    pub preferred_level: u8,
    /// Every square above this level is divided.
    pub greatest_level: u8,
    /// A square above the preferred level is divided if it has more.
    pub usual_points: u64,
    pub most_points: u64,
}

/// The leaves of a quadtree.
#[derive(Default)]
pub struct Layout {
    /// Each tile, with the squares whose points are in it.
    pub tiles: Vec<(Square, Vec<Square>)>,
    /// The leaves that have no points. They may be of any level.
    pub empty: Vec<Square>,
    /// Squares that span several tiles. The layout is final once their points have been sorted more finely.
    pub straddling: Vec<Square>,
}

impl Limits {
    fn divides(&self, level: u8, points: u64) -> bool {
        let limit = if level > self.preferred_level { self.usual_points } else { self.most_points };
        level > self.greatest_level || level > self.least_level && points > limit
    }
}

impl Layout {
    /// `counts` has the points that were sorted into each square.
    pub fn new(counts: Vec<(Square, u64)>, limits: &Limits) -> Self {
        let mut layout = Self::default();
        let roots =
            [[-1, -1], [0, -1], [-1, 0], [0, 0]].map(|place| Square { level: Square::TOP_LEVEL, place });
        layout.share_out(roots, counts, limits);
        layout
    }

    fn share_out(&mut self, quarters: [Square; 4], mut counts: Vec<(Square, u64)>, limits: &Limits) {
        for node in quarters {
            let mut inside: Vec<_> =
                counts.extract_if(.., |(square, _)| square.ancestor(node.level) == node).collect();
            if inside.is_empty() {
                self.empty.push(node);
            } else if limits.divides(node.level, inside.iter().map(|(_, points)| points).sum()) {
                self.straddling
                    .extend(inside.extract_if(.., |(square, _)| *square == node).map(|(square, _)| square));
                self.share_out(node.quarters(), inside, limits);
            } else {
                self.tiles.push((node, inside.into_iter().map(|(square, _)| square).collect()));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: Limits =
        Limits { least_level: 2, preferred_level: 4, greatest_level: 6, usual_points: 10, most_points: 100 };

    fn tiles(counts: &[(Square, u64)]) -> Vec<Square> {
        Layout::new(counts.to_vec(), &LIMITS).tiles.into_iter().map(|(tile, _)| tile).collect()
    }

    #[test]
    fn a_tile_is_as_large_as_its_count_allows() {
        let spot = Square { level: 0, place: [-70, 5] };
        for (points, level) in [(10, 6), (100, 4), (1_000_000, 2)] {
            assert_eq!(tiles(&[(spot, points)]), [spot.ancestor(level)]);
        }
    }

    #[test]
    fn a_square_over_crowded_ones_straddles() {
        let (small, large) = (Square { level: 2, place: [0, 0] }, Square { level: 5, place: [0, 0] });
        assert_eq!(Layout::new(vec![(small, 50), (large, 1)], &LIMITS).straddling, [large]);
        assert_eq!(tiles(&[(small, 5), (large, 1)]), [large.ancestor(6)]);
    }
}
