//! Hooks that work on each entry's file.

mod checksum;
mod enrich;
mod exec;
mod sidecar;
mod template;
mod unzip;

pub use self::{
    checksum::ChecksumArgs, enrich::EnrichArgs, exec::ExecArgs, sidecar::SidecarArgs, unzip::UnzipArgs,
};
