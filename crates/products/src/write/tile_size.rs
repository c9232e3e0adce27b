//! The lattice that a survey is cut along, and the names of its tiles.

use serde::{Deserialize, Serialize};
use swathe_core::{Grouped, Increment, Remedy, Result, fail, floor};
use swathe_crs::Crs;
use swathe_engine::{planner::Planner, spacing::Spacing};

const MAX_TILES: usize = 50_000;
/// Beyond this many tiles from the origin, rounding errors would be a visible part of a tile.
const MAX_INDEX: f64 = 1e12;
const MAX_DEGREES: f64 = 90.0;

/// A tile's south-west corner, in tiles east and north of the origin.
pub type TileKey = [i64; 2];

/// The side of a tile, in the unit of x and y.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct TileSize(f64);

/// Reads the side of a tile, which is spelled as a cell size is.
pub fn parse_tile(text: &str) -> Result<Increment> {
    if let Some(size) = text.parse().ok().filter(|&size: &f64| size > 0.0 && size.is_finite()) {
        return Ok(Increment::Units(size));
    }
    let Ok(side) = Increment::parse(text) else {
        fail!(InvalidArgument, "`tile` must be a length above zero, such as 1000, 1km or 5000ft, not {text}")
    };
    Ok(side)
}

impl TileSize {
    /// `side` in the unit of the points that `planner` gives.
    pub fn new(side: Increment, planner: &Planner) -> Result<Self> {
        let first = &planner.pipelines[0];
        let onto_a_map =
            || Remedy::earlier_hook("stream-reproject", "bring them onto a map").choose("dst_srs=EPSG:n");
        let side = match (side, first.crs().is_some_and(Crs::is_geographic)) {
            (Increment::Units(size), true) if size > MAX_DEGREES => fail!(
                InvalidArgument,
                [onto_a_map()],
                "the points are in degrees, and a `tile` of {size} degrees is too large to have been meant"
            ),
            (Increment::Units(size), _) => return Ok(Self(size)),
            (Increment::Metres(_), true) => {
                fail!(InvalidArgument, [onto_a_map()], "`tile` is a length, but the points are in degrees")
            }
            // Tiles on a map are never angles.
            (Increment::Minutes(metres), false) => Increment::Metres(metres),
            _ => side,
        };
        let size = Spacing::new([side; 2], first.crs(), first, planner.region)?.size[0];
        // Five digits keep the names of converted tiles short, and make `1000ft` 1000 of either foot.
        let digits = if matches!(side, Increment::Metres(metres) if metres == size) { 11 } else { 4 };
        Ok(Self(format!("{size:.digits$e}").parse().ok().filter(|_| !side.is_angular()).unwrap_or(size)))
    }

    /// The tile that holds a coordinate, which was computed by adding to `offset`. A tile owns its lower edge.
    #[inline]
    pub fn index(self, coordinate: f64, offset: f64) -> Result<i64> {
        // A point on an edge may have been rounded to just below it, as 0.3 is in tiles of 0.1.
        let rounding = 4.0 * f64::EPSILON * coordinate.abs().max(offset.abs());
        let position = (coordinate + rounding) / self.0;
        if position.abs() > MAX_INDEX {
            fail!(InvalidArgument, "`tile` is too small for a coordinate of {coordinate}");
        }
        Ok(floor(position))
    }

    /// Fills in a tile's corner, with as many decimals as the size has, to five past its first digit.
    pub fn name(self, pattern: &str, key: TileKey) -> String {
        let leading_zeros = |digits: &str| digits.bytes().take_while(|&digit| digit == b'0').count();
        let decimals = (self.0.to_string().split_once('.'))
            .map_or(0, |(_, digits)| digits.len().min(leading_zeros(digits) + 6));
        let [x, y] = key.map(|index| format!("{:.decimals$}", index as f64 * self.0));
        pattern.replace("{x}", &x).replace("{y}", &y)
    }
}

/// Fails unless the name has places for a corner exactly when tiles are written.
pub fn check_tile_name(name: &str, has_tiles: bool) -> Result<()> {
    match (has_tiles, name.contains("{x}") && name.contains("{y}")) {
        (true, false) => fail!(
            InvalidArgument,
            "with `tile`, the output's name needs {{x}} and {{y}}, as in tiles/{{x}}_{{y}}.laz; `{name}` would be one file"
        ),
        (false, true) => fail!(InvalidArgument, "`{name}` names tiles, so it needs `tile`, their size"),
        _ => Ok(()),
    }
}

pub fn check_tile_count(count: usize) -> Result<()> {
    if count > MAX_TILES {
        fail!(
            InvalidArgument,
            "the points lie in over {} tiles, which is the limit; give a larger `tile`, in the unit of x and y",
            Grouped(MAX_TILES as u64)
        );
    }
    Ok(())
}
