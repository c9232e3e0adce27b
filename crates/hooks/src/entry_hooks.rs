//! The hooks that work on entries rather than on points.

use schemars::{Schema, SchemaGenerator};
use swathe_core::{
    Arguments,
    HookStage::{self},
    Host, Result, out_of_line,
};
use swathe_entries::{context::Context, item::Item};
use swathe_job::options;

use crate::{
    collection::{AuditArgs, CopyArtifactArgs, FocusArgs, InventoryArgs, PipeArgs, ZonalArgs},
    entry_hook::{EntryHook, Needs},
    files::{ChecksumArgs, EnrichArgs, ExecArgs, SidecarArgs, StreamInfArgs, UnzipArgs},
    manifest::{
        DryRunArgs, FilenameFilterArgs, FlattenArgs, ListArgs, RenameArgs, SetDatatypeArgs, SetSrsArgs,
        SetWeightArgs,
    },
    rasters::{HillshadeArgs, RasterFillArgs},
};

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
                    $(Self::$variant(hook) => out_of_line(hook.apply(cx, items))),+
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
    List(ListArgs),
    DryRun(DryRunArgs),
    FilenameFilter(FilenameFilterArgs),
    Rename(RenameArgs),
    Flatten(FlattenArgs),
    SetWeight(SetWeightArgs),
    SetSrs(SetSrsArgs),
    SetDatatype(SetDatatypeArgs),

    Unzip(UnzipArgs),
    Checksum(ChecksumArgs),
    Enrich(EnrichArgs),
    Sidecar(SidecarArgs),
    Exec(ExecArgs),
    StreamInf(StreamInfArgs),

    RasterFill(RasterFillArgs),
    Hillshade(HillshadeArgs),
    Pipe(PipeArgs),
    Audit(AuditArgs),
    Inventory(InventoryArgs),
    CopyArtifact(CopyArtifactArgs),
    Zonal(ZonalArgs),
    Focus(FocusArgs),
}
