//! The progress bar, and Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use swathe_native::{Chunk, ErrorCode, Observer, Progress, Result, Stage};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Draws on stderr if that is a terminal, and ends the run when a signal has come.
pub struct Watcher {
    bar: ProgressBar,
    stage: Option<Stage>,
}

impl Watcher {
    pub fn new(quiet: bool) -> Self {
        // The first signal lets the run clean up. If no handler can be set, a signal simply kills it.
        let _ = ctrlc::set_handler(|| {
            if INTERRUPTED.swap(true, Ordering::Relaxed) {
                std::process::exit(130);
            }
        });
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::no_length() };
        if let Ok(style) = ProgressStyle::with_template(
            "{prefix:8}{bar:30.cyan/blue} {human_pos}/{human_len} {msg}, {eta} left",
        ) {
            bar.set_style(style);
        }
        Self { bar: bar.with_finish(ProgressFinish::AndClear), stage: None }
    }
}

impl Observer<Chunk> for Watcher {
    fn progress(&mut self, Progress { stage, done, total }: Progress) -> Result<()> {
        if INTERRUPTED.load(Ordering::Relaxed) {
            return Err(ErrorCode::Cancelled.error("interrupted; nothing was written"));
        }
        if self.stage.replace(stage) != Some(stage) {
            let (doing, things) = match stage {
                Stage::Opening => ("Opening", "files"),
                Stage::Reading => ("Reading", "points"),
                Stage::Writing => ("Writing", "tiles"),
            };
            self.bar.reset();
            self.bar.set_length(total);
            self.bar.set_prefix(doing);
            self.bar.set_message(things);
        }
        self.bar.set_position(done);
        Ok(())
    }
}
