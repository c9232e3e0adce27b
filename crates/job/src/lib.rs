//! What a front end asks for and is told: jobs, options, progress and summaries.
#![allow(missing_docs, reason = "its items are public to the layers above, and `swathe-native` is the API")]

pub mod band;
pub mod distinct;
pub mod fingerprint;
pub mod job;
pub mod library;
pub mod listing;
pub mod notes;
pub mod observer;
pub mod options;
pub mod secrets;
pub mod summary;
pub mod target;
pub mod volumes;
