//! The error for a failed system call.

use swathe_core::{Error, ErrorCode};

/// `action` completes "cannot ...", as in "read it".
pub fn io_error(action: &str, cause: &std::io::Error) -> Error {
    ErrorCode::Io.error(format!("cannot {action}: {cause}"))
}
