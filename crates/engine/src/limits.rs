//! Widening limits and edges by a file's rounding, so that a value which is meant to be on one is
//! kept.

use swathe_core::Extent;
use swathe_crs::Crs;
use swathe_formats::rounding::{ARITHMETIC, Rounding};
use swathe_sources::{region::Area, source::Source};

use crate::{
    pipeline::Pipeline,
    placement::keeps_numbers,
    step::{Change, Effects},
};

impl Pipeline<'_> {
    /// How the values of a column are rounded, after the steps so far.
    pub fn rounding(&self, column: &str) -> Rounding {
        let after = |rounding: Rounding, effects: Effects| match effects.change_of(column) {
            Some(Change::Rescaled { factor, offset }) => rounding.rescaled(factor, offset),
            Some(Change::Recomputed) => Rounding::NONE,
            Some(Change::Flagged(_)) | None => rounding,
        };
        self.effects().fold(self.source.reader.rounding(column), after)
    }

    /// The extent of `area`, widened to hold the points that are on its edges.
    pub fn with_edges(&self, area: &Area) -> Extent {
        let ([x, y], Extent { west, east, south, north }) = (self.rounding_in(area), area.extent);
        let ([west, east], [south, north]) = (x.widened([west, east]), y.widened([south, north]));
        let own = Extent { west, east, south, north };
        if !area.crs.as_ref().is_some_and(Crs::is_geographic) {
            return own;
        }
        // A longitude that is stored 360 degrees away was rounded at that other magnitude.
        let turned =
            |turn: f64| x.widened([area.extent.west + turn, area.extent.east + turn]).map(|edge| edge - turn);
        let [west, east] = [(west, 0), (east, 1)].map(|(edge, side)| match edge {
            ..0.0 => turned(360.0)[side],
            180.0.. => turned(-360.0)[side],
            _ => edge,
        });
        own.union(&Extent { west, east, ..own }).widened(ARITHMETIC * 360.0, ARITHMETIC * 360.0)
    }

    /// How far along x and y rounding may have moved a point off a line within `area`.
    pub fn leeway_in(&self, area: &Area) -> [f64; 2] {
        let (roundings, edges) = (self.rounding_in(area), area.extent.edges().map(f64::abs));
        let turn = if area.crs.as_ref().is_some_and(Crs::is_geographic) { 360.0 } else { 0.0 };
        [0, 1].map(|axis| {
            let furthest = edges[2 * axis].max(edges[2 * axis + 1]);
            roundings[axis].leeway(furthest) + ARITHMETIC * furthest.max(turn)
        })
    }

    fn rounding_in(&self, area: &Area) -> [Rounding; 2] {
        let is_same = keeps_numbers(self.crs(), area.crs.as_ref());
        ["x", "y"].map(|axis| if is_same { self.rounding(axis) } else { Rounding::NONE })
    }
}

/// Rectangles in the source's coordinates that hold every point that `area` keeps. `None` if the
/// area cannot be converted.
pub fn footprint(source: &Source, area: &Area) -> Option<Vec<Extent>> {
    let footprint = area.footprint(source.crs())?;
    // A raster is read in whole cells, which reach well beyond their centres.
    if source.reader.raster().is_some() {
        return Some(footprint);
    }
    let pipeline = Pipeline::new(source);
    let widened = |extent: Extent| {
        let [x, y] = pipeline.leeway_in(&Area { extent, crs: source.crs().cloned() });
        extent.widened(2.0 * x, 2.0 * y)
    };
    Some(footprint.into_iter().map(widened).collect())
}
