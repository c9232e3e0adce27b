//! Which sources reached each cell of a grid. The records are made in the pass that makes the grid, from the cells that
//! workers send for it.
#![allow(missing_docs, reason = "its items are public to the layers above, and `swathe-native` is the API")]

mod footprints;
mod masks;
mod modules;
mod origin;
mod outline;
pub mod record;
mod site;
mod touched;
pub mod traced;
