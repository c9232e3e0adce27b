//! From a recipe to a finished run.
#![allow(missing_docs, reason = "its items are public to the layers above, and `swathe-native` is the API")]

pub mod catalog;
pub mod recipe;
pub mod regions;
pub mod schemas;
pub mod stages;
pub mod worker;
