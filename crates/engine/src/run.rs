//! A job whose sources are open.

use swathe_job::{notes::Notes, options::RunOptions};
use swathe_sources::{region::Area, source::Source};

/// A job whose options are checked and whose sources are open.
pub struct Run {
    pub options: RunOptions,
    pub sources: Vec<Source>,
    pub region: Option<Area>,
    pub notes: Notes,
}
