//! What every part of Swathe shares: regions, grid geometry, columnar chunks, errors, the [`Host`]
//! that lends bytes and workers, and the executor that schedules all work.

pub mod bulk;
mod chunk;
mod error;
mod executor;
mod extent;
mod host;
mod increment;
mod lattice;
mod number;
mod region;

pub use chunk::{Chunk, Values};
pub use error::{Error, ErrorCode, Result, unknown_name};
pub use executor::{Limits, Task, apart, ordered};
pub use extent::Extent;
pub use host::{Entry, Host, HostFile, Output, Ranges, Unit};
pub use increment::{Axis, Increment};
pub use lattice::{Lattice, Window, floor};
pub use number::{Grouped, counted, min_max};
pub use region::Region;
