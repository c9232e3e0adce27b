//! Thinning: an early pass chooses among the points of all sources, and the last pass keeps those that were chosen.

mod best;
mod nominate;

pub use self::{
    best::BestPoints,
    nominate::{CellChoice, Nominate, Picks, Thinning},
};
