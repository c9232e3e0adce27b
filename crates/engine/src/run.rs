//! A job whose sources are open.

use swathe_job::{notes::Notes, options::RunOptions};
use swathe_sources::{region::Area, source::Source};

/// A job whose options are checked and whose sources are open.
pub struct Run {
    pub options: RunOptions,
    pub sources: Vec<Source>,
    pub region: Option<Area>,
    pub notes: Notes,
    pub neighbours: Option<Neighbours>,
}

/// Says that the run's later sources only lend points to its operations on tiles.
#[derive(Clone)]
pub struct Neighbours {
    /// How many of the sources are the output's own. They come first.
    pub own_sources: usize,
    /// Where their headers put them.
    pub own: Area,
    /// Where the headers put all the sources.
    pub survey: Area,
}
