//! Hooks that work on all the entries, once they are done.

mod audit;
mod copy_artifact;
mod focus;
mod inventory;
mod pipe;
mod zonal;

/// The types within the hooks' arguments, which Rust programs name.
pub use self::audit::AuditFormat;
pub use self::{
    audit::AuditArgs, copy_artifact::CopyArtifactArgs, focus::FocusArgs, inventory::InventoryArgs,
    pipe::PipeArgs, zonal::ZonalArgs,
};
