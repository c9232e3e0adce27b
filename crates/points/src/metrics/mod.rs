//! Statistics of the points in a cell or a plot. No result depends on the order of the points.

mod cells;
mod metric;
mod moments;
mod plots;
mod ranks;
mod sample;
mod summary;

pub use self::{
    cells::{CellArea, CellMetrics},
    metric::Metric,
    plots::{Circle, PlotPoints, PointIndex},
    sample::{Cover, HEIGHT_COLUMN, Sample, Sampling},
    summary::Summariser,
};
