//! The edges that the boxes of a region share. A point on one belongs to the box east or south of it, as it would to
//! a grid's cell, and every other edge keeps its points.

use swathe_core::{Extent, Region};

use crate::{
    planner::Plan,
    region::Area,
    work::{Test, Verdict},
};

/// The lines and corners of `own` whose points go to others of `boxes`, in the coordinates of those.
pub fn ceded(own: &Region, boxes: &[Region]) -> Vec<[f64; 4]> {
    // Edges that were computed may differ in their last digits.
    let meet = |a: f64, b: f64| (a - b).abs() <= 1e-14 * a.abs().max(b.abs());
    let (ours, mut parts) = (own.extent, Vec::new());
    for theirs in boxes.iter().filter(|other| other.crs == own.crs).map(|other| other.extent) {
        let wraps = ours.fits_degrees() && theirs.fits_degrees();
        let is_east_of =
            |a: Extent, b: Extent| meet(a.west, b.east) || wraps && a != b && meet(a.west + 360.0, b.east);
        let [south, north] = [ours.south.max(theirs.south), ours.north.min(theirs.north)];
        let [west, east] = [ours.west.max(theirs.west), ours.east.min(theirs.east)];
        if is_east_of(theirs, ours) && (south <= north || meet(south, north)) {
            // Two boxes that circle the globe each cede one edge.
            let far = if meet(theirs.west, ours.east) { theirs.west.max(ours.east) } else { theirs.west };
            parts.push([theirs.west, far, south.min(north), north.max(south)]);
        } else if meet(theirs.north, ours.south) && west < east && !meet(west, east) {
            parts.push([west, east, theirs.north.min(ours.south), theirs.north]);
        }
    }
    parts
}

impl Plan<'_> {
    /// Removes the points that other boxes take.
    pub fn cede_edges(&mut self) {
        let Some(region) = self.region else { return };
        let verdict = Verdict { invert: true, ..Verdict::default() };
        for &edges in &self.options.region_cedes {
            let mut line: Area = region.clone();
            line.extent = edges.into();
            for flow in &mut self.flows {
                flow.filter(Test::Within(flow.placement_in(&line).into(), None), &verdict);
            }
        }
    }
}
