//! A test of each point, and what becomes of the points that fail it.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Result, Values, fail};
use swathe_job::summary::LeftOut;

use crate::step::{Change, Effects, Step, StepContext};

/// The step of every filtering hook.
#[derive(Serialize, Deserialize)]
pub struct Filter<T> {
    pub test: T,
    pub verdict: Verdict,
}

/// The test that a [`Filter`] applies to each point.
pub trait Test: Serialize + Send + Sync + 'static {
    /// The columns that the test reads, and its reach.
    fn effects(&self) -> Effects;
    /// Marks the points that pass.
    fn passes(&self, chunk: &mut Chunk, context: &mut StepContext) -> Result<Vec<bool>>;
    /// The reason under which the summary counts the points that are removed.
    fn reason(left_out: &mut LeftOut) -> &mut u64;
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Verdict {
    /// Whether the test is inverted, so that the points which pass it are removed or flagged.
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

    /// Removes or flags the points that have not passed. Returns how many were removed.
    fn apply(&self, chunk: &mut Chunk, mut keep: Vec<bool>, flagged: &mut u64) -> Result<u64> {
        keep.iter_mut().for_each(|keep| *keep ^= self.invert);
        if !self.exempt.is_empty() {
            let classes = chunk.bytes("classification")?;
            keep.iter_mut().zip(classes).for_each(|(keep, class)| *keep |= self.exempt.contains(class));
        }
        let Some(flag) = self.flag else { return Ok(chunk.retain(&keep)) };
        let Some((_, Values::U8(classes))) =
            chunk.columns.iter_mut().find(|(name, _)| name == "classification")
        else {
            fail!(Internal, "there are no classes to flag");
        };
        classes.iter_mut().zip(&keep).for_each(|(class, &keep)| *class = if keep { *class } else { flag });
        *flagged += keep.iter().filter(|&&keep| !keep).count() as u64;
        Ok(0)
    }
}

impl<T: Test> Step for Filter<T> {
    fn effects(&self) -> Effects {
        let mut effects = self.test.effects();
        effects.reads.extend(self.verdict.reads_classes().then(|| "classification".to_owned()));
        effects
            .writes
            .extend(self.verdict.flag.map(|class| ("classification".to_owned(), Change::Flagged(class))));
        effects
    }

    fn apply(&self, chunk: &mut Chunk, context: &mut StepContext) -> Result<()> {
        let passed = self.test.passes(chunk, context)?;
        *T::reason(&mut context.tally.left_out) +=
            self.verdict.apply(chunk, passed, &mut context.tally.flagged)?;
        Ok(())
    }
}
