//! The progress bar.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use swathe_native::{Chunk, Observer, Progress, Result, Stage};

/// Draws on stderr if that is a terminal.
pub struct Watcher {
    bar: ProgressBar,
    stage: Option<Stage>,
}

impl Watcher {
    pub fn new(quiet: bool) -> Self {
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
        if self.stage.replace(stage) != Some(stage) {
            let (doing, things) = match stage {
                Stage::Opening => ("Opening", "files"),
                Stage::Reading => ("Reading", "points"),
                Stage::Writing => ("Writing", "tiles"),
            };
            self.bar.reset();
            self.bar.set_prefix(doing);
            self.bar.set_message(things);
        }
        self.bar.set_length(total);
        self.bar.set_position(done);
        Ok(())
    }
}
