//! Hooks that work on all the entries, once they are done.

mod audit;
mod cleanup_tmp;
mod cloud_push;
mod copy_artifact;
mod deliverables;
mod focus;
mod inventory;
mod localize_cache;
mod pipe;
mod pipeline;
mod raster_stream;
mod restore_entries;
mod stash_entries;
mod transfer_log;
mod zonal;

/// The types within the hooks' arguments, which Rust programs name.
pub use self::audit::AuditFormat;
#[doc(hidden)]
pub use self::pipeline::ChildContext;
pub use self::{
    audit::AuditArgs, cleanup_tmp::CleanupTmpArgs, cloud_push::CloudPushArgs,
    copy_artifact::CopyArtifactArgs, focus::FocusArgs, inventory::InventoryArgs,
    localize_cache::LocalizeCacheArgs, pipe::PipeArgs, pipeline::PipelineArgs,
    raster_stream::RasterStreamArgs, restore_entries::RestoreEntriesArgs, stash_entries::StashEntriesArgs,
    transfer_log::TransferLogArgs, zonal::ZonalArgs,
};
