//! Combining the summaries of one box's passes over the points.

use swathe_core::{Error, ErrorCode, Result};
use swathe_job::summary::Summary;

use crate::recipe::Program;

pub struct Passes<'a> {
    program: &'a Program,
    all: Summary,
    has_points: bool,
    first_empty: Option<Error>,
}

impl<'a> Passes<'a> {
    pub fn new(program: &'a Program, before: Summary) -> Self {
        Self { program, all: before, has_points: false, first_empty: None }
    }

    /// Adds a pass's result. When a region has several boxes, a `module` with no points for its own
    /// pass is only a warning.
    pub fn add(&mut self, module: Option<usize>, pass: Result<Summary>) -> Result<()> {
        match (pass, module.filter(|_| self.program.tile.is_some())) {
            (Err(error), Some(module)) if error.code == ErrorCode::NoData => {
                self.all.warnings.push(format!("{}: {error}", self.program.modules[module].name));
                self.first_empty.get_or_insert(error);
            }
            (pass, _) => {
                self.all.add_pass(pass?);
                self.has_points = true;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Summary> {
        self.first_empty.filter(|_| !self.has_points).map_or(Ok(self.all), Err)
    }
}
