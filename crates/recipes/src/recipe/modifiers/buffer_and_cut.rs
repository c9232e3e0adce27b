//! The `buffer-and-cut` modifier.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use swathe_core::{Arguments, Extent, Increment, Result, Spelling, fail};
use swathe_hooks::call::canonical;
use swathe_job::options::text_of;

use crate::recipe::members::Member;

const DEFAULT_PERCENT: f64 = 5.0;
/// A margin that is short of whole cells by this share of one has only been rounded.
const ROUNDING: f64 = 1e-6;
/// The hooks that give a DEM of the widened region.
const MAKERS: [&str; 8] =
    ["ms_binary_cudem", "ms_cudem", "ms_blend", "raster_fill", "grid", "dtm", "dsm", "chm"];
/// The hooks that must see the DEM once it is cut.
const USERS: [&str; 12] = [
    "format_cog",
    "viz_geoshade",
    "cleanup_tmp",
    "copy_artifact",
    "cloud_push",
    "hillshade",
    "color_relief",
    "slope",
    "aspect",
    "contours",
    "diff",
    "zonal",
];

/// Widens each box of the region, and crops the DEM back to the box.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BufferAndCut {
    /// The margin that is worked on, as a percentage of the mean of the box's width and height.
    pct: Option<f64>,
    /// The margin that the DEM keeps, in cells of `inc`.
    cells: Option<f64>,
    /// The cell size. A margin of at least one cell is rounded down to whole ones. Default: that of the grid.
    inc: Option<Spelling>,
    /// Another name for `inc`.
    increment: Option<Spelling>,
    /// The cropped DEM's name, without `.tif`.
    outname: Option<String>,
    /// Crops even if the recipe has a `raster_cut` of its own.
    force: bool,
}

/// The margins of a box.
pub struct Margins {
    percent: f64,
    /// The cell size, in the region's unit.
    cell: f64,
    /// Whether the cell size was given as an angle.
    is_angular: bool,
    kept_cells: f64,
}

impl BufferAndCut {
    /// Adds the crop to the global `hooks`.
    pub fn apply(self, hooks: &mut Vec<Member>) -> Result<Margins> {
        let name_of = |hook: &Member| canonical(&hook.name).unwrap_or(&hook.name).replace('-', "_");
        let names: Vec<_> = hooks.iter().map(name_of).collect();
        let margins = self.margins(hooks.iter().rev().find_map(cell_size))?;
        let Some(maker) = names.iter().rposition(|name| MAKERS.contains(&name.as_str())) else {
            fail!(InvalidArgument, "no global hook makes a DEM to cut; it needs one of {}", MAKERS.join(", "))
        };
        if !self.force && names.iter().any(|name| name == "raster_cut") {
            fail!(InvalidArgument, "the recipe has a `raster_cut` already; `force` cuts the DEM again");
        }
        let user = (maker..names.len()).find(|&at| USERS.contains(&names[at].as_str()));
        let args = [
            ("region", Value::from("%delivery_region%")),
            ("output", format!("{}.tif", self.outname.as_deref().unwrap_or("%name%_%batch_name%")).into()),
            ("strip_bands", (names[maker] == "ms_blend").into()),
        ];
        let crop = Member {
            kind: "name".into(),
            name: "raster_crop".into(),
            args: args.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
            keys: Arguments::new(),
            hooks: Vec::new(),
        };
        hooks.insert(user.unwrap_or(names.len()), crop);
        Ok(margins)
    }

    /// `gridded` is the size of the recipe's cells, if that is known.
    fn margins(&self, gridded: Option<f64>) -> Result<Margins> {
        let percent = self.pct.unwrap_or(if self.cells.is_some() { 0.0 } else { DEFAULT_PERCENT });
        let (kept_cells, given) = (self.cells.unwrap_or(0.0), self.increment.as_ref().or(self.inc.as_ref()));
        if percent < 0.0 || kept_cells < 0.0 {
            fail!(InvalidArgument, "a buffer cannot be negative");
        }
        let (cell, is_angular) = match given.map(|size| Increment::parse(&size.to_string())).transpose()? {
            None if kept_cells > 0.0 => fail!(InvalidArgument, "`cells` needs `inc`, their size"),
            None => (gridded.unwrap_or(1.0), false),
            Some(Increment::Units(size)) => (size, false),
            Some(Increment::Degrees(degrees)) => (degrees, true),
            Some(Increment::Minutes(minutes)) => (minutes / 60.0, true),
            Some(Increment::Metres(_)) => {
                fail!(InvalidArgument, "give `inc` as an angle, or as a number in the region's unit")
            }
        };
        Ok(Margins { percent, cell, is_angular, kept_cells })
    }
}

/// The size of the cells that a hook grids into, unless it is a length.
fn cell_size(hook: &Member) -> Option<f64> {
    let argument = match canonical(&hook.name)? {
        "multi_stack" => "res",
        "grid" | "dtm" | "dsm" | "chm" => "inc",
        _ => return None,
    };
    match Increment::parse(&text_of(hook.args.get(argument)?)).ok()? {
        Increment::Units(size) | Increment::Degrees(size) => Some(size),
        Increment::Minutes(minutes) => Some(minutes / 60.0),
        Increment::Metres(_) => None,
    }
}

impl Margins {
    pub fn check(&self, extent: Extent) -> Result<()> {
        if self.is_angular && !extent.nearly_fits_degrees() {
            fail!(
                InvalidArgument,
                "`buffer-and-cut` has an angle as `inc`, but the region {extent} is not in degrees"
            );
        }
        Ok(())
    }

    /// The box that is worked on.
    pub fn around(&self, extent: Extent) -> Extent {
        let share = self.percent / 100.0;
        let margin = ((extent.east - extent.west) * share).midpoint((extent.north - extent.south) * share);
        let whole_cells = (margin / self.cell + ROUNDING).trunc() * self.cell;
        let margin = if whole_cells > 0.0 { whole_cells } else { margin }.max(self.kept_cells * self.cell);
        extent.widened(margin, margin)
    }

    /// The box that is delivered.
    pub fn kept(&self, extent: Extent) -> Extent {
        extent.widened(self.kept_cells * self.cell, self.kept_cells * self.cell)
    }
}
