//! Zonal statistics: every area against every raster or vector layer, area by area, or against one cloud of points.
#![allow(missing_docs, reason = "its items are public to the layers above, and `swathe-native` is the API")]

mod areas;
mod cloud;
mod combined;
mod compute;
mod grid;
mod item;
mod job;
mod kept;
mod layer_rules;
mod layers;
mod messages;
mod naming;
mod opened;
mod options;
mod plots;
mod request;
mod rows;
mod runs;
mod schedule;
mod series;
mod source;
mod stored;
mod sweep;
mod table;
mod tallies;
mod units;
mod wanted;
mod zone;
mod zone_file;

pub use self::{
    cloud::{are_layers, are_points, may_hold_cells},
    compute::{Replay, ZonalSummary, tabulate, zonal},
    item::default_asset,
    job::{ZonalJob, ZonalOutcome, ZonalTask},
    layers::LayerUnit,
    messages::{zonal_results, zonal_sources},
    options::{Errors, Measuring, Origin, PixelRule, ZonalOptions, ZonalRules},
    plots::PlotUnit,
    schedule::ResultTaker,
    source::ZonalSource,
    stored::StoredJob,
    table::TableFormat,
    tallies::PairResult,
    units::{CellAreas, RasterGeometry, ZoneUnit},
    zone_file::{ZoneFile, Zones},
};
