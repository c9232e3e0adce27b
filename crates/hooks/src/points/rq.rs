//! The `rq` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Increment, Result, Spelling, fail, unknown_name};
use swathe_engine::{portable::WorkerType, step::Step, steps::Filter, worker_type};
use swathe_filters::{
    reference::{Origin, Request},
    residual::{Agrees, CompareWithReference, Tolerance},
};
use swathe_raster::warp::Kernel;

use super::filtering::FilterOptions;
use crate::chain::{Chain, Hook};

const MODES: [&str; 5] = ["percent", "diff", "iho", "iho_1", "iho_2"];
/// Globato's own bundle spells a mode so, and Globato takes any mode that it does not know for `diff`.
const MISSPELT: &str = "ih0_2";
const CAUTION: &str =
    "the mode `ih0_2`, with a zero, runs as `diff`, as it does in Globato; IHO's Order 2 is `iho_2`";

/// Removes the points that disagree with a reference raster. A point that it does not cover is kept.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RqArgs {
    /// A raster, modules to fetch for the region such as `gmrt/gebco`, or a list of those. At each point the finest wins. Default: `gmrt`.
    pub reference: Option<Spelling>,
    /// `percent` of the reference's height, `diff` in the unit of the heights, or the uncertainty that IHO S-44 allows: `iho`, `iho_1` or `iho_2`. Default: `percent`.
    pub mode: Option<String>,
    /// How far a point may be from the reference, for `percent` and `diff`. Default: 50.
    pub threshold: Option<f64>,
    /// For `iho`: 1, 2 or `special`. Default: 1.
    pub iho_order: Option<Spelling>,
    /// Finer rasters are resampled to cells of this size. Default: `3s` if a module is named, and otherwise none is.
    pub res: Option<Spelling>,
    /// `grid`, or `vrt` to leave every raster its own cells. Default: `grid`.
    pub builder: Option<String>,
    #[serde(flatten)]
    pub filter: FilterOptions,
    /// Accepted as in Globato, where it changes nothing.
    #[serde(rename = "target_srs")]
    #[schemars(extend("x-role" = "redundant"))]
    #[doc(hidden)]
    pub _target_srs: Option<Spelling>,
    /// Accepted as in Globato. The reference is put together anew in every run.
    #[serde(rename = "overwrite")]
    #[schemars(extend("x-role" = "redundant"))]
    #[doc(hidden)]
    pub _overwrite: bool,
}

impl RqArgs {
    pub(crate) fn request(&self) -> Result<Request> {
        let origins = Origin::parse_all(self.reference.as_ref().unwrap_or(&Spelling::Text("gmrt".into())));
        if origins.is_empty() {
            fail!(InvalidArgument, "`reference` names nothing");
        }
        let has_module = origins.iter().any(|origin| matches!(origin, Origin::Module(_)));
        let res = match (self.builder.as_deref().unwrap_or("grid").to_lowercase().as_str(), &self.res) {
            ("grid", res) => res.as_ref().map(Spelling::to_string).or(has_module.then(|| "3s".into())),
            ("vrt", None) => None,
            ("vrt", Some(_)) => fail!(InvalidArgument, "`res` is for the builder `grid`"),
            (other, _) => return Err(unknown_name("builder", other, ["grid", "vrt"])),
        };
        Ok(Request { origins, increments: res.as_deref().map(Increment::parse_pair).transpose()? })
    }

    fn tolerance(&self, mode: &str) -> Result<Tolerance> {
        let (threshold, order) =
            (self.threshold.unwrap_or(50.0), self.iho_order.as_ref().map(Spelling::to_string));
        if threshold < 0.0 {
            fail!(InvalidArgument, "`threshold` is {threshold}, but must be zero or more");
        }
        let order = match (mode, order) {
            ("iho", order) => order.map_or("1".into(), |order| order.to_lowercase()),
            (_, Some(_)) => fail!(InvalidArgument, "`iho_order` is for the mode `iho`"),
            ("percent", _) => return Ok(Tolerance::Share(threshold / 100.0)),
            ("diff" | MISSPELT, _) => return Ok(Tolerance::Distance(threshold)),
            ("iho_1", _) => "1".into(),
            ("iho_2", _) => "2".into(),
            _ => return Err(unknown_name("mode", mode, MODES)),
        };
        let (fixed, share) = match order.as_str() {
            _ if self.threshold.is_some() => fail!(InvalidArgument, "the mode `{mode}` takes no `threshold`"),
            "special" => (0.25, 0.0075),
            "1" => (0.5, 0.013),
            "2" => (1.0, 0.023),
            _ => fail!(InvalidArgument, "`iho_order` is {order}, but must be 1, 2 or `special`"),
        };
        Ok(Tolerance::Survey { fixed, share })
    }
}

impl Hook for RqArgs {
    const NAMES: &'static [&'static str] = &["rq"];
    const WORKER_TYPES: &[WorkerType] = &[worker_type!(Filter<Agrees> as dyn Step)];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        let mode = self.mode.as_deref().unwrap_or("percent").to_lowercase();
        chain.push::<Self>(CompareWithReference {
            request: self.request()?,
            kernel: Kernel::Bilinear,
            tolerance: self.tolerance(&mode)?,
            verdict: self.filter.verdict()?,
            caution: (mode == MISSPELT).then_some(CAUTION),
        })
    }
}
