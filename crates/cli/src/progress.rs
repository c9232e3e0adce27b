//! The progress bar, and what a run prints and asks.

use std::io::{IsTerminal, stderr, stdin};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use swathe_command::{printable, question, stage_words};
use swathe_native::{Chunk, Observer, Progress, Result, Stage};

use crate::streams::print;

/// Shows a progress bar on stderr, if that is a terminal.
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
    fn print(&mut self, line: &str) -> Result<()> {
        self.bar.suspend(|| print(&(printable(line) + "\n")))
    }

    fn print_lines(&mut self, lines: &str) -> Result<()> {
        self.bar.suspend(|| print(lines))
    }

    fn confirm(&mut self, what: &str) -> bool {
        let ask = || {
            eprint!("{}", question(what));
            stdin()
                .lines()
                .next()
                .and_then(Result::ok)
                .is_some_and(|answer| matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
        };
        stdin().is_terminal() && stderr().is_terminal() && self.bar.suspend(ask)
    }

    fn progress(&mut self, Progress { stage, done, total }: Progress) -> Result<()> {
        if self.stage.replace(stage) != Some(stage) || done < self.bar.position() {
            let (doing, things) = stage_words(stage);
            self.bar.reset();
            self.bar.set_prefix(doing);
            self.bar.set_message(things);
        }
        self.bar.set_length(total);
        self.bar.set_position(done);
        Ok(())
    }
}
