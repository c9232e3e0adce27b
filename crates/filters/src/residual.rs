//! Comparing points' heights with a reference.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Result};
use swathe_engine::{
    files::Files,
    planner::{Map, Planned, Planner},
    step::{Change, Effects, Step, StepContext},
    steps::{Test, Verdict},
    tally::Agreement,
};
use swathe_formats::precision::Precision;
use swathe_job::summary::LeftOut;
use swathe_raster::warp::Kernel;

use crate::reference::{Request, Sampler};

/// The step of a residual whose source states none.
const USUAL_STEP: f64 = 1e-3;

/// How far a point's z may be from the reference's.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Tolerance {
    /// This far either way. A point with no reference passes, as it does with the next two.
    Distance(f64),
    /// This share of the reference's magnitude.
    Share(f64),
    /// The total vertical uncertainty of IHO S-44: `fixed` metres, and a `share` of the depth, in quadrature.
    Survey { fixed: f64, share: f64 },
    /// The least and greatest that z less the reference may be. A point with no reference fails.
    Range([f64; 2]),
}

pub struct CompareWithReference {
    pub request: Request,
    pub kernel: Kernel,
    pub tolerance: Tolerance,
    pub verdict: Verdict,
    /// A warning about the hook's arguments.
    pub caution: Option<&'static str>,
}

/// Passes the points that agree with a reference.
#[derive(Serialize, Deserialize)]
pub struct Agrees {
    sampler: Sampler,
    tolerance: Tolerance,
    /// Whether the user is told of a source that has too few such points.
    is_expected: bool,
}

pub struct SubtractReference(pub Request);

/// Takes the reference from z, and removes the points that have none.
#[derive(Serialize, Deserialize)]
pub struct Subtract(Sampler);

impl Map for CompareWithReference {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, _: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            self.caution.iter().for_each(|caution| planner.notes.warn("rq", caution));
            if matches!(self.tolerance, Tolerance::Distance(_) | Tolerance::Range(_)) {
                planner.share_height_unit_with_hook();
            }
            let samplers = self.request.samplers(self.kernel, planner)?;
            for (pipeline, sampler) in planner.pipelines.iter_mut().zip(samplers) {
                let tolerance = match self.tolerance {
                    Tolerance::Survey { fixed, share } => {
                        Tolerance::Survey { fixed: fixed / pipeline.z_unit.metres, share }
                    }
                    other => other,
                };
                let is_expected = !self.verdict.invert && !matches!(tolerance, Tolerance::Range(_));
                pipeline.filter(Agrees { sampler, tolerance, is_expected }, &self.verdict);
            }
            Ok(())
        })
    }
}

impl Test for Agrees {
    fn effects(&self) -> Effects {
        Effects { reach: self.sampler.reach(), ..Effects::per_point(&[], &[]) }
    }

    fn passes(&self, chunk: &mut Chunk, context: &mut StepContext) -> Result<Vec<bool>> {
        let reference = self.sampler.sample(chunk, context.tally)?;
        let agrees = |(z, &theirs): (&f64, &f64)| {
            let gap = z - theirs;
            match self.tolerance {
                Tolerance::Range([low, high]) => (low..=high).contains(&gap),
                _ if theirs.is_nan() => true,
                Tolerance::Distance(most) => gap.abs() <= most,
                Tolerance::Share(share) => gap.abs() <= share * theirs.abs(),
                Tolerance::Survey { fixed, share } => {
                    gap * gap <= fixed * fixed + share * theirs * share * theirs
                }
            }
        };
        let [heights] = chunk.floats(["z"])?;
        let passes = Vec::from_iter(heights.iter().zip(&reference).map(agrees));
        if self.is_expected {
            let Agreement { covered, accepted, if_negated } = &mut context.tally.agreement;
            for ((z, theirs), &passes) in heights.iter().zip(&reference).zip(&passes) {
                let is_covered = !theirs.is_nan();
                *covered += u64::from(is_covered);
                *accepted += u64::from(is_covered & passes);
                *if_negated += u64::from(is_covered & agrees((&-z, theirs)));
            }
        }
        Ok(passes)
    }

    fn reason(left_out: &mut LeftOut) -> &mut u64 {
        &mut left_out.out_of_range
    }
}

impl Map for SubtractReference {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, _: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            let samplers = self.0.samplers(Kernel::Nearest, planner)?;
            for (pipeline, sampler) in planner.pipelines.iter_mut().zip(samplers) {
                pipeline.push(Subtract(sampler));
                let step = pipeline.precision[2].step().map_or(USUAL_STEP, |step| step.min(USUAL_STEP));
                (pipeline.precision[2], pipeline.is_above_ground) = (Precision::Computed { step }, true);
            }
            Ok(())
        })
    }
}

impl Step for Subtract {
    fn effects(&self) -> Effects {
        Effects { reach: self.0.reach(), ..Effects::per_point(&[], &[("z", Change::Recomputed)]) }
    }

    fn apply(&self, chunk: &mut Chunk, context: &mut StepContext) -> Result<()> {
        let reference = self.0.sample(chunk, context.tally)?;
        chunk.floats(["z"])?[0].iter_mut().zip(&reference).for_each(|(z, theirs)| *z -= theirs);
        context.tally.left_out.cropped +=
            chunk.retain(&Vec::from_iter(reference.iter().map(|z| !z.is_nan())));
        Ok(())
    }
}
