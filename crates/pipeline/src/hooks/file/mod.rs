//! Hooks that work on each entry's file.

mod checksum;
mod enrich;
mod sidecar;

pub use self::{checksum::ChecksumArgs, enrich::EnrichArgs, sidecar::SidecarArgs};
