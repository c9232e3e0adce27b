//! Text for a terminal.

use swathe_job::observer::Stage;

/// Text for a front end to write.
#[derive(Default)]
pub struct Printout {
    /// Messages, which are written before the data.
    pub stderr: String,
    /// Data.
    pub stdout: String,
    /// The exit status. Any but 0 ends the command.
    pub status: u8,
}

/// Replaces control characters, so that a name from a user's file cannot command the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\t', "\u{fffd}")
}

/// The prompt that asks whether to go ahead with `what`.
pub fn question(what: &str) -> String {
    format!("swathe: {what}. Go ahead? [y/N] ")
}

/// What a progress bar says is being done, and what it counts.
pub fn stage_words(stage: Stage) -> (&'static str, &'static str) {
    match stage {
        Stage::Downloading => ("Loading", "bytes"),
        Stage::Processing => ("Working", "entries"),
        Stage::Opening => ("Opening", "files"),
        Stage::Reading => ("Reading", "points"),
        Stage::Computing => ("Working", "tiles"),
        Stage::Measuring => ("Zonal", "pairs"),
        Stage::Writing => ("Writing", "tiles"),
    }
}
