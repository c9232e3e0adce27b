//! Hooks that work on each entry's file.

mod checksum;
mod enrich;
mod exec;
mod hash_unit;
mod sidecar;
mod stream_inf;
mod template;
mod unpack_unit;
mod unzip;

/// The types within the hooks' arguments, which Rust programs name.
pub use self::exec::ExecOutput;
pub use self::{
    checksum::ChecksumArgs, enrich::EnrichArgs, exec::ExecArgs, hash_unit::HashUnit, sidecar::SidecarArgs,
    stream_inf::StreamInfArgs, unpack_unit::UnpackUnit, unzip::UnzipArgs,
};
