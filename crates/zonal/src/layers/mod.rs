//! Zonal statistics of vector layers. Each layer is a source, and is read once for each batch of areas.

mod opened;
mod sweep;

pub use self::{
    opened::OpenLayer,
    sweep::{LayerSweep, LayerUnit},
};
