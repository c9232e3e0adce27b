//! What every part of Swathe shares: regions, grid geometry, columnar chunks, errors, the [`Host`]
//! that lends bytes and workers, and the executor that schedules all work.

mod batch;
pub mod bulk;
mod chunk;
mod custom;
mod deferred;
mod entry;
mod error;
mod executor;
mod extent;
mod extent_tree;
mod file;
mod hook;
mod host;
mod http;
mod increment;
mod lattice;
mod number;
pub mod paths;
mod region;
mod remedy;
pub mod ring;
mod spelling;
mod vectorized;

pub use batch::{Batch, BatchFailure, BatchOptions, BatchStream, Errors, Settled, batch};
pub use chunk::{Chunk, NumberType, Values, compact};
pub use custom::{Arguments, CustomReader, Outline};
pub use deferred::{deferred, deferred_in_unit, set_rest_absent, take_rest_missed};
pub use entry::{Entry, Stamp, is_in_memory, is_url};
pub use error::{Error, ErrorCode, Result, unknown_name};
pub use executor::{Limits, Task, apart, ordered, yield_now};
pub use extent::Extent;
pub use extent_tree::ExtentTree;
pub use file::{File, HostFile};
pub use hook::{CustomHook, Declaration, HookContext, HookFuture, HookStage, REGISTERED};
pub use host::{Host, Output, Unit};
pub use http::{Request, Response};
pub use increment::{Axis, Increment};
pub use lattice::{Lattice, Window, floor};
pub use number::{Grouped, counted, min_max};
pub use paths::PathStyle;
pub use region::Region;
pub use remedy::{Remedy, RemedyKind};
pub use spelling::Spelling;
pub use vectorized::vectorized;
