//! The `swathe` command without its host. A front end parses an [`Invocation`], does its [`CommandTask`]s with an engine
//! of its own, and writes each [`Printout`].
//!
//! To add a verb, write a file in `verbs/` and add it to the list in `verbs/mod.rs`.

mod advice;
mod flags;
mod invocation;
mod report;
mod task;
mod terminal;
mod verb;
mod verbs;

pub use crate::{
    invocation::Invocation,
    task::{Action, CommandTask, Outcome},
    terminal::{Printout, printable, question, stage_words},
};
