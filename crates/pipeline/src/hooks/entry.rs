//! The hooks that work on entries rather than on points.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use swathe_core::{Host, Result, apart};

use super::{
    HookStage::{self, Collection, File, Finalize, Manifest},
    collection, dem, file, manifest,
};
use crate::{
    Arguments, options,
    stages::{Context, Item},
};

/// For a hook that only reads or changes fields, with the manifest as its default.
pub const ANY_STAGE: &[HookStage] = &[Manifest, File, Collection, Finalize];
/// For a hook that works on each file.
pub const ON_FILES: &[HookStage] = &[File, Collection, Finalize];
/// For a hook that works on the files together.
pub const AT_THE_END: &[HookStage] = &[Collection, File, Finalize];

/// A hook is its options struct, whose doc comments are its reference.
pub trait EntryHook: DeserializeOwned + JsonSchema {
    /// The name, then its aliases.
    const NAMES: &'static [&'static str];
    /// Those at which it can work. The first is its default.
    const STAGES: &'static [HookStage];
    const NEEDS: Needs = Needs::Fields;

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

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    /// Remote files may stay where they are.
    Fields,
    /// They have to be downloaded.
    Files,
    /// That, and it runs programs on them.
    Programs,
}

pub struct Registration {
    pub names: &'static [&'static str],
    pub stages: &'static [HookStage],
    pub schema: fn(&mut SchemaGenerator) -> Schema,
}

macro_rules! entry_hooks {
    ($($variant:ident($hook:ty)),+ $(,)?) => {
        /// A hook with its arguments read.
        pub enum Action {
            $($variant($hook)),+
        }

        impl Action {
            /// Reads and checks the arguments of the hook that is called `name`, if there is one.
            pub fn new(host: &impl Host, name: &str, arguments: &Arguments) -> Result<Option<Self>> {
                $(if name == <$hook>::NAMES[0] {
                    let hook: $hook = options::parse("argument", arguments)?;
                    return hook.check(host).map(|()| Some(Self::$variant(hook)));
                })+
                Ok(None)
            }

            pub fn log(&self) -> Option<&str> {
                match self {
                    $(Self::$variant(hook) => hook.log()),+
                }
            }

            pub fn output(&self, dem: &mut Option<String>) -> Option<String> {
                match self {
                    $(Self::$variant(hook) => hook.output_name(dem)),+
                }
            }

            pub fn needs(&self) -> Needs {
                match self {
                    $(Self::$variant(_) => <$hook>::NEEDS),+
                }
            }

            pub async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
                let applying = match self {
                    $(Self::$variant(hook) => apart(hook.apply(cx, items))),+
                };
                applying.await
            }
        }

        pub const ENTRY_HOOKS: &[Registration] = &[$(Registration {
            names: <$hook>::NAMES,
            stages: <$hook>::STAGES,
            schema: SchemaGenerator::subschema_for::<$hook>,
        }),+];
    };
}

entry_hooks! {
    List(manifest::ListArgs),
    DryRun(manifest::DryRunArgs),
    FilenameFilter(manifest::FilenameFilterArgs),
    Rename(manifest::RenameArgs),
    Flatten(manifest::FlattenArgs),
    SetWeight(manifest::SetWeightArgs),
    SetSrs(manifest::SetSrsArgs),
    SetDatatype(manifest::SetDatatypeArgs),

    Unzip(file::UnzipArgs),
    Checksum(file::ChecksumArgs),
    Enrich(file::EnrichArgs),
    Sidecar(file::SidecarArgs),
    Exec(file::ExecArgs),
    StreamInf(file::StreamInfArgs),

    RasterFill(dem::RasterFillArgs),
    Hillshade(dem::HillshadeArgs),
    Pipe(collection::PipeArgs),
    Audit(collection::AuditArgs),
    Inventory(collection::InventoryArgs),
    CopyArtifact(collection::CopyArtifactArgs),
    Zonal(collection::ZonalArgs),
    Focus(collection::FocusArgs),
}
