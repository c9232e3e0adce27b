//! Hooks that work on each entry's file.

mod enrich;
mod sidecar;

pub use self::{enrich::EnrichArgs, sidecar::SidecarArgs};
