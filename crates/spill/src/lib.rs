//! The memory budget, and temporary storage for what does not fit in it.
#![allow(missing_docs, reason = "its items are public to the layers above, and `swathe-native` is the API")]

pub mod budget;
pub mod checksummed;
pub mod scratch;
