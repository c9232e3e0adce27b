//! What the hooks that interpolate a surface share: checking lengths, and the arguments of `grid` for `tin` and `idw`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};
use swathe_engine::heights::MAX_EDGE_METRES;
use swathe_points::surface::{Idw, Interpolation, Surface, TinLimits};
use swathe_products::gridding::{CellSetting, Tiled};

/// The modes of `grid` that interpolate.
pub const MODES: [&str; 2] = ["tin", "idw"];

/// A longer reach would send most of a survey to every tile.
const LONGEST_METRES: f64 = 10_000.0;
const MAX_NEIGHBOURS: usize = 256;

/// The arguments of the modes `tin` and `idw`. Lengths are in metres, whatever the data's units.
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct InterpolationOptions {
    /// For `tin`, the longest edge of a triangle, in metres. Default: 100, or 5 cells if that is more.
    pub max_edge: Option<f64>,
    /// For `idw`, how far from a cell's centre a point counts, in metres. Default: 25, or 2 cells if that is more.
    pub radius: Option<f64>,
    /// For `idw`, how many of the nearest points count, up to 256. Default: 10.
    pub neighbours: Option<usize>,
    /// For `idw`, the power of distance that divides a point's weight, from 0 to 16. Default: 2.
    pub power: Option<f64>,
}

impl InterpolationOptions {
    /// The cells of `mode`, if that interpolates. It fails on an argument that is for another mode.
    pub(super) fn tiled(self, mode: Option<&str>) -> Result<Option<Tiled>> {
        let Self { max_edge, radius, neighbours, power } = self;
        for (name, is_given, owner) in [
            ("max_edge", max_edge.is_some(), "tin"),
            ("radius", radius.is_some(), "idw"),
            ("neighbours", neighbours.is_some(), "idw"),
            ("power", power.is_some(), "idw"),
        ] {
            if is_given && mode != Some(owner) {
                fail!(InvalidArgument, "`{name}` is only for the mode `{owner}`");
            }
        }
        check_length("max_edge", max_edge)?;
        check_length("radius", radius)?;
        let (neighbours, power) = (neighbours.unwrap_or(10), power.unwrap_or(2.0));
        if !(1..=MAX_NEIGHBOURS).contains(&neighbours) {
            fail!(InvalidArgument, "`neighbours` must be from 1 to {MAX_NEIGHBOURS}, and is {neighbours}");
        }
        if !(0.0..=16.0).contains(&power) {
            fail!(InvalidArgument, "`power` must be from 0 to 16, and is {power}");
        }
        Ok(match mode {
            Some("tin") => Some(interpolating(move |scale| {
                Surface::Tin(TinLimits { max_edge: scale.tin_edge(max_edge), margin: 0.0 })
            })),
            Some("idw") => Some(interpolating(move |scale| {
                Surface::Idw(Idw { radius: scale.length(radius, 25.0, 2.0), neighbours, power })
            })),
            _ => None,
        })
    }
}

/// Turns metres into the grid's units.
pub(super) struct Scale {
    /// The longer side of a cell.
    pub cell: f64,
    metres_across: f64,
    metres_up: f64,
}

impl Scale {
    /// The `given` metres, or else the longer of so many `metres` and so many `cells`.
    pub fn length(&self, given: Option<f64>, metres: f64, cells: f64) -> f64 {
        let usual = (metres / self.metres_across).max(cells * self.cell);
        given.map_or(usual, |metres| metres / self.metres_across)
    }

    pub fn height(&self, metres: f64) -> f64 {
        metres / self.metres_up
    }

    /// The longest edge in a TIN of the ground.
    pub fn tin_edge(&self, given: Option<f64>) -> f64 {
        self.length(given, MAX_EDGE_METRES, 5.0)
    }

    /// The limits of a surface or canopy model. First returns are everywhere but over water, so their gaps are small.
    pub fn top_limits(&self, max_edge: Option<f64>) -> TinLimits {
        TinLimits { max_edge: self.length(max_edge, 10.0, 10.0), margin: self.cell }
    }
}

/// Cells sampled from the surface that `surface` describes, once the cells and units are known.
pub(super) fn interpolating(surface: impl Fn(&Scale) -> Surface + 'static) -> Tiled {
    let operation = move |&CellSetting { size, units, .. }: &CellSetting| {
        let scale =
            Scale { cell: size[0].max(size[1]), metres_across: units.horizontal, metres_up: units.vertical };
        Ok(Interpolation { surface: surface(&scale), cell: size }.into())
    };
    Tiled { operation: Box::new(operation), chooses_size: false }
}

pub(super) fn check_length(name: &str, metres: Option<f64>) -> Result<()> {
    if let Some(metres) = metres.filter(|&metres| !(metres > 0.0 && metres <= LONGEST_METRES)) {
        fail!(
            InvalidArgument,
            "`{name}` must be over 0 and at most {LONGEST_METRES} metres, and is {metres}"
        );
    }
    Ok(())
}
