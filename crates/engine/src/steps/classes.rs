//! The filter by class and by the withheld flag.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Result};
use swathe_job::options::Classes;

use crate::step::{Effects, Step, StepContext};

/// Low and high noise, in the LAS specification.
const NOISE: [u8; 2] = [7, 18];

/// Keeps points by class and by their withheld flag.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassFilter {
    /// Whether each class is kept, indexed by class.
    keep: Vec<bool>,
    pub keep_withheld: bool,
}

impl ClassFilter {
    pub fn everything() -> Self {
        Self { keep: vec![true; 256], keep_withheld: true }
    }

    /// Keeps every point but noise and withheld points.
    pub fn without_noise() -> Self {
        Self { keep_withheld: false, ..Self::everything().without(&NOISE) }
    }

    /// Ground, bare earth under canopy and the sea floor, as Fetchez takes them.
    pub fn bare_earth() -> Self {
        Self { keep_withheld: false, ..Self::everything().within(&Classes::Only(vec![2, 29, 40])) }
    }

    pub fn within(mut self, classes: &Classes) -> Self {
        if let Classes::Only(listed) = classes {
            (0..=255).zip(&mut self.keep).for_each(|(class, keep)| *keep &= listed.contains(&class));
        }
        self
    }

    pub fn without(mut self, classes: &[u8]) -> Self {
        classes.iter().for_each(|&class| self.keep[usize::from(class)] = false);
        self
    }

    /// Splits the filter in two: one that removes noise and withheld points, and one that does the
    /// rest.
    pub fn split_off_noise(self) -> (Self, Self) {
        let unwanted: Vec<u8> = NOISE.into_iter().filter(|&class| !self.keep[usize::from(class)]).collect();
        let noise = Self { keep_withheld: self.keep_withheld, ..Self::everything().without(&unwanted) };
        let keep =
            self.keep.iter().zip(&noise.keep).map(|(&wanted, &survives)| wanted || !survives).collect();
        (noise, Self { keep, keep_withheld: true })
    }

    pub fn keeps(&self, class: u8) -> bool {
        self.keep[usize::from(class)]
    }

    /// Drops the tests that a file has no column for.
    pub fn fit(&mut self, has: impl Fn(&str) -> bool) {
        if !has("classification") {
            self.keep.fill(true);
        }
        self.keep_withheld |= !has("withheld");
    }

    /// The columns that the filter reads. It is empty if the filter keeps everything.
    pub fn columns(&self) -> Vec<&'static str> {
        let tests = [("classification", self.tests_classes()), ("withheld", !self.keep_withheld)];
        tests.into_iter().filter_map(|(column, is_tested)| is_tested.then_some(column)).collect()
    }

    /// Whether each of the chunk's points is kept.
    pub fn marks(&self, chunk: &Chunk) -> Result<Vec<bool>> {
        let mut keep = vec![true; chunk.length];
        if self.tests_classes() {
            keep.iter_mut()
                .zip(chunk.bytes("classification")?)
                .for_each(|(keep, &class)| *keep = self.keeps(class));
        }
        if !self.keep_withheld {
            keep.iter_mut().zip(chunk.bytes("withheld")?).for_each(|(keep, &flag)| *keep &= flag == 0);
        }
        Ok(keep)
    }

    fn tests_classes(&self) -> bool {
        self.keep.contains(&false)
    }
}

impl Step for ClassFilter {
    fn effects(&self) -> Effects {
        Effects::per_point(&self.columns(), &[])
    }

    fn apply(&self, chunk: &mut Chunk, context: &mut StepContext) -> Result<()> {
        let left_out = &mut context.tally.left_out;
        let classes = if self.tests_classes() { chunk.bytes("classification")? } else { &[] };
        let by_class = &self.keep[..256];
        let mut keep: Vec<bool> = classes.iter().map(|&class| by_class[usize::from(class)]).collect();
        keep.resize(chunk.length, true);
        let count = |marks: &mut dyn Iterator<Item = bool>| marks.filter(|&mark| mark).count() as u64;
        let (mut withheld, mut noise) = (0, 0);
        if !self.keep_withheld && chunk.bytes("withheld")?.contains(&1) {
            let flags = chunk.bytes("withheld")?;
            withheld = count(&mut keep.iter().zip(flags).map(|(&keep, &flag)| keep & (flag == 1)));
            keep.iter_mut().zip(flags).for_each(|(keep, &flag)| *keep &= flag == 0);
        }
        for class in
            NOISE.into_iter().filter(|&class| !by_class[usize::from(class)] && classes.contains(&class))
        {
            noise += count(&mut classes.iter().map(|&other| other == class));
        }
        left_out.other_classes += chunk.retain(&keep) - withheld - noise;
        left_out.withheld += withheld;
        left_out.noise += noise;
        Ok(())
    }
}
