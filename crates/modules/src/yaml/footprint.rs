//! Footprints in GeoJSON, and whether they meet a region.

use serde_json::{Value, json};
use swathe_core::Extent;
use swathe_formats::features::Ring;

use super::template::members;

/// The footprint of a box. If its west is greater than its east, it crosses the antimeridian.
pub fn of_box(&Extent { west, east, south, north }: &Extent) -> Value {
    let east = if west > east { east + 360.0 } else { east };
    of_polygons(vec![vec![vec![[west, south], [east, south], [east, north], [west, north], [west, south]]]])
}

/// The footprint of some polygons, each an outline followed by its holes. Null if there are none.
pub fn of_polygons(polygons: Vec<Vec<Ring>>) -> Value {
    match &polygons[..] {
        [] => Value::Null,
        [only] => json!({ "type": "Polygon", "coordinates": only }),
        _ => json!({ "type": "MultiPolygon", "coordinates": polygons }),
    }
}

/// Reads a GeoJSON ring, leaving out any heights.
pub fn ring(positions: &Value) -> Ring {
    let position = |position: &Value| Some([position[0].as_f64()?, position[1].as_f64()?]);
    members(positions).iter().filter_map(position).collect()
}

/// Whether a footprint overlaps or touches any of `sides`. Longitudes wrap, and anything but a polygon always counts.
pub fn meets(geometry: &Value, sides: &[Extent]) -> bool {
    let polygons = match geometry["type"].as_str() {
        Some("Polygon") => std::slice::from_ref(&geometry["coordinates"]),
        Some("MultiPolygon") => members(&geometry["coordinates"]),
        _ => return true,
    };
    polygons.iter().any(|polygon| {
        let rings: Vec<_> = members(polygon).iter().map(ring).collect();

        sides
            .iter()
            .any(|side| [0.0, -360.0, 360.0].iter().any(|&turn| overlaps(&rings, &side.shifted(turn))))
    })
}

fn overlaps(rings: &[Ring], area: &Extent) -> bool {
    let &Extent { west, east, south, north } = area;
    let mut holds_corner = false;
    for (&[ax, ay], &[bx, by]) in rings.iter().flat_map(|ring| ring.iter().zip(ring.iter().cycle().skip(1))) {
        let turns = [[west, south], [east, south], [east, north], [west, north]]
            .map(|[x, y]| (bx - ax) * (y - ay) - (by - ay) * (x - ax));
        let is_to_one_side = turns.iter().all(|turn| *turn > 0.0) || turns.iter().all(|turn| *turn < 0.0);
        if !is_to_one_side && Extent::around(&[[ax, ay], [bx, by]]).meets(area) {
            return true;
        }
        holds_corner ^= (ay > south) != (by > south) && (turns[0] > 0.0) == (by > ay);
    }
    holds_corner
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diamond_with_a_hole_meets_the_boxes_that_arithmetic_says() {
        let diamond = |r: f64| vec![[-200.0 + r, 0.0], [-200.0, r], [-200.0 - r, 0.0], [-200.0, -r]];
        let geometry = of_polygons(vec![vec![diamond(10.0), diamond(5.0)]]);
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let [x, y, width, height] =
                [-13..13, -13..13, 1..5, 1..5].map(|range| f64::from(random.i32(range)));
            let nearest = 0_f64.clamp(x, x + width).abs() + 0_f64.clamp(y, y + height).abs();
            let farthest = x.abs().max((x + width).abs()) + y.abs().max((y + height).abs());
            let side = Extent::from([x + 160.0, x + 160.0 + width, y, y + height]);
            assert_eq!(meets(&geometry, &[side]), nearest <= 10.0 && farthest >= 5.0, "{side}");
        }
    }
}
