//! Hooks that work on each entry's file.

mod checksum;
mod enrich;
mod exec;
mod sidecar;
mod stream_inf;
mod template;
mod unzip;

pub use self::{
    checksum::ChecksumArgs, enrich::EnrichArgs, exec::ExecArgs, sidecar::SidecarArgs,
    stream_inf::StreamInfArgs, unzip::UnzipArgs,
};
