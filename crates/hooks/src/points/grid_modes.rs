//! The modes of the `grid` hook that summarise the points inside each cell.

use swathe_core::{Result, deferred, fail};
use swathe_crs::Crs;
use swathe_engine::{
    files::Files,
    metrics::sampling,
    pipeline::Pipeline,
    planner::{Map, Planned, Planner},
};
use swathe_points::{
    Operation,
    metrics::{CellArea, CellMetrics, HEIGHT_COLUMN, Metric},
};
use swathe_products::gridding::{CellSetting, Tiled};
use swathe_raster::Statistic;

const MAX_BANDS: usize = 128;

/// A metric of one column for each band.
pub struct Metrics {
    names: Vec<String>,
    metrics: Vec<Metric>,
    column: String,
}

/// Finds heights above ground, unless an earlier hook has put them in z.
pub struct HeightsAboveGround {
    /// If not, only cover reads them.
    pub replaces_z: bool,
    /// The grid's CRS, if one was chosen.
    pub crs: Option<Crs>,
}

impl Metrics {
    /// `others` are the modes that are not metrics. They cannot be listed with any other.
    pub fn new(names: Vec<String>, column: Option<String>, others: &[&str]) -> Result<Self> {
        if let Some(other) = names.iter().find(|name| others.contains(&name.as_str())) {
            match names.len() {
                1 => fail!(InvalidArgument, "`{other}` interpolates z, so it takes no `value`"),
                _ => fail!(
                    InvalidArgument,
                    "`{other}` cannot be listed with other modes; give it a grid of its own"
                ),
            }
        }
        if names.len() > MAX_BANDS {
            fail!(TooLarge, "`mode` lists {} modes, and the limit is {MAX_BANDS}", names.len());
        }
        let metrics = names.iter().map(|name| Metric::parse("mode", name, others)).collect::<Result<_>>()?;
        Ok(Self { names, metrics, column: column.unwrap_or_else(|| "z".to_owned()) })
    }

    pub fn has_cover(&self) -> bool {
        self.metrics.contains(&Metric::Cover)
    }

    /// Whether each band is a typical or extreme value, as opposed to a count, total or spread. Samples of a
    /// raster's surface would falsify those.
    pub fn pick_values(&self) -> bool {
        let picks = |metric: &Metric| {
            matches!(metric, Metric::Mean | Metric::Min | Metric::Max | Metric::Quantile(_))
        };
        self.metrics.iter().all(picks)
    }

    /// Fails if `fill` would have no meaning.
    pub fn check_can_fill(&self) -> Result<()> {
        if self.metrics.iter().any(|metric| metric.is_zero_if_empty()) {
            fail!(InvalidArgument, "`fill` would make up counts for cells that have no points");
        }
        if self.metrics.len() > 1 {
            fail!(InvalidArgument, "`fill` is for a grid of one band, and `mode` lists several");
        }
        Ok(())
    }

    /// The statistic that gives the same grid from running sums, which is faster and keeps no points.
    pub fn as_statistic(&self) -> Option<Statistic> {
        match self.metrics[..] {
            _ if self.column != "z" => None,
            [Metric::Mean] => Some(Statistic::Mean),
            [Metric::Min] => Some(Statistic::Min),
            [Metric::Max] => Some(Statistic::Max),
            [Metric::Count] => Some(Statistic::Count),
            [Metric::StdDev] => Some(Statistic::StdDev),
            _ => None,
        }
    }

    pub fn into_tiled(self) -> Tiled {
        Tiled { operation: Box::new(move |setting| self.operation(setting)), chooses_size: false }
    }

    fn operation(&self, &CellSetting { size, units, crs, pipelines }: &CellSetting) -> Result<Operation> {
        let mut sampling = sampling(&self.metrics, &self.column, units.vertical, pipelines)?;
        let has_weights = |pipeline: &Pipeline| pipeline.constant("w") != Some(1.0);
        sampling.is_weighted =
            self.metrics.iter().any(|metric| metric.is_weighted()) && pipelines.iter().any(has_weights);
        let area = match crs.filter(|crs| self.metrics.contains(&Metric::Density) && crs.period().is_some()) {
            Some(crs) => CellArea::ByRow(Box::new(crs.clone())),
            None => CellArea::Uniform(size[0] * size[1] * units.horizontal * units.horizontal),
        };
        Ok(CellMetrics { sampling, names: self.names.clone(), cell: size, area }.into())
    }
}

impl Map for HeightsAboveGround {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, _: &'a dyn Files) -> Planned<'a> {
        planner.move_if_not_on_one_map(self.crs.as_ref());
        Box::pin(deferred(|| planner.add_heights(if self.replaces_z { "z" } else { HEIGHT_COLUMN })))
    }
}
