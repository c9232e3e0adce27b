//! What a hook that works on entries provides.

use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use swathe_core::{
    HookStage::{self, Collection, File, Finalize, Manifest},
    Host, Result,
};
pub use swathe_entries::registration::{Describe, Registration};
use swathe_entries::{context::Context, item::Item};

/// The stages of a hook that only reads or changes fields. The manifest is the default.
pub const ANY_STAGE: &[HookStage] = &[Manifest, File, Collection, Finalize];

/// The stages of a hook that works on each file.
pub const ON_FILES: &[HookStage] = &[File, Collection, Finalize];

/// The stages of a hook that works on all the files together.
pub const AT_THE_END: &[HookStage] = &[Collection, File, Finalize];

/// A hook on entries. It is implemented on the struct of its arguments, whose doc comments become
/// its reference.
pub trait EntryHook: Default + Serialize + DeserializeOwned + JsonSchema {
    /// The name, then its aliases.
    const NAMES: &'static [&'static str];
    /// The stages at which the hook can run. The first is its default.
    const STAGES: &'static [HookStage];
    const NEEDS: Needs;
    const EFFECT: Effect;
    /// Pairs of an alias and the argument that it stands for. An override under either name
    /// applies.
    const SYNONYMS: &[[&str; 2]] = &[];

    /// Refuses bad arguments, or a host that cannot run the hook, before any work starts.
    fn check(&self, _: &impl Host) -> Result<()> {
        Ok(())
    }

    /// The log file that the hook writes. A hook that has one runs even if the run fails.
    fn log(&self) -> Option<&str> {
        None
    }

    /// The file that the hook writes. `dem` is the path of the run's latest DEM, which the hook may
    /// update.
    fn output_name(&self, _dem: &mut Option<String>) -> Option<String> {
        self.log().map(String::from)
    }

    /// Runs the hook. `items` includes the entries that have failed.
    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()>;
}

/// What a hook needs of the entries' files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    /// Only the entries' fields, so remote files need not be downloaded.
    Fields,
    /// The files themselves, which must be downloaded.
    Files,
    /// The files, and permission to run programs on them.
    Programs,
}

/// What the rest of a run must allow for when it has the hook.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// The hook's only results are fields and files, which the same inputs would give again. A
    /// finished box can be skipped.
    Repeatable,
    /// The hook prints or runs programs, so a finished box must run again.
    Unrepeatable,
    /// The hook leaves no entry for later stages.
    DropsEntries,
    /// The hook is repeatable, and makes a search of a folder include its archives.
    Unpacks,
}
