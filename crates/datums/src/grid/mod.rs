//! An open grid file, and reading patches of it.

mod raw;
mod tiff;

use std::{cell::RefCell, collections::VecDeque, rc::Rc, sync::Arc};

use swathe_core::{File, Result, fail, paths, sort};
use swathe_crs::Crs;
use swathe_formats::raster::CellWindow;

use crate::{
    grid_id::GridId,
    window::{PATCH_CELLS, PATCH_NODES, Page, PatchKey},
};

/// How many decoded values a grid keeps for the next patches.
const KEPT_VALUES: usize = 1 << 20;
/// The fewest rows that are decoded at once.
const TILE_ROWS: u32 = 16;

#[derive(Default)]
pub struct Grid {
    /// The finest comes first.
    pub pages: Arc<Vec<Page>>,
    /// The CRS that a raster declares.
    pub crs: Option<Crs>,
    nodes: Vec<Nodes>,
    /// The most recently decoded is last.
    tiles: RefCell<VecDeque<Rc<Tile>>>,
}

/// How a page's values are stored.
enum Nodes {
    Tiff(tiff::Nodes),
    Raw(raw::Nodes),
}

struct Tile {
    page: u32,
    window: CellWindow,
    /// Each band's values in metres or degrees, row by row.
    bands: Vec<Vec<f32>>,
}

impl Grid {
    /// Reads the header of a GeoTIFF, GTX or NTv2 file. `name` tells a GTX file, which has no signature.
    pub async fn open(file: &dyn File, name: &str, id: &GridId) -> Result<Self> {
        let head = file.read(0..file.size().min(8)).await?;
        let (mut pages, crs) = match &head[..] {
            _ if paths::extension(name) == "gtx" && !id.is_horizontal() => (raw::gtx(file).await?, None),
            _ if *id == GridId::SeaSurface => (vec![tiff::open_netcdf(file, "mss").await?], None),
            [b'I', b'I', ..] | [b'M', b'M', ..] => tiff::open(file, id).await?,
            b"NUM_OREC" if id.is_horizontal() => (raw::ntv2(file).await?, None),
            _ if id.is_horizontal() => fail!(Damaged, "it is not a GeoTIFF or NTv2 grid of positions"),
            _ => fail!(Damaged, "it is not a GeoTIFF or GTX grid of heights"),
        };
        for (page, _) in &mut pages {
            if !(page.first[0] + page.first[1]).is_finite() || !(page.step[0] * page.step[1]).is_normal() {
                fail!(Damaged, "its header gives its nodes no position or no spacing");
            }
            page.fills_cells = matches!(id, GridId::Own(_));
        }
        sort::by_key(&mut pages, |(page, _)| (page.step[0] * page.step[1]).abs().to_bits());
        let (pages, nodes): (Vec<_>, _) = pages.into_iter().unzip();
        Ok(Self { pages: pages.into(), crs, nodes, tiles: RefCell::default() })
    }

    /// The nodes of a patch. Those beyond the page's edge repeat the edge, or wrap around the globe.
    pub async fn patch(&self, file: &dyn File, [index, row, column]: PatchKey) -> Result<Vec<f32>> {
        let page = &self.pages[index as usize];
        let node = |patch: u32, at: usize, axis: usize| {
            let (node, size) = (i64::from(patch * PATCH_CELLS) + at as i64 - 1, i64::from(page.size[axis]));
            (if axis == 0 && page.wraps() { node.rem_euclid(size) } else { node.clamp(0, size - 1) }) as u32
        };
        let (mut values, mut last) = (Vec::new(), None::<Rc<Tile>>);
        for at in 0..PATCH_NODES * PATCH_NODES {
            let place = [node(column, at % PATCH_NODES, 0), node(row, at / PATCH_NODES, 1)];
            let tile = match last.take().filter(|tile| tile.holds(index, place)) {
                Some(tile) => tile,
                None => self.tile(file, index, place).await?,
            };
            let [across, down] = [0, 1].map(|axis| (place[axis] - tile.window.first[axis]) as usize);
            values.resize(tile.bands.len() * PATCH_NODES * PATCH_NODES, 0.0);
            for (patch, band) in values.chunks_mut(PATCH_NODES * PATCH_NODES).zip(&tile.bands) {
                patch[at] = band[down * tile.window.size[0] as usize + across];
            }
            last = Some(tile);
        }
        Ok(values)
    }

    async fn tile(&self, file: &dyn File, page: u32, node: [u32; 2]) -> Result<Rc<Tile>> {
        if let Some(tile) = self.tiles.borrow().iter().rev().find(|tile| tile.holds(page, node)) {
            return Ok(tile.clone());
        }
        let (nodes, size) = (&self.nodes[page as usize], self.pages[page as usize].size);
        let [width, height] = match nodes {
            Nodes::Tiff(nodes) => nodes.block()?,
            Nodes::Raw(_) => [1024, 1],
        };
        let block = [width, TILE_ROWS.next_multiple_of(height)];
        let [columns, rows] = [0, 1].map(|axis| {
            let start = node[axis] / block[axis] * block[axis];
            start..size[axis].min(start + block[axis])
        });
        let window = CellWindow::new(columns, rows);
        let bands = match nodes {
            Nodes::Tiff(nodes) => nodes.read(file, window).await?,
            Nodes::Raw(nodes) => nodes.read(file, window, size[0]).await?,
        };
        let (tile, mut tiles) = (Rc::new(Tile { page, window, bands }), self.tiles.borrow_mut());
        // A patch can straddle four tiles, and a row of patches two rows of them.
        let most =
            (KEPT_VALUES / window.cells() as usize).max(4).max(2 * size[0].div_ceil(width).min(40) as usize);
        while tiles.len() >= most {
            tiles.pop_front();
        }
        tiles.push_back(tile.clone());
        Ok(tile)
    }
}

impl Tile {
    fn holds(&self, page: u32, node: [u32; 2]) -> bool {
        self.page == page && (0..2).all(|axis| self.window.range(axis).contains(&node[axis]))
    }
}

/// A page of longitudes and latitudes that is interpolated bilinearly.
fn angular_page(first: [f64; 2], step: [f64; 2], size: [u32; 2]) -> Page {
    Page { first, step, size, is_angular: true, fills_cells: false, is_biquadratic: false }
}
