//! Shifts of heights and positions between datums, by grids.
//!
//! A [`Shift`] is plain data, and does no IO. It samples [`Windows`], which hold small patches of its grids, and stops
//! if one is lacking. [`Grids`] then finds the file on the driver, and reads the patches that were wanted.
//!
//! Apart from [`may_have_position_grids`] and [`Grids::new`], call this crate only through `deferred`.
#![allow(missing_docs, reason = "its items are public to the layers above, and `swathe-native` is the API")]

mod grid;
mod grid_id;
mod heights;
mod points;
mod positions;
mod registry;
mod routes;
mod shift;
mod smooth;
mod store;
mod window;

pub use self::{
    points::Shifted,
    registry::may_have_position_grids,
    shift::Shift,
    smooth::probes,
    store::{GridHost, Grids},
    window::{Stop, Windows},
};
