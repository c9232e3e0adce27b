//! Plane geometry of closed rings, whose last vertex repeats the first.

/// An outline or a hole.
pub type Ring = Vec<[f64; 2]>;

/// Twice the signed area of a triangle, positive if its corners run anticlockwise.
#[inline]
pub fn turn(a: [f64; 2], b: [f64; 2], c: [f64; 2]) -> f64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

/// The ring's area, positive if it runs anticlockwise.
pub fn signed_area(ring: &[[f64; 2]]) -> f64 {
    ring.windows(2).map(|edge| turn(ring[0], edge[0], edge[1])).sum::<f64>() / 2.0
}

/// Whether the point is inside the ring, by the even-odd rule.
pub fn contains(ring: &[[f64; 2]], at: [f64; 2]) -> bool {
    let is_to_the_east = |edge: &&[[f64; 2]]| {
        let rises = edge[1][1] > at[1];
        (edge[0][1] > at[1]) != rises && (turn(edge[0], edge[1], at) > 0.0) == rises
    };
    ring.windows(2).filter(is_to_the_east).count() % 2 == 1
}
