//! Zonal statistics of points. All the sources are one cloud, and each area is a plot in it.

mod gather;
mod hull;
mod measure;
mod shapes;

pub use self::{gather::PlotUnit, measure::measure_plots};
