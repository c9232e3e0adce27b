//! Plans the steps that points go through, and drives them through a host as units of work.
#![allow(missing_docs, reason = "its items are public to the layers above, and `swathe-native` is the API")]
#![allow(async_fn_in_trait, reason = "the driver runs on one thread, so no future needs `Send`")]

pub mod cells;
pub mod classes;
pub mod copies;
pub mod custom;
pub mod custom_steps;
pub mod drive;
pub mod edges;
pub mod files;
pub mod limits;
pub mod open;
pub mod outcome;
pub mod pipeline;
pub mod planner;
pub mod polygon_file;
pub mod read_report;
pub mod run;
pub mod spacing;
pub mod stream;
pub mod thinning;
pub mod turns;
pub mod work;
