//! Tracing the polygons that a set of cells makes.

/// Corners of cells, as a column and a row. The last is the first again.
type Ring = Vec<[u32; 2]>;

/// A valid polygon for each patch of cells that share sides: its outline, and then its holes. `cells` is in row order.
pub fn outlines(cells: &[bool], width: usize) -> Vec<Vec<Ring>> {
    // A border of empty cells spares every check of bounds.
    let stride = width + 2;
    let mut patches = vec![EMPTY; stride * (cells.len() / width + 2)];
    for (row, labels) in cells.chunks_exact(width).zip(patches[stride..].chunks_exact_mut(stride)) {
        for (&is_set, label) in row.iter().zip(&mut labels[1..]) {
            *label = if is_set { UNLABELLED } else { EMPTY };
        }
    }
    let mut polygons: Vec<Vec<Ring>> = Vec::new();
    let mut is_traced = vec![false; patches.len()];
    for cell in stride..patches.len() - stride {
        if patches[cell] == UNLABELLED {
            flood(&mut patches, stride, cell, polygons.len() as u32);
            polygons.push(Vec::new());
        }
        // Every ring passes along the top of some cell. The first that is met of a patch is its outline.
        if patches[cell] != EMPTY && patches[cell - stride] == EMPTY && !is_traced[cell] {
            polygons[patches[cell] as usize].push(trace(&patches, stride, cell, &mut is_traced));
        }
    }
    polygons
}

const EMPTY: u32 = u32::MAX;
const UNLABELLED: u32 = u32::MAX - 1;

fn flood(patches: &mut [u32], stride: usize, start: usize, label: u32) {
    let mut pending = vec![start];
    patches[start] = label;
    while let Some(cell) = pending.pop() {
        for next in [cell - stride, cell + stride, cell - 1, cell + 1] {
            if patches[next] == UNLABELLED {
                patches[next] = label;
                pending.push(next);
            }
        }
    }
}

/// Follows a patch's edge westward from the top of `start`, with the patch on the left.
fn trace(patches: &[u32], stride: usize, start: usize, is_traced: &mut [bool]) -> Ring {
    // West, south, east and north, each a left turn from the last.
    let steps = [-1, stride as isize, 1, -(stride as isize)];
    // For each heading, the corner of its cell that an edge ends at.
    let ends = [[0, 0], [0, 1], [1, 1], [1, 0]];
    let (label, mut cell, mut heading, mut ring) = (patches[start], start, 0, Ring::new());
    loop {
        is_traced[cell] |= heading == 0;
        let right = (heading + 3) % 4;
        let ahead = cell.wrapping_add_signed(steps[heading]);
        let across = ahead.wrapping_add_signed(steps[right]);
        let corner = [cell % stride - 1 + ends[heading][0], cell / stride - 1 + ends[heading][1]];
        // Crossing where a patch touches itself at a corner leaves a hole that touches the outline, which is valid. A
        // ring that touched itself would not be.
        let turned = match (patches[across] == label, patches[ahead] == label) {
            (true, _) => (across, right),
            (false, true) => (ahead, heading),
            (false, false) => (cell, (heading + 1) % 4),
        };
        ring.extend((turned.1 != heading).then(|| corner.map(|at| at as u32)));
        (cell, heading) = turned;
        if (cell, heading) == (start, 0) {
            ring.push(ring[0]);
            return ring;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Positive for a ring that is anticlockwise once rows run southward.
    fn area(ring: &Ring) -> i64 {
        let cross =
            |pair: &[[u32; 2]]| i64::from(pair[1][0] * pair[0][1]) - i64::from(pair[0][0] * pair[1][1]);
        ring.windows(2).map(cross).sum::<i64>() / 2
    }

    #[test]
    fn the_polygons_have_the_area_of_the_cells_and_no_ring_touches_itself() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..200 {
            let (width, share) = (random.usize(1..14), random.f32());
            let cells = Vec::from_iter((0..width * random.usize(1..14)).map(|_| random.f32() < share));
            let polygons = outlines(&cells, width);
            let count = cells.iter().filter(|&&is_set| is_set).count() as i64;
            assert_eq!(polygons.iter().flatten().map(area).sum::<i64>(), count);
            for (position, ring) in polygons.iter().flat_map(|rings| rings.iter().enumerate()) {
                assert_eq!(area(ring) > 0, position == 0);
                assert_eq!(std::collections::BTreeSet::from_iter(ring).len(), ring.len() - 1);
            }
        }
    }
}
