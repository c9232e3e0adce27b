//! What the gridding hooks share.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Increment, Result, Spelling};
use swathe_crs::Crs;
use swathe_engine::{pipeline::Pipeline, polygon_file::PolygonFile, steps::ClassFilter};
use swathe_job::{job::HookCall, options::Classes, target::Target};
use swathe_points::{Operation, tile::Units};
use swathe_raster::{Fill, Statistic, surface::Interpolant};

use crate::strategy::Strategy;

/// A fold of points into cells, which runs inside the workers.
pub struct Gridding {
    pub increments: [Increment; 2],
    pub statistic: Statistic,
    pub strategy: Strategy,
    pub common: GridOptions,
    /// The filter if neither the hook nor the reader names classes.
    pub default_filter: ClassFilter,
    pub dropped_classes: Vec<u8>,
    pub output: Option<Target>,
    pub fill: Option<Fill>,
    pub fill_within: Option<PolygonFile>,
    pub state: Option<StateSettings>,
    /// How a raster that is coarser than the cells is interpolated. With `None`, its cells are points like any others.
    pub resampling: Option<Interpolant>,
    /// The operation on tiles that computes the cells. If there is one, `statistic` and `strategy`
    /// are not used.
    pub tiled: Option<Tiled>,
    /// Present if each source is interpolated, and a better one hides a worse. `strategy` is then not used.
    pub mosaic: Option<MosaicSettings>,
}

/// The arguments that are particular to `mosaic`.
pub struct MosaicSettings {
    pub margin: Option<Increment>,
    pub max_gap: Option<Increment>,
    pub fills: bool,
    pub only_heights: bool,
}

/// Cells that an operation on tiles computes.
pub struct Tiled {
    /// Makes the operation, once the sources are open and the cells are known.
    pub operation: Box<MakeOperation>,
    /// Whether the size of the cells comes from the survey's density, in place of `increments`.
    pub chooses_size: bool,
}

pub type MakeOperation = dyn Fn(&CellSetting) -> Result<Operation>;

/// The grid that a cell operation is built for.
pub struct CellSetting<'s, 'a> {
    /// The width and height of a cell.
    pub size: [f64; 2],
    /// The grid's horizontal and vertical units.
    pub units: Units,
    /// The grid's CRS.
    pub crs: Option<&'s Crs>,
    /// The pipeline of each source, up to the last hook.
    pub pipelines: &'s [Pipeline<'a>],
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GridOptions {
    /// The classes to use, or `all` for every point, withheld or not.
    pub classes: Classes,
    /// Whether to use points that are flagged as withheld. Default: only with `classes=all`.
    pub withheld: Option<bool>,
    /// The grid's CRS. Default: EPSG:4326 for an angular increment on projected data, else the first source's.
    #[schemars(extend("x-role" = "crs"))]
    pub crs: Option<Spelling>,
    /// Grids sources whose vertical datums differ, without shifting their heights.
    pub allow_mixed_datums: bool,
}

impl GridOptions {
    /// The CRS that `crs` names, if it was given.
    pub fn chosen_crs(&self) -> Result<Option<Crs>> {
        self.crs.as_ref().map(|crs| Crs::parse(&crs.to_string())).transpose()
    }
}

impl Gridding {
    /// The filter for a source whose reader was given `reader_classes`.
    pub fn filter(&self, reader_classes: &Classes) -> ClassFilter {
        let choices = [reader_classes, &self.common.classes];
        let mut filter = self.default_filter.clone();
        if choices != [&Classes::Unstated; 2] {
            filter = choices.iter().fold(ClassFilter::everything(), |filter, classes| filter.within(classes));
            filter.keep_withheld = !choices.iter().any(|classes| matches!(classes, Classes::Only(_)));
        }
        filter.keep_withheld = self.common.withheld.unwrap_or(filter.keep_withheld);
        filter.without(&self.dropped_classes)
    }
}

/// The settings of `multi_stack`'s state file.
pub struct StateSettings {
    pub path: String,
    pub resume: bool,
    /// The hooks that every source's points go through first.
    pub maps: Vec<HookCall>,
}
