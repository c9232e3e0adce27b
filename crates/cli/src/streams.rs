//! Writing to standard output and standard error.

use std::io::{ErrorKind, Write, stderr, stdout};

use swathe_command::Printout;
use swathe_native::{ErrorCode, Result};

/// Writes a printout's messages.
pub fn say(printout: &Printout) {
    // With stderr closed there is nobody left to tell.
    let _ = stderr().write_all(printout.stderr.as_bytes());
}

/// Writes data. A reader that has stopped, as `head` does, is no failure.
pub fn print(text: &str) -> Result<()> {
    match stdout().write_all(text.as_bytes()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(ErrorCode::Io.error(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}
