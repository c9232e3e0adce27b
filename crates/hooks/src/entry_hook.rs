//! What a hook that works on entries provides.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Serialize, de::DeserializeOwned};
use swathe_core::{
    HookStage::{self, Collection, File, Finalize, Manifest},
    Host, Result,
};
use swathe_entries::{context::Context, item::Item};

/// For a hook that only reads or changes fields, with the manifest as its default.
pub const ANY_STAGE: &[HookStage] = &[Manifest, File, Collection, Finalize];

/// For a hook that works on each file.
pub const ON_FILES: &[HookStage] = &[File, Collection, Finalize];

/// For a hook that works on the files together.
pub const AT_THE_END: &[HookStage] = &[Collection, File, Finalize];

/// A hook is its options struct, whose doc comments are its reference.
pub trait EntryHook: Default + Serialize + DeserializeOwned + JsonSchema {
    /// The name, then its aliases.
    const NAMES: &'static [&'static str];
    /// Those at which it can work. The first is its default.
    const STAGES: &'static [HookStage];
    const NEEDS: Needs;
    const EFFECT: Effect;
    /// Arguments that have two names: the second name, then the first. An override under either name wins.
    const SYNONYMS: &[[&str; 2]] = &[];

    /// Refuses bad arguments, or a host that cannot serve it, before any work starts.
    fn check(&self, _: &impl Host) -> Result<()> {
        Ok(())
    }

    /// The record of the run that it writes. A hook that has one runs even if the run fails.
    fn log(&self) -> Option<&str> {
        None
    }

    /// The one file that it writes. `dem` is the run's latest, which it may replace.
    fn output_name(&self, _dem: &mut Option<String>) -> Option<String> {
        self.log().map(String::from)
    }

    /// `items` includes those that have failed.
    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()>;
}

/// What is known of a hook before any arguments are read.
pub struct Registration {
    pub names: &'static [&'static str],
    pub stages: &'static [HookStage],
    pub synonyms: &'static [[&'static str; 2]],
    pub schema: fn(&mut SchemaGenerator) -> Schema,
}

/// What a hook needs of the entries' files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    /// Only their fields, so remote files may stay where they are.
    Fields,
    /// The files themselves, which must be downloaded.
    Files,
    /// The files, and leave to run programs on them.
    Programs,
}

/// What the rest of a run must allow for when it has the hook.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// Its only results are fields and files, which the same inputs would give again. A finished box can be skipped.
    Repeatable,
    /// It prints or runs programs, so a finished box must run again.
    Unrepeatable,
    /// It leaves no entry for later stages.
    DropsEntries,
    /// It is repeatable, and wants the archives in a folder.
    Unpacks,
}
