//! Steps that add and remove whole columns.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Result};

use crate::step::{Change, Effects, Step, StepContext};

/// Adds a column that has one value for all points.
#[derive(Serialize, Deserialize)]
pub struct Constant {
    pub column: String,
    pub value: f64,
}

/// Gives class 0 to points that have no class.
#[derive(Serialize, Deserialize)]
pub struct AddClasses;

/// Keeps the named columns and removes the rest.
#[derive(Serialize, Deserialize)]
pub struct KeepColumns(pub Vec<String>);

impl Step for Constant {
    fn effects(&self) -> Effects {
        Effects::per_point(&[], &[(&self.column, Change::Recomputed)])
    }

    fn apply(&self, chunk: &mut Chunk, _: &mut StepContext) -> Result<()> {
        chunk.columns.push((self.column.clone(), vec![self.value; chunk.length].into()));
        Ok(())
    }
}

impl Step for AddClasses {
    fn effects(&self) -> Effects {
        Effects::per_point(&[], &[("classification", Change::Recomputed)])
    }

    fn apply(&self, chunk: &mut Chunk, _: &mut StepContext) -> Result<()> {
        chunk.columns.push(("classification".into(), vec![0_u8; chunk.length].into()));
        Ok(())
    }
}

impl Step for KeepColumns {
    fn effects(&self) -> Effects {
        Effects { reads: self.0.clone(), ..Effects::per_point(&[], &[]) }
    }

    fn apply(&self, chunk: &mut Chunk, _: &mut StepContext) -> Result<()> {
        chunk.columns.retain(|(name, _)| self.0.contains(name));
        Ok(())
    }
}

/// Changes each value of a column, if the chunk has that column.
pub fn map_column(chunk: &mut Chunk, name: &str, change: impl Fn(f64) -> f64) {
    if let Ok([values]) = chunk.floats([name]) {
        values.iter_mut().for_each(|value| *value = change(*value));
    }
}
