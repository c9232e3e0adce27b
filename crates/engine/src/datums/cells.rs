//! Shifting the heights of a raster that is read as cells.

use std::cell::RefCell;

use swathe_core::{Error, Host, Result, fail};
use swathe_crs::VerticalDatum;
use swathe_datums::{Grids, Shift, Windows};
use swathe_job::options::RunOptions;
use swathe_sources::{
    heights::check_sign_is_known,
    source::{Source, is_same_crs},
};

use super::shift_to;
use crate::{
    pipeline::Pipeline,
    steps::gap_error,
    supplies::{Need, explainer, shift_of},
};

/// The most patches that are kept from one call to the next.
const KEPT_PATCHES: usize = 1024;

/// The shift of a raster's heights, which the driver computes at positions of its own choosing.
pub struct CellShift {
    grids: Grids,
    source: String,
    terms: Vec<Term>,
    drops: bool,
    /// The distinct descriptions and warnings so far, and the words for the latest gap.
    log: RefCell<([Vec<String>; 2], String)>,
}

struct Term {
    shift: Shift,
    windows: RefCell<Windows>,
    explain: Box<dyn Fn(Error) -> Error>,
}

impl CellShift {
    /// The source's `vert_grid`, and then its shift to the datum `to`. `None` if there is nothing to add.
    pub async fn plan(
        host: &impl Host,
        options: &RunOptions,
        source: &Source,
        to: Option<&VerticalDatum>,
    ) -> Result<Option<Self>> {
        let mut pipeline = Pipeline::new(source);
        to.into_iter().try_for_each(|to| shift_to(&mut pipeline, to))?;
        Self::of(host, options, &pipeline).await
    }

    /// The sum of the shifts that are planned on a pipeline, which must all come ahead of any reprojection.
    pub async fn of(host: &impl Host, options: &RunOptions, pipeline: &Pipeline<'_>) -> Result<Option<Self>> {
        let (source, grids, mut terms) = (pipeline.source, Grids::new(options), Vec::new());
        for step in &pipeline.steps {
            let Some(Need::Heights(step)) = Need::of(step) else { continue };
            check_sign_is_known(std::slice::from_ref(source), "a shift of heights")?;
            if !is_same_crs(step.crs.as_ref(), source.crs()) {
                fail!(
                    Unsupported,
                    "the heights of {} cannot be shifted after a hook has moved it",
                    source.name()
                );
            }
            let explain = explainer(step);
            let shift =
                shift_of(host, &grids, step).await.map_err(|error| explain(error).in_file(source.name()))?;
            terms.push(Term { shift, windows: RefCell::default(), explain });
        }
        let (drops, source) = (source.settings.args.drop_unshifted, source.name().to_owned());
        Ok((!terms.is_empty()).then(|| Self { grids, source, terms, drops, log: RefCell::default() }))
    }

    /// The metres to add to heights at positions in the source's CRS. They are NaN where a grid has no value.
    pub async fn metres(&self, host: &impl Host, x: &[f64], y: &[f64]) -> Result<Vec<f64>> {
        let mut total = vec![0.0; x.len()];
        for Term { shift, windows: kept, explain } in self.terms.iter().filter(|_| !x.is_empty()) {
            let mut windows = kept.take();
            let shifted = shift.apply_reading(host, &self.grids, [x, y], &mut windows).await;
            let shifted = shifted.map_err(|error| explain(error).in_file(&self.source))?;
            if windows.patch_count() <= KEPT_PATCHES {
                kept.replace(windows);
            }
            let (lists, gap) = &mut *self.log.borrow_mut();
            if !shifted.add_to(&mut total, 1.0) {
                *gap = shifted.gap;
            }
            for (list, texts) in lists.iter_mut().zip([shifted.descriptions, shifted.warnings]) {
                for text in texts {
                    list.extend((!list.contains(&text)).then_some(text));
                }
            }
        }
        Ok(total)
    }

    /// Fails for a height at `position` that got NaN, unless the user has asked to drop such heights.
    pub fn refuse_gap(&self, position: [f64; 2]) -> Result<()> {
        if self.drops { Ok(()) } else { Err(gap_error(position, &self.log.borrow().1).in_file(&self.source)) }
    }

    /// Each route that has been taken, for the summary.
    pub fn descriptions(&self) -> Vec<String> {
        self.log.borrow().0[0].clone()
    }

    pub fn warnings(&self) -> Vec<String> {
        self.log.borrow().0[1].clone()
    }
}
