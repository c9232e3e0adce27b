//! The hooks that work on entries rather than on points.

use schemars::SchemaGenerator;
use swathe_core::{Arguments, Host, Result, deferred, out_of_line};
use swathe_entries::{context::Context, item::Item};
use swathe_job::options;

use crate::{
    collection::{
        AuditArgs, CleanupTmpArgs, CloudPushArgs, CopyArtifactArgs, FocusArgs, InventoryArgs,
        LocalizeCacheArgs, PipeArgs, PipelineArgs, RasterStreamArgs, RestoreEntriesArgs, StashEntriesArgs,
        TransferLogArgs, ZonalArgs,
    },
    entry_hook::{Describe, Effect, EntryHook, Needs, Registration},
    files::{ChecksumArgs, EnrichArgs, ExecArgs, SidecarArgs, StreamInfArgs, UnzipArgs},
    manifest::{
        DryRunArgs, EntryWeightArgs, FilenameFilterArgs, FlattenArgs, ListArgs, RemoteRasterFootprintArgs,
        RenameArgs, SetDatatypeArgs, SetEntryArgs, SetSrsArgs, SetWeightArgs, SpatialClaimArgs,
        SpatialCullArgs,
    },
    rasters::{self, RASTER_HOOKS, hook::AnyRasterHook, run::RasterRun},
};

/// Every built-in hook that works on entries.
pub fn entry_hooks() -> impl Iterator<Item = &'static Registration> {
    RASTER_HOOKS.iter().chain(ENTRY_HOOKS)
}

/// The schema of each of [`entry_hooks`].
pub fn entry_schemas() -> impl Iterator<Item = &'static Describe> {
    rasters::SCHEMAS.iter().chain(SCHEMAS)
}

macro_rules! entry_hooks {
    ($($variant:ident($hook:ty)),+ $(,)?) => {
        /// A hook with its arguments read.
        pub enum Action {
            $($variant($hook),)+
            Raster(Box<dyn AnyRasterHook>),
        }

        impl Action {
            /// Reads and checks the arguments of the hook that is called `name`, if there is one.
            pub async fn new(host: &impl Host, name: &str, arguments: &Arguments) -> Result<Option<Self>> {
                match RASTER_HOOKS.iter().any(|hook| hook.names[0] == name) {
                    true => deferred(async || Ok(rasters::parse(name, arguments)?.map(Self::Raster))).await,
                    false => deferred(async || Self::on_entries(host, name, arguments)).await,
                }
            }

            fn on_entries(host: &impl Host, name: &str, arguments: &Arguments) -> Result<Option<Self>> {
                $(if name == <$hook>::NAMES[0] {
                    let hook: $hook = options::parse("argument", arguments)?;
                    return hook.check(host).map(|()| Some(Self::$variant(hook)));
                })+
                Ok(None)
            }

            pub fn log(&self) -> Option<&str> {
                match self {
                    $(Self::$variant(hook) => hook.log(),)+
                    Self::Raster(_) => None,
                }
            }

            pub fn output(&self, dem: &mut Option<String>) -> Option<String> {
                match self {
                    $(Self::$variant(hook) => hook.output_name(dem),)+
                    Self::Raster(hook) => hook.output_name(dem),
                }
            }

            pub fn needs(&self) -> Needs {
                match self {
                    $(Self::$variant(_) => <$hook>::NEEDS,)+
                    Self::Raster(_) => Needs::Fields,
                }
            }

            pub fn effect(&self) -> Effect {
                match self {
                    $(Self::$variant(_) => <$hook>::EFFECT,)+
                    Self::Raster(_) => Effect::Repeatable,
                }
            }

            pub async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
                let applying = match self {
                    $(Self::$variant(hook) => out_of_line(deferred(|| hook.apply(cx, items))),)+
                    Self::Raster(hook) => out_of_line(deferred(async || RasterRun { cx, hook: &**hook, stored: None }.apply(items).await)),
                };
                applying.await
            }
        }

        const ENTRY_HOOKS: &[Registration] = &[$(Registration {
            names: <$hook>::NAMES,
            stages: <$hook>::STAGES,
            synonyms: <$hook>::SYNONYMS,
        }),+];

        const SCHEMAS: &[Describe] = &[$(SchemaGenerator::subschema_for::<$hook>),+];
    };
}

entry_hooks! {
    List(ListArgs),
    DryRun(DryRunArgs),
    FilenameFilter(FilenameFilterArgs),
    Rename(RenameArgs),
    Flatten(FlattenArgs),
    SetWeight(SetWeightArgs),
    EntryWeight(EntryWeightArgs),
    SetSrs(SetSrsArgs),
    SetDatatype(SetDatatypeArgs),
    SetEntry(SetEntryArgs),
    RemoteRasterFootprint(RemoteRasterFootprintArgs),
    RemoteArchiveFootprint(crate::manifest::RemoteArchiveFootprintArgs),
    TnmWesmCoverage(crate::manifest::TnmWesmCoverageArgs),
    TnmPolicy(crate::manifest::TnmPolicyArgs),
    SpatialCull(SpatialCullArgs),
    SpatialClaim(SpatialClaimArgs),

    Unzip(UnzipArgs),
    Checksum(ChecksumArgs),
    Enrich(EnrichArgs),
    Sidecar(SidecarArgs),
    Exec(ExecArgs),
    StreamInf(StreamInfArgs),

    Pipe(PipeArgs),
    Audit(AuditArgs),
    Inventory(InventoryArgs),
    CopyArtifact(CopyArtifactArgs),
    CloudPush(CloudPushArgs),
    Pipeline(PipelineArgs),
    CleanupTmp(CleanupTmpArgs),
    Zonal(ZonalArgs),
    Focus(FocusArgs),
    RasterStream(RasterStreamArgs),
    StashEntries(StashEntriesArgs),
    RestoreEntries(RestoreEntriesArgs),
    LocalizeCache(LocalizeCacheArgs),
    TransferLog(TransferLogArgs),
}
