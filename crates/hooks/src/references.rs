//! What hooks' arguments ask a recipe's stages to fetch or read for them.

use serde_json::Value;
use swathe_core::{Arguments, HookStage, Result};
use swathe_engine::handed::Basis;
use swathe_filters::{barrier::Barrier, reference::Request};
use swathe_job::options::{parse, text_of};

use crate::{
    call::Call,
    points::{ClaimGridFilterArgs, PointRasterMaskArgs, RqArgs, WaterSurfaceFilterArgs},
};

/// The argument that names the land.
pub const BARRIER: &str = "barrier";

/// The stream hooks that use something which the stages hand them.
const HANDED: [&str; 7] =
    ["claim-grid-filter", "diff-z", "diffz", "outlierz", "point_raster_mask", "rq", "water_surface_filter"];

pub enum Wanted {
    /// The file of the module `osm_landmask`, with these arguments.
    Landmask(Arguments),
    /// The cells of the raster at this path.
    Mask(String),
    Heights(Request),
}

impl Call {
    /// Whether this is a stream hook that needs its sources to have come through the stages as entries.
    pub fn needs_entries(&self) -> bool {
        HANDED.contains(&self.name.as_str())
    }

    pub fn wanted(&self) -> Result<Option<Wanted>> {
        let text = |name: &str| self.args.get(name).filter(|value| !value.is_null()).map(text_of);
        let barrier = match self.name.as_str() {
            "rq" => return Ok(Some(Wanted::Heights(parse::<RqArgs>("argument", &self.args)?.request()?))),
            "diffz" | "diff-z" => {
                return Ok(Some(Wanted::Heights(Request::of_raster(&text("raster").unwrap_or_default())?)));
            }
            "point_raster_mask" => Some(parse::<PointRasterMaskArgs>("argument", &self.args)?.barrier()?),
            "water_surface_filter" => {
                Some(parse::<WaterSurfaceFilterArgs>("argument", &self.args)?.barrier()?)
            }
            _ if self.is_custom() => None,
            _ => text(BARRIER).map(|text| Barrier::parse(&text)).transpose()?,
        };
        Ok(match barrier {
            Some(Barrier::Landmask) => Some(Wanted::Landmask(self.landmask_arguments())),
            Some(Barrier::Raster(path)) if self.stage == HookStage::Stream => Some(Wanted::Mask(path)),
            _ => None,
        })
    }

    /// The basis of a hook that [needs entries](Self::needs_entries). `digest` is of what it [wanted](Self::wanted).
    pub fn basis(&self, digest: Option<String>) -> Result<Basis> {
        let is_mutual = self.name == "claim-grid-filter";
        let mut fields =
            Vec::from_iter(self.args.get("skip_entry").filter(|key| !key.is_null()).map(text_of));
        if is_mutual {
            let own: ClaimGridFilterArgs = parse("argument", &self.args)?;
            fields.extend([own.accepted_key, own.excluded_key]);
        }
        Ok(Basis { fields, is_mutual, digest })
    }

    /// Whether a plan's tasks could not run the hook, since they are handed nothing.
    pub fn needs_whole_run(&self) -> bool {
        let names_polygons = self.name == "point_raster_mask"
            && self.args.get("skip_entry").is_none_or(Value::is_null)
            && matches!(self.wanted(), Ok(None));
        self.needs_entries() && !names_polygons
    }

    /// Lakes are water to the filters of points, and land to the hooks on a DEM, which would pull them to sea level.
    fn landmask_arguments(&self) -> Arguments {
        let waters = ["include_rivers", "include_estuaries", "include_wetlands", "include_breakwaters"];
        let mut arguments = Arguments::from_iter(waters.map(|name| (name.to_owned(), true.into())));
        match self.name.as_str() {
            "ms_binary_cudem" | "ms_cudem" => arguments.insert("output_mode".into(), "topology".into()),
            _ => arguments.insert("include_lakes".into(), (self.stage == HookStage::Stream).into()),
        };
        arguments
    }
}
