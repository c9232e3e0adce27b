//! The files of a recipe on their way through its stages, as modules and hooks see them.
#![allow(missing_docs, reason = "its items are public to the layers above, and `swathe-native` is the API")]

pub mod context;
mod copies;
pub mod item;
pub mod logs;
pub mod names;
pub mod pass;
pub mod readable;
pub mod recipe;
pub mod registration;
