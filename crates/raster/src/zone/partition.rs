//! The pairs of edges that may meet, where long edges lie so close that boxes around them do not tell.
//!
//! Lines divide the edges again and again. A line may run along an edge, so that it passes between its neighbours
//! whichever way they point. The choice of lines decides only the speed: edges that meet share a side of every line.

use swathe_core::Extent;

use super::Edge;

/// So many pieces are compared pair by pair.
const FEW: usize = 16;
const SAMPLE: usize = 16;
/// The lines along edges that are tried on each sample.
const EDGE_LINES: usize = 3;
const ATTEMPTS: usize = 8;
/// Of the greatest coordinate: more than all the cuts of one edge can move it by.
const MARGIN: f64 = 256.0 * f64::EPSILON;
/// Its multiples spread evenly, and keep step with no pattern in a ring.
const GOLDEN: f64 = 0.618_033_988_749_895;

/// The part of an edge that is within one division.
#[derive(Clone, Copy)]
struct Piece {
    ends: Edge,
    edge: usize,
}

#[derive(Clone, Copy)]
struct Line {
    through: [f64; 2],
    /// Of length 1.
    normal: [f64; 2],
}

/// Gives `compare` at least every pair of edges that meet, the earlier first, until it fails.
pub fn near_pairs<E>(
    edges: &[Edge],
    mut compare: impl FnMut(usize, usize) -> Result<(), E>,
) -> Result<(), E> {
    let margin = MARGIN * edges.as_flattened().as_flattened().iter().fold(0.0, |most, at| at.abs().max(most));
    let mut divisions =
        vec![edges.iter().zip(0..).map(|(&ends, edge)| Piece { ends, edge }).collect::<Vec<_>>()];
    while let Some(pieces) = divisions.pop() {
        let attempts = if pieces.len() > FEW { ATTEMPTS } else { 0 };
        if let Some(halves) = (0..attempts).find_map(|attempt| halves(&pieces, attempt, margin)) {
            divisions.extend(halves);
            continue;
        }
        let boxes: Vec<_> =
            pieces.iter().map(|piece| Extent::around(&piece.ends).widened(margin, margin)).collect();
        for first in 0..pieces.len() {
            for second in (first + 1..pieces.len()).filter(|&second| boxes[first].meets(&boxes[second])) {
                compare(pieces[first].edge, pieces[second].edge)?;
            }
        }
    }
    Ok(())
}

/// The two sides of the line that best divides a sample, if they have fewer pairs than the whole.
fn halves(pieces: &[Piece], attempt: usize, margin: f64) -> Option<[Vec<Piece>; 2]> {
    let sample: [Piece; SAMPLE] = std::array::from_fn(|index| {
        let share = (0.5 + (attempt * SAMPLE + index) as f64 * GOLDEN).fract();
        pieces[(share * pieces.len() as f64) as usize]
    });
    let upright = [0, 1].map(|axis| {
        let mut places = sample.map(|piece| piece.ends[0][axis]);
        places.sort_by(f64::total_cmp);
        Line { through: [places[SAMPLE / 2]; 2], normal: [0, 1].map(|own| f64::from(own == axis)) }
    });
    let cost = |line: &Line| {
        let [left, right] = [1.0, -1.0].map(|side| line.parts(&sample, side, margin).count());
        (left + right) * left.max(right)
    };
    let line = sample[..EDGE_LINES].iter().filter_map(Line::along).chain(upright).min_by_key(cost)?;
    let halves = [1.0, -1.0].map(|side| line.parts(pieces, side, margin).collect::<Vec<_>>());
    let pairs = |pieces: &[Piece]| (pieces.len() as f64).powi(2);
    (pairs(&halves[0]) + pairs(&halves[1]) < 0.85 * pairs(pieces)).then_some(halves)
}

impl Line {
    fn along(&Piece { ends: [from, to], .. }: &Piece) -> Option<Self> {
        let [dx, dy] = [to[0] - from[0], to[1] - from[1]];
        let length = (dx * dx + dy * dy).sqrt();
        length.is_normal().then(|| Self { through: from, normal: [-dy / length, dx / length] })
    }

    /// What lies on one `side` of it, 1 or -1, or within `margin` of that.
    fn parts(self, pieces: &[Piece], side: f64, margin: f64) -> impl Iterator<Item = Piece> {
        let Self { through, normal } = self;
        let depth = move |[x, y]: [f64; 2]| {
            side * ((x - through[0]) * normal[0] + (y - through[1]) * normal[1]) + margin
        };
        pieces.iter().filter_map(move |&Piece { ends: [from, to], edge }| {
            let (first, last) = (depth(from), depth(to));
            let cut = || [0, 1].map(|axis| from[axis] + first / (first - last) * (to[axis] - from[axis]));
            let ends = match (first >= 0.0, last >= 0.0) {
                (true, true) => [from, to],
                (true, false) => [from, cut()],
                (false, true) => [cut(), to],
                (false, false) => return None,
            };
            Some(Piece { ends, edge })
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::{super::rings::turn, *};

    fn pairs_of(vertices: &[[f64; 2]]) -> (Vec<Edge>, Vec<[usize; 2]>) {
        let (edges, mut pairs) =
            (vertices.windows(2).map(|edge| [edge[0], edge[1]]).collect::<Vec<_>>(), Vec::new());
        near_pairs::<()>(&edges, |first, second| {
            pairs.push([first, second]);
            Ok(())
        })
        .unwrap();
        (edges, pairs)
    }

    #[test]
    fn every_pair_that_meets_is_given() {
        let mut random = fastrand::Rng::with_seed(1);
        for reach in 1..20 {
            // Whole numbers make many edges touch or run along each other, and make the test of that exact.
            let mut at = [500_000.0, 5_000_000.0];
            let mut walk = |_| {
                at = at.map(|at| at + f64::from(random.i32(-reach..=reach)));
                at
            };
            let (edges, pairs) = pairs_of(&(0..300).map(&mut walk).collect::<Vec<_>>());
            let pairs: HashSet<_> = pairs.into_iter().collect();
            let reaches = |[from, to]: Edge, [a, b]: Edge| turn(from, to, a) * turn(from, to, b) <= 0.0;
            for (second, &b) in edges.iter().enumerate() {
                for (first, &a) in edges[..second].iter().enumerate() {
                    let meet =
                        Extent::around(&a).meets(&Extent::around(&b)) && reaches(a, b) && reaches(b, a);
                    assert!(!meet || pairs.contains(&[first, second]), "{a:?} and {b:?}");
                }
            }
        }
    }

    #[test]
    fn jagged_outlines_give_a_few_pairs_for_each_edge() {
        let (count, mut random) = (20_000, fastrand::Rng::with_seed(1));
        let polar = |angle: f64, radius: f64| [radius * angle.cos(), radius * angle.sin()];
        let steps = || (0..count).map(f64::from);
        let star = steps().map(|step| polar(step * 3.1e-4, 100.0 + random.f64() * 800.0)).collect();
        let comb = steps().map(|step| [step * 0.01 + step % 2.0 * 900.0, step % 2.0 * 700.0]).collect();
        let chevrons = steps().map(|step| (step * 0.01, [-1.0, 0.0, 1.0, 0.0][step as usize % 4]));
        let chevrons =
            chevrons.map(|(rise, side): (f64, f64)| [side * 900.0, rise + side.abs() * 900.0]).collect();
        let spiral =
            steps().map(|step| polar(step * std::f64::consts::TAU / 9.0, 500.0 + step * 0.01)).collect();
        let shapes: [Vec<_>; 4] = [star, comb, chevrons, spiral];
        for (shape, vertices) in shapes.iter().enumerate() {
            let pairs = pairs_of(vertices).1.len();
            assert!(pairs < 60 * vertices.len(), "{pairs} pairs of shape {shape}");
        }
    }
}
