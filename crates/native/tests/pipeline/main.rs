//! The whole pipeline on real files and threads. Rasters are read back with the `tiff` crate.
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod copc_output;
mod corpus;
mod custom_hooks;
mod damage;
mod filters;
mod frames;
mod gridding;
mod hdf5;
mod inputs;
mod lists;
mod octrees;
mod outputs;
mod rasters;
mod reading;
mod recipes;
mod remote;
mod sidecars;
mod stacking;
mod stages;
mod support;
mod text;
mod text_pieces;
mod writers;
