//! Hooks that work on all the entries, once they are done.

mod audit;
mod copy_artifact;
mod focus;
mod inventory;
mod localize_cache;
mod pipe;
mod restore_entries;
mod stash_entries;
mod transfer_log;
mod zonal;

/// The types within the hooks' arguments, which Rust programs name.
pub use self::audit::AuditFormat;
pub use self::{
    audit::AuditArgs, copy_artifact::CopyArtifactArgs, focus::FocusArgs, inventory::InventoryArgs,
    localize_cache::LocalizeCacheArgs, pipe::PipeArgs, restore_entries::RestoreEntriesArgs,
    stash_entries::StashEntriesArgs, transfer_log::TransferLogArgs, zonal::ZonalArgs,
};
