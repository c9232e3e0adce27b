//! The points as the filter sees them: in whole steps of about a millimetre, one block at a time.

use std::{collections::BTreeMap, ops::Range};

use swathe_core::{Extent, Result, floor, vectorized};

use super::grid::{Area, COARSE, STEPS_PER_METRE, Spot};
use crate::tile::{Points, Units};

/// Heights are clamped to this many steps, about 260 km, so that their differences cannot overflow.
const HIGHEST: f64 = (1 << 28) as f64;
/// Positions are clamped to this many steps, for the same reason.
const FARTHEST: f64 = (1_u64 << 50) as f64;
/// No reach is as long as this many steps, about 1,000 km.
const BEYOND_REACH: i64 = 1 << 30;
/// So many points are turned into steps at once.
const BATCH: usize = 256;

const IGNORED: u8 = 1;
const MAY_BE_GROUND: u8 = 2;
const HAS_EARLIER_RETURN: u8 = 4;
const HAS_LATER_RETURN: u8 = 8;

/// Points, and what each can tell about the ground.
pub struct Cloud<'a> {
    points: &'a Points,
    flags: Vec<u8>,
    steps_per_unit: f64,
    steps_per_unit_of_z: f64,
}

/// A part of the land that is small enough to grid. Its areas and spots count from its own origin.
pub struct GroundBlock {
    /// In steps, on a corner of the coarse lattice.
    origin: [i64; 2],
    /// Around the points to label. No two blocks' areas overlap.
    pub area: Area,
    /// Around all the points that are within reach.
    pub occupied: Area,
}

impl GroundBlock {
    /// Points that span no more than this many metres make one block.
    pub const SIDE: f64 = 600.0;
}

impl<'a> Cloud<'a> {
    /// `may_label` and `is_ignored` take a point's class and its withheld flag.
    pub fn new(
        points: &'a Points,
        units: Units,
        may_label: impl Fn(u8, u8) -> bool,
        is_ignored: impl Fn(u8, u8) -> bool,
    ) -> Result<Self> {
        let labels = points.bytes("classification")?.iter().zip(points.bytes("withheld")?);
        let returns = points.bytes("return_number")?.iter().zip(points.bytes("number_of_returns")?);
        let flags = labels.zip(returns).map(|((&class, &withheld), (&number, &count))| {
            let has_later = (number > 0) & (number < count);
            (u8::from(is_ignored(class, withheld)) * IGNORED)
                | (u8::from(may_label(class, withheld) & !has_later) * MAY_BE_GROUND)
                | (u8::from((count > 1) & !has_later) * HAS_EARLIER_RETURN)
                | (u8::from(has_later) * HAS_LATER_RETURN)
        });
        Ok(Self {
            points,
            flags: flags.collect(),
            steps_per_unit: units.horizontal * f64::from(STEPS_PER_METRE),
            steps_per_unit_of_z: units.vertical * f64::from(STEPS_PER_METRE),
        })
    }

    pub fn len(&self) -> usize {
        self.flags.len()
    }

    /// The blocks that hold the first `own` points. A stray point gets a small block of its own.
    pub fn blocks(&self, own: usize) -> Vec<GroundBlock> {
        if own == 0 {
            return Vec::new();
        }
        let Points { x, y, .. } = self.points;
        let (own_extent, halo) = (Extent::of(&x[..own], &y[..own]), Extent::of(&x[own..], &y[own..]));
        let all = own_extent.union(&halo);
        let block_around = |extent: &Extent| {
            let origin = [extent.west, extent.south].map(|edge| self.steps(edge) >> COARSE << COARSE);
            GroundBlock {
                origin,
                area: self.area_around(extent, origin),
                occupied: self.area_around(&all, origin),
            }
        };
        let span = (own_extent.east - own_extent.west).max(own_extent.north - own_extent.south);
        if span * self.steps_per_unit <= GroundBlock::SIDE * f64::from(STEPS_PER_METRE) {
            return vec![block_around(&own_extent)];
        }
        let mut extents = BTreeMap::new();
        for (&x, &y) in x[..own].iter().zip(y) {
            let square_of_512_metres = [x, y].map(|value| self.steps(value) >> (COARSE + 7));
            let extent = extents.entry(square_of_512_metres).or_insert(Extent::EMPTY);
            *extent = extent.union(&Extent::around([&[x, y]]));
        }
        extents.values().map(block_around).collect()
    }

    /// Visits those of the first `count` points that are in `area`, with their rows. Ignored points are left out.
    #[inline(always)]
    pub fn each_spot(
        &self,
        area: Area,
        block: &GroundBlock,
        count: usize,
        mut visit: impl FnMut(usize, Spot),
    ) {
        let mut steps = [[0; BATCH]; 3];
        for (first, flags) in (0..).step_by(BATCH).zip(self.flags[..count].chunks(BATCH)) {
            self.convert(first..first + flags.len(), block.origin, &mut steps);
            for (place, &flags) in (0..BATCH).zip(flags) {
                let spot = Spot {
                    x: steps[0][place],
                    y: steps[1][place],
                    z: steps[2][place],
                    may_be_ground: flags & MAY_BE_GROUND != 0,
                    has_earlier_return: flags & HAS_EARLIER_RETURN != 0,
                    has_later_return: flags & HAS_LATER_RETURN != 0,
                };
                if (flags & IGNORED == 0) & area.holds(spot) {
                    visit(first + place, spot);
                }
            }
        }
    }

    /// Puts x, y and z of some rows in `steps`.
    fn convert(&self, rows: Range<usize>, origin: [i64; 2], steps: &mut [[i32; BATCH]; 3]) {
        let (Points { x, y, z, .. }, [to_x, to_y, to_z]) = (self.points, steps);
        let (per_unit, per_unit_of_z) = (self.steps_per_unit, self.steps_per_unit_of_z);
        vectorized(
            #[inline(always)]
            || {
                for (to, from, origin) in [(to_x, x, origin[0]), (to_y, y, origin[1])] {
                    for (to, &value) in to.iter_mut().zip(&from[rows.clone()]) {
                        *to = steps_from(origin, value * per_unit);
                    }
                }
                for (to, &value) in to_z.iter_mut().zip(&z[rows]) {
                    *to = floor((value * per_unit_of_z + 0.5).clamp(-HIGHEST, HIGHEST)) as i32;
                }
            },
        );
    }

    /// The whole coarse cells around `extent`.
    fn area_around(&self, extent: &Extent, origin: [i64; 2]) -> Area {
        let place =
            |at: [f64; 2]| [0, 1].map(|axis| steps_from(origin[axis], at[axis] * self.steps_per_unit));
        let (least, greatest) = (place([extent.west, extent.south]), place([extent.east, extent.north]));
        Area {
            start: least.map(|steps| steps >> COARSE << COARSE),
            end: greatest.map(|steps| ((steps >> COARSE) + 1) << COARSE),
        }
    }

    fn steps(&self, coordinate: f64) -> i64 {
        rounded(coordinate * self.steps_per_unit)
    }
}

/// The nearest whole step. No whole number of millimetres is halfway between two.
#[inline(always)]
fn rounded(steps: f64) -> i64 {
    floor((steps + 0.5).clamp(-FARTHEST, FARTHEST))
}

#[inline(always)]
fn steps_from(origin: i64, steps: f64) -> i32 {
    (rounded(steps) - origin).clamp(-BEYOND_REACH, BEYOND_REACH) as i32
}
