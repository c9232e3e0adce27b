//! The lattice that a survey is cut along, and the names of its tiles.

use serde::{Deserialize, Serialize};
use swathe_core::{Grouped, Result, fail, floor};

const MAX_TILES: usize = 50_000;
/// Beyond this many tiles from the origin, rounding errors would be a visible part of a tile.
const MAX_INDEX: f64 = 1e12;

/// A tile's south-west corner, in tiles east and north of the origin.
pub type TileKey = [i64; 2];

/// The side of a tile, in the unit of x and y.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct TileSize(f64);

impl TileSize {
    pub fn new(size: f64) -> Result<Self> {
        if !(size > 0.0 && size.is_finite()) {
            fail!(InvalidArgument, "`tile` must be a length above zero, not {size}");
        }
        Ok(Self(size))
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

    /// Fills in a tile's corner, with as many decimals as the size has.
    pub fn name(self, pattern: &str, key: TileKey) -> String {
        let decimals = self.0.to_string().split_once('.').map_or(0, |(_, digits)| digits.len());
        let [x, y] = key.map(|index| format!("{:.decimals$}", index as f64 * self.0));
        pattern.replace("{x}", &x).replace("{y}", &y)
    }
}

/// Fails unless the name has places for a corner exactly when tiles are written.
pub fn check_tile_name(name: &str, tile: Option<TileSize>) -> Result<()> {
    match (tile, name.contains("{x}") && name.contains("{y}")) {
        (Some(_), false) => fail!(
            InvalidArgument,
            "with `tile`, the output's name needs {{x}} and {{y}}, as in tiles/{{x}}_{{y}}.laz; `{name}` would be one file"
        ),
        (None, true) => fail!(InvalidArgument, "`{name}` names tiles, so it needs `tile`, their size"),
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
