//! Working on a rectangle of a DEM, without reading the rest.

use futures::{StreamExt, TryStreamExt};
use swathe_core::{Extent, Host, Region, Result, Spelling, fail, min_max};
use swathe_crs::Crs;
use swathe_formats::raster::{CellWindow, Layout, place, position};
use swathe_products::blocks::{BandReader, Block, Blocks};
use swathe_raster::{cells_from_rows, empty_outside, valid_span};
use swathe_sources::region::Area;
use swathe_spill::budget::Budget;

/// The cells that are kept around the region ahead of the stream, for later hooks to interpolate from.
const SPARE_CELLS: u32 = 256;

/// The region that a hook limits a DEM to.
pub enum Cut {
    /// The cells outside it are emptied. Without a region of its own, it is the run's, even for a DEM that the run made.
    Empty(Option<Area>),
    /// The cells outside it are left out, and so are empty margins.
    Crop(Option<Area>),
}

/// Reads a hook's argument `region`. A placeholder leaves it blank in a run that has none.
pub fn parse_region(region: Option<&Spelling>) -> Result<Option<Area>> {
    let Some(text) = region.map(Spelling::to_string).filter(|text| !text.is_empty()) else { return Ok(None) };
    let Region { extent, crs } = Region::parse(&text)?;
    Ok(Some(Area { extent, crs: crs.as_deref().map(Crs::parse).transpose()? }))
}

/// The cells that the stream may come to need of a raster, and a `halo` around them.
pub(super) fn around(layout: &Layout, boxes: &[Extent], halo: u32) -> Option<CellWindow> {
    let touched = layout.wanted(Some(boxes)).into_iter().reduce(|all, next| all.union(&next))?;
    let spare = SPARE_CELLS + halo;
    let [columns, rows] = [0, 1]
        .map(|axis| touched.first[axis].saturating_sub(spare)..touched.range(axis).end.saturating_add(spare));
    CellWindow::new(columns, rows).overlap(&layout.whole())
}

/// The least window that has every valid cell whose centre is in one of any `boxes`.
pub(super) async fn valid_window<H: Host>(
    reader: &BandReader<'_, H>,
    boxes: Option<&[Extent]>,
    budget: Budget,
) -> Result<CellWindow> {
    let layout = reader.raster.layout();
    let region = boxes.zip(layout.geotransform);
    let valid_in = async |window: CellWindow| -> Result<Option<CellWindow>> {
        let (mut blocks, mut all) = (reader.blocks(window, budget), None::<CellWindow>);
        while let Some(Block { window, cells, .. }) = blocks.try_next().await? {
            let mut cells = cells_from_rows(cells, window.size[0] as usize);
            if let Some((boxes, geotransform)) = region {
                empty_outside(&mut cells, window.first.map(u32::cast_signed), &geotransform, boxes);
            }
            if let Some([columns, rows]) = valid_span(&cells) {
                let own = moved(CellWindow::new(columns, rows), window.first);
                all = Some(all.map_or(own, |all| all.union(&own)));
            }
        }
        Ok(all)
    };
    let mut found = match region {
        Some((boxes, geotransform)) => {
            let parts =
                boxes.iter().filter_map(|extent| centred_in(&geotransform, extent).overlap(&layout.whole()));
            parts.reduce(|all, next| all.union(&next))
        }
        None => Some(layout.whole()),
    };
    if let Some(window) = found {
        // Most DEMs reach all four edges, and then their middles need not be read.
        for edge in edges(window) {
            if valid_in(edge).await?.is_none() {
                found = valid_in(window).await?;
                break;
            }
        }
    }
    let Some(window) = found else { fail!(NoData, "it has no valid cell to be cropped to") };
    Ok(window)
}

/// The layout of a raster that has only the cells of `window`.
pub(super) fn layout_of(whole: &Layout, window: CellWindow) -> Layout {
    let geotransform = whole.geotransform.map(|old @ [_, a, b, _, c, d]| {
        let [x, y] = place(&old, window.first.map(f64::from));
        [x, a, b, y, c, d]
    });
    Layout { size: window.size, geotransform, ..whole.clone() }
}

/// The blocks of `window`, where columns and rows are counted from the raster's cell `origin`.
pub(super) fn blocks_from<'a, H: Host>(
    reader: &'a BandReader<'_, H>,
    origin: [u32; 2],
    window: CellWindow,
    budget: Budget,
) -> Blocks<'a> {
    let from_origin = move |mut block: Block| {
        block.window.first = [0, 1].map(|axis| block.window.first[axis] - origin[axis]);
        block
    };
    reader.blocks(moved(window, origin), budget).map_ok(from_origin).boxed_local()
}

fn moved(window: CellWindow, by: [u32; 2]) -> CellWindow {
    CellWindow { first: [0, 1].map(|axis| window.first[axis] + by[axis]), ..window }
}

/// A window with the cells whose centres are in `extent`, and no others unless the raster is rotated.
fn centred_in(geotransform: &[f64; 6], &Extent { west, east, south, north }: &Extent) -> CellWindow {
    let corners = [[west, north], [east, north], [west, south], [east, south]];
    let corners = corners.map(|corner| position(geotransform, corner));
    let [columns, rows] = [0, 1].map(|axis| {
        // A centre on an edge is kept here, and decided with the cells.
        let [low, high] = min_max(&corners.map(|corner| corner[axis]));
        (low - 0.501).ceil() as u32..(high - 0.499).ceil() as u32
    });
    CellWindow::new(columns, rows)
}

/// The first and last row and column.
fn edges(window: CellWindow) -> [CellWindow; 4] {
    let (columns, rows) = (window.range(0), window.range(1));
    [
        CellWindow::new(columns.clone(), rows.start..rows.start + 1),
        CellWindow::new(columns.clone(), rows.end - 1..rows.end),
        CellWindow::new(columns.start..columns.start + 1, rows.clone()),
        CellWindow::new(columns.end - 1..columns.end, rows),
    ]
}
