//! What every part of Swathe shares.

mod error;

pub use error::{Error, ErrorCode, Result, unknown_name};
