//! Moving, dividing and cutting closed rings, whose last vertex repeats the first.

use swathe_core::Extent;
pub use swathe_core::ring::{Ring, contains, signed_area, turn};

/// The same ring, moved along x.
pub fn shifted(ring: &[[f64; 2]], by: f64) -> Ring {
    ring.iter().map(|&[x, y]| [x + by, y]).collect()
}

/// The same ring, with no edge longer than `step` along either axis.
pub fn densified(ring: &[[f64; 2]], step: f64) -> impl Iterator<Item = [f64; 2]> {
    let divided = move |edge: &[[f64; 2]]| {
        let ([x, y], [dx, dy]) = (edge[0], [edge[1][0] - edge[0][0], edge[1][1] - edge[0][1]]);
        let count = (dx.abs().max(dy.abs()) / step).ceil().max(1.0);
        (0..count as u32).map(move |index| f64::from(index) / count).map(move |t| [x + t * dx, y + t * dy])
    };
    ring.windows(2).flat_map(divided).chain(ring.last().copied())
}

/// The part within `area`. Separate pieces stay joined along its sides, by edges that enclose nothing.
pub fn clipped(mut ring: Ring, area: &Extent) -> Ring {
    for (axis, limit, sign) in
        [(0, area.west, 1.0), (0, area.east, -1.0), (1, area.south, 1.0), (1, area.north, -1.0)]
    {
        let is_inside = |at: &[f64; 2]| (at[axis] - limit) * sign >= 0.0;
        if ring.iter().all(is_inside) {
            continue;
        }
        let mut kept = Ring::new();
        for edge in ring.windows(2) {
            let (from, to) = (edge[0], edge[1]);
            kept.extend(Some(from).filter(is_inside));
            if is_inside(&from) != is_inside(&to) {
                let along = (limit - from[axis]) / (to[axis] - from[axis]);
                let mut crossing = [limit; 2];
                crossing[1 - axis] = from[1 - axis] + along * (to[1 - axis] - from[1 - axis]);
                kept.push(crossing);
            }
        }
        kept.extend(kept.first().copied());
        ring = kept;
    }
    ring
}

/// Makes x continuous on a map that repeats every `period`, across each edge that `is_jump`. Returns whether the
/// ring then ends where it began, which one around a pole does not.
pub fn unwrap(ring: &mut [[f64; 2]], period: f64, is_jump: impl Fn(f64, f64) -> bool) -> bool {
    let (mut previous, mut turns) = (ring.first().map_or(0.0, |first| first[0]), 0.0);
    for [x, _] in ring.iter_mut() {
        if is_jump(previous, *x) {
            turns -= ((*x - previous) / period).round();
        }
        previous = *x;
        *x += turns * period;
    }
    ring.first().zip(ring.last()).is_none_or(|(first, last)| (last[0] - first[0]).abs() < period / 2.0)
}

/// Closes a ring that ends a whole turn of longitude from where it began, through the nearer pole.
pub fn close_at_pole(ring: &mut Ring) {
    let (first, last) = (ring[0], ring[ring.len() - 1]);
    let pole = 90_f64.copysign(Extent::around(&*ring).centre()[1]);
    ring.extend([[last[0], pole], [first[0], pole], first]);
}

/// The multiples of `period` by which `own` can be moved along x to overlap `other`.
pub fn turns(own: &Extent, other: &Extent, period: Option<f64>) -> impl Iterator<Item = f64> + use<> {
    let range = period.map_or(0..=0, |period| {
        let [least, most] =
            [other.west - own.east, other.east - own.west].map(|gap| (gap / period).clamp(-4.0, 4.0));
        least.ceil() as i32..=most.floor() as i32
    });
    range.map(move |turn| f64::from(turn) * period.unwrap_or(0.0))
}
