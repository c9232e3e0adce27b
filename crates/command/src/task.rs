//! What the command asks of an engine, and what it gets back.

use serde_json::Value;
use swathe_cluster::{Split, SplitSummary};
use swathe_job::{job::Job, listing::Listing, summary::Summary};
use swathe_products::index::Indexed;
use swathe_recipes::{
    catalog::{Catalog, ModuleCheck},
    regions::RegionTask,
};
use swathe_zonal::ZonalSummary;

/// One call of the engine.
pub struct CommandTask {
    /// What to do with the job.
    pub action: Action,
    /// Of a listing, only the options matter.
    pub job: Job,
}

/// The engine's function of the same name.
#[allow(missing_docs, reason = "each variant is named for its function")]
pub enum Action {
    Run,
    Split(Split),
    Explain,
    Export(String),
    Info { scan: bool },
    Index,
    Zonal,
    Catalog(Catalog),
    CheckModules,
    Schema,
    Regions(RegionTask),
}

/// What an [`Action`] gave.
#[allow(missing_docs, reason = "each variant is named for its result")]
pub enum Outcome {
    Summary(Box<Summary>),
    Split(Box<SplitSummary>),
    Plan(String),
    Exported,
    /// As JSON, in which it reaches every front end alike.
    Info(Value),
    Indexed(Indexed),
    Zonal(ZonalSummary),
    Listing(Listing),
    ModuleChecks(Vec<ModuleCheck>),
    Schema(Value),
}
