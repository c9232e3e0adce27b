//! A test of each point, and what becomes of those that fail it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Result, Values, fail};

use super::{
    Tally,
    placement::Placement,
    polygons::Polygons,
    thin::{Pick, Picks, Thinning},
};

#[derive(Clone, Serialize, Deserialize)]
pub struct Filter {
    pub test: Test,
    pub verdict: Verdict,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Test {
    /// Within the placement's region, and within one of the polygons if there are any.
    Within(Box<Placement>, Option<Clip>),
    /// From the least height to the greatest.
    Heights([f64; 2]),
    /// From the least value of a column to the greatest.
    Field(String, [f64; 2]),
    Thin {
        thinning: Thinning,
        /// Known after a pass over the points. They stay on the driver, which gives each unit its own.
        #[serde(skip)]
        picks: Option<Arc<Picks>>,
    },
}

/// Polygons, as one source's points meet them.
#[derive(Clone, Serialize, Deserialize)]
pub struct Clip {
    pub polygons: Arc<Polygons>,
    /// How far along x and y a point may be from an edge that it is on.
    pub leeway: [f64; 2],
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Verdict {
    /// Whether it is the points that pass which fail.
    pub invert: bool,
    /// Classes that never fail.
    pub exempt: Vec<u8>,
    /// The class that failing points are given. Without one they are removed.
    pub flag: Option<u8>,
}

impl Verdict {
    pub fn reads_classes(&self) -> bool {
        self.flag.is_some() || !self.exempt.is_empty()
    }

    /// Whether every point that fails the test is removed.
    pub fn is_plain(&self) -> bool {
        !self.invert && !self.reads_classes()
    }
}

impl Filter {
    pub fn apply(&self, chunk: &mut Chunk, pick: Option<&Pick>, tally: &mut Tally) -> Result<()> {
        let mut keep = self.test.passes(chunk, pick, tally)?;
        let Verdict { invert, exempt, flag } = &self.verdict;
        keep.iter_mut().for_each(|keep| *keep ^= invert);
        if !exempt.is_empty() {
            keep.iter_mut()
                .zip(chunk.bytes("classification")?)
                .for_each(|(keep, class)| *keep |= exempt.contains(class));
        }
        let Some(flag) = *flag else {
            *match self.test {
                Test::Within(..) => &mut tally.left_out.cropped,
                Test::Heights(_) | Test::Field(..) => &mut tally.left_out.out_of_range,
                Test::Thin { .. } => &mut tally.left_out.thinned,
            } += chunk.retain(&keep);
            return Ok(());
        };
        let Some((_, Values::U8(classes))) =
            chunk.columns.iter_mut().find(|(name, _)| name == "classification")
        else {
            fail!(Internal, "there are no classes to flag");
        };
        classes.iter_mut().zip(&keep).for_each(|(class, &keep)| *class = if keep { *class } else { flag });
        tally.flagged += keep.iter().filter(|&&keep| !keep).count() as u64;
        Ok(())
    }
}

impl Test {
    /// One that every point passes, or that none does.
    pub fn always(passes: bool) -> Self {
        Self::Heights(if passes { [f64::MIN, f64::MAX] } else { [f64::MAX, f64::MIN] })
    }

    fn passes(&self, chunk: &mut Chunk, pick: Option<&Pick>, tally: &mut Tally) -> Result<Vec<bool>> {
        match self {
            Self::Within(placement, clip) => {
                let [mut x, mut y] = chunk.floats(["x", "y"])?.map(|column| column.to_vec());
                let mut inside =
                    placement.apply([&mut x, &mut y], tally)?.unwrap_or_else(|| vec![true; x.len()]);
                clip.iter().for_each(|clip| clip.polygons.narrow([&x, &y], clip.leeway, &mut inside));
                Ok(inside)
            }
            Self::Heights([low, high]) => {
                Ok(chunk.floats(["z"])?[0].iter().map(|z| (z >= low) & (z <= high)).collect())
            }
            Self::Field(name, [low, high]) => {
                let Some(values) = chunk.get(name) else {
                    fail!(Internal, "there is no `{name}` to filter by")
                };
                Ok(values.to_f64().iter().map(|value| (value >= low) & (value <= high)).collect())
            }
            Self::Thin { .. } => match pick.filter(|pick| pick.of == chunk.length) {
                Some(pick) => Ok(pick.marks()),
                None => fail!(Io, "its points changed between the two passes that thinning takes"),
            },
        }
    }
}
