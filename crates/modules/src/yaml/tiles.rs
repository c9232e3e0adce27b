//! Square tiles of longitude and latitude, whose names follow from their corners.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::{Value, json};
use swathe_core::{Arguments, Extent, Grouped, Host, Result, fail};
use swathe_entries::context::Context;
use swathe_remote::Query;

use super::{
    entries::{Gatherer, MAX_RECORDS},
    footprint,
    source::{required, smaller_region},
    template::{TemplateScope, members, plain},
};

/// An overlap of less than this fraction of a tile is only rounding.
const SLACK: f64 = 1e-9;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TileScheme {
    /// A tile's side in degrees. Tiles are counted from 180° W and 90° S.
    size: f64,
    name: String,
    /// The names of the tiles that exist: a list, or the URL of a page that holds them.
    only: Value,
    /// The names of tiles to leave out, in the same forms as `only`.
    except: Value,
}

impl TileScheme {
    /// Gathers the tiles that overlap the region. A tile that only touches it is not taken.
    pub async fn gather<H: Host>(
        &self,
        cx: &Context<'_, H>,
        gatherer: &mut Gatherer<'_>,
        sides: &[Extent],
    ) -> Result<()> {
        if !(0.001..=360.0).contains(&self.size) || self.name.is_empty() {
            fail!(InvalidArgument, "`tiles` needs a `name`, and a `size` from 0.001 to 360");
        }
        let (only, except) =
            (names(cx, &gatherer.scope, &self.only).await?, names(cx, &gatherer.scope, &self.except).await?);
        for side in sides {
            let steps = |from: f64, to: f64, origin: f64| {
                let first = ((from - origin) / self.size + SLACK).floor() as u64;
                first..(((to - origin) / self.size - SLACK).ceil() as u64).max(first + 1)
            };
            let (columns, rows) = (
                steps(side.west, side.east, Extent::WORLD.west),
                steps(side.south, side.north, Extent::WORLD.south),
            );
            if (columns.end - columns.start) * (rows.end - rows.start) > MAX_RECORDS {
                fail!(
                    TooLarge,
                    [smaller_region()],
                    "the region has more than {} tiles",
                    Grouped(MAX_RECORDS)
                );
            }
            for (column, row) in rows.flat_map(|row| columns.clone().map(move |column| (column, row))) {
                let edge = |step: u64, limit: f64| {
                    (((step as f64 * self.size - limit) * 1e9).round() / 1e9).min(limit)
                };
                let tile = Extent::from([
                    edge(column, 180.0),
                    edge(column + 1, 180.0),
                    edge(row, 90.0),
                    edge(row + 1, 90.0),
                ]);
                let mut item = json!(tile);
                gatherer.scope.set("item", item.clone());
                let name = required(gatherer.scope.text(&self.name)?)?;
                let is_in = |names: &HashSet<String>| names.contains(&name);
                if only.as_ref().is_none_or(is_in) && !except.as_ref().is_some_and(is_in) {
                    item["name"] = name.into();
                    gatherer.add(item, footprint::of_box(&tile))?;
                }
            }
        }
        if let (Some(only), Value::String(_)) = (&only, &self.only) {
            // A wrong page, such as a proxy's error, would otherwise look like a region with no tiles.
            let start = self.name.split('{').next().unwrap_or_default();
            if !only.iter().any(|name| name.starts_with(start)) {
                fail!(Io, "the list of tiles has no name that begins with `{start}`");
            }
        }
        Ok(())
    }
}

/// The tile names in a list or on a page. Every word of a page counts, with and without its extension, which suits
/// plain lists and directory listings alike.
async fn names<H: Host>(
    cx: &Context<'_, H>,
    scope: &TemplateScope,
    given: &Value,
) -> Result<Option<HashSet<String>>> {
    let Value::String(url) = given else {
        return Ok((!given.is_null()).then(|| members(given).iter().map(plain).collect()));
    };
    let page = cx.host.ask(&Query::get(required(scope.url(url, &Arguments::new())?)?)).await?;
    let words = page.text.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
    let spellings = words.flat_map(|word| [word, word.rsplit_once('.').map_or(word, |(stem, _)| stem)]);
    Ok(Some(spellings.map(String::from).collect()))
}
