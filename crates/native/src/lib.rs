//! Swathe for Rust programs: the pipeline on this machine's files and threads.
//!
//! Read points, pipe them through [`hooks`], and run:
//!
//! ```
//! use swathe_native::{Swathe, hooks::{GridArgs, KeepClassArgs}};
//!
//! # let folder = tempfile::tempdir()?;
//! # let output = folder.path().join("dem.tif").display().to_string();
//! # std::env::set_current_dir("../..")?;
//! let summary = Swathe::default()
//!     .read(["examples/survey.laz"])
//!     .pipe(KeepClassArgs { classes: [2].into() })
//!     .pipe(GridArgs { inc: Some(2.into()), output, ..Default::default() })
//!     .run()?;
//! assert_eq!(summary.grid.unwrap().size, [100, 75]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Or take the points yourself, a chunk at a time:
//!
//! ```
//! use swathe_native::Swathe;
//!
//! # std::env::set_current_dir("../..")?;
//! let mut count = 0;
//! for chunk in Swathe::default().read(["examples/survey.laz"]).pipe("decimate:step=10").chunks() {
//!     let mut chunk = chunk?;
//!     let [z] = chunk.floats(["z"])?;
//!     count += z.len();
//! }
//! assert_eq!(count, 6_000);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "this crate is the host")]

mod callbacks;
mod cancel;
mod engine;
mod file;
pub mod hooks;
mod host;
mod http;
mod into_hook;
mod io_error;
mod job_builder;
mod observer;
mod program;
mod run_iter;
mod window;

pub use swathe_cluster::{Division, Split, SplitSummary};
pub use swathe_core::{
    Arguments, Batch, BatchFailure, BatchOptions, BatchStream, Chunk, CustomHook, CustomReader, Declaration,
    Error, ErrorCode, Errors, File, Grouped, HookContext, HookFuture, HookStage, NumberType, Outline, Remedy,
    RemedyKind, Result, Settled, Values, Warning, batch, counted, unknown_name,
};
pub use swathe_engine::scan::ColumnStats;
pub use swathe_formats::table::csv as records_to_csv;
pub use swathe_job::{
    band::{BandInfo, Nodata},
    job::{HookCall, Input, Job, RecipeSource},
    listing::{Listed, Listing, ProviderFacts},
    observer::{ChunkOrigin, Observer, Progress, Stage, WindowOrigin},
    options::parse_arguments,
    summary::{GridSummary, LeftOut, PassedOver, PointsSummary, Skipped, Summary, Tile},
    volumes::{Volumes, ZoneVolumes},
};
pub use swathe_products::{
    index::Indexed,
    info::{BandStats, Dataset, Info, PointInfo, RasterInfo},
    windows::WindowSummary,
};
pub use swathe_raster::zone::Figure;
pub use swathe_recipes::catalog::{Catalog, ModuleCheck, recipe_schema};
pub use swathe_sources::geodesy::{CrsInfo, crs_info, ground_lengths, search_crs};
pub use swathe_zonal::{ZonalJob, ZonalOutcome, ZonalSource, ZonalSummary, ZonalTask, default_asset};

pub use crate::{
    callbacks::PointChunk,
    cancel::Canceller,
    engine::Swathe,
    into_hook::IntoHook,
    job_builder::JobBuilder,
    run_iter::RunIter,
    window::{RasterWindow, WindowBand},
};
