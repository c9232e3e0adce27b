//! Counting a source's classes, to tell whether its producer has labelled the ground.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Extent, Result, Values};
use swathe_points::tile::count_in_ranges;

/// Less ground than one point in so many is a slip of the producer's. Even under rainforest there is more.
const LEAST_GROUND: u64 = 1000;

/// Counts of points by their classes. Withheld points are left out.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Labels {
    pub points: u64,
    pub ground: u64,
    pub water: u64,
    /// In classes 0 and 1, or with no class.
    pub unlabelled: u64,
    /// How many of the points are not just a halo, and how many of those are ground.
    pub counted: [u64; 2],
}

impl Labels {
    /// Counts the points that are `within` an extent. Those outside `counted` are a halo.
    pub fn of(chunk: &mut Chunk, within: Option<Extent>, counted: Option<Extent>) -> Result<Self> {
        let [classes, withheld] = ["classification", "withheld"].map(|name| match chunk.get(name) {
            Some(Values::U8(bytes)) => bytes.clone(),
            Some(values) => values.to_f64().into_iter().map(|value| value as u8).collect(),
            None => vec![0; chunk.length],
        });
        let [x, y] = chunk.floats(["x", "y"])?;
        // The points in classes 0 and 1, in class 2, in class 9, and in any class.
        let count = |extent: Option<Extent>| {
            let mut flags = withheld.clone();
            if let Some(extent) = extent {
                let places = flags.iter_mut().zip(x.iter().zip(&*y));
                places.for_each(|(flag, (&x, &y))| *flag |= u8::from(!extent.contains(x, y)));
            }
            count_in_ranges(&classes, &flags, [[0, 1], [2, 2], [9, 9], [0, 255]])
        };
        let all @ [unlabelled, ground, water, points] = count(within);
        let own = if counted == within { all } else { count(counted) };
        Ok(Self { points, ground, water, unlabelled, counted: [own[3], own[1]] })
    }

    pub fn add(&mut self, other: &Self) {
        self.points += other.points;
        self.ground += other.ground;
        self.water += other.water;
        self.unlabelled += other.unlabelled;
        self.counted = [0, 1].map(|at| self.counted[at] + other.counted[at]);
    }

    pub fn has_ground(&self) -> bool {
        self.ground > 0 && self.ground * LEAST_GROUND >= self.unlabelled
    }

    /// Whether the ground has yet to be found among these points. A tile of open water has none to find.
    pub fn is_unclassified(&self) -> bool {
        !self.has_ground() && self.unlabelled > self.water
    }

    /// Whether every point has a class that is neither terrain nor open to the ground filter.
    pub fn rules_out_ground(&self) -> bool {
        self.points > 0 && self.ground + self.water + self.unlabelled == 0
    }
}
