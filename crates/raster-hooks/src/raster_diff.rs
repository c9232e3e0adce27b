//! The `raster_diff` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};
use swathe_products::dem::operation::{Halo, Layer, OtherInputs, Products, RasterOperation, Results};
use swathe_raster::{Patch, empty_beyond, subtract};
use swathe_sources::heights::common_heights;

use super::{
    dem::Dem,
    hook::{Inputs, OutputKind, OutputOptions, RasterHook, Windowing, check_within},
};

/// Subtracts another raster from the DEM that the run made last, or else from each raster entry, or empties the cells where the two disagree. Later hooks take the result as the DEM.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["aux_path"]))]
pub struct RasterDiffArgs {
    /// The other raster. It may have other cells, another CRS and another height unit.
    #[schemars(extend("x-role" = "file"))]
    pub aux_path: String,
    /// `difference` gives the DEM less the other raster, and `filter` the DEM where they agree. Default: `difference`.
    pub mode: Option<DiffMode>,
    /// For `filter`, the greatest difference that is kept, in the DEM's height unit.
    pub threshold: Option<f32>,
    /// How the other raster is brought to the DEM's cells. Only `bilinear` is supported.
    #[schemars(extend("x-role" = "redundant"))]
    pub resample: Option<String>,
    /// Compares heights whose vertical datums differ, without shifting them.
    pub allow_mixed_datums: bool,
    #[serde(flatten)]
    pub output: OutputOptions,
    #[serde(flatten)]
    #[doc(hidden)]
    pub _windowing: Windowing,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
#[allow(missing_docs, reason = "the argument describes them")]
pub enum DiffMode {
    Difference,
    Filter,
}

#[derive(Serialize, Deserialize)]
pub struct Compare {
    /// Turns the other raster's heights into the DEM's unit.
    scale: f64,
    unit: String,
    threshold: Option<f32>,
}

impl RasterHook for RasterDiffArgs {
    const NAMES: &'static [&'static str] = &["raster_diff", "raster-diff"];
    const OUTPUT: OutputKind = OutputKind::dem("_diff");
    type Operation = Compare;

    fn output(&self) -> &OutputOptions {
        &self.output
    }

    fn inputs(&self) -> Result<Inputs> {
        if self.aux_path.is_empty() {
            fail!(InvalidArgument, "it needs `aux_path`, the raster to compare with");
        }
        if self.threshold.is_some() != (self.mode == Some(DiffMode::Filter)) {
            fail!(InvalidArgument, "`mode=filter` and `threshold` go together; give both or neither");
        }
        if let Some(given) = self.resample.as_ref().filter(|given| *given != "bilinear") {
            fail!(Unsupported, "`resample` is `{given}`, but only `bilinear` is supported");
        }
        check_within("threshold", self.threshold, 0.0..=1e9)?;
        Ok(Inputs { second_raster: Some(self.aux_path.clone()), ..Inputs::default() })
    }

    fn plan(&self, dem: &Dem) -> Result<Compare> {
        common_heights(dem.sources, self.allow_mixed_datums, &mut dem.notes.borrow_mut())?;
        let unit = dem.source.z_unit();
        Ok(Compare {
            scale: dem.sources[1].z_unit().metres / unit.metres,
            unit: unit.name,
            threshold: self.threshold,
        })
    }
}

impl RasterOperation for Compare {
    fn halo(&self) -> Halo {
        Halo::Cells(0)
    }

    fn produces(&self) -> Products {
        match self.threshold {
            Some(_) => Layer::Heights.into(),
            None => Layer::Values { name: "change", unit: Some(self.unit.clone()) }.into(),
        }
    }

    fn apply(&self, patch: Patch, others: &OtherInputs) -> Result<Results> {
        let change = subtract(patch.core_cells(), others.second_raster(&patch).view(), self.scale);
        Ok(match self.threshold {
            Some(most) => empty_beyond(patch.core_cells(), change.view(), [-most, most]).into(),
            None => change.into(),
        })
    }
}
