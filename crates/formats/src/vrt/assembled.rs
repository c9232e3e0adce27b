//! Mosaics that no VRT describes: adjoining tiles, and one raster on the grid of another.

use std::collections::HashSet;

use swathe_core::{Result, fail};

use super::{
    Mosaic, Opener,
    document::{Source, window_size},
    paste::Blend,
    placement::Placement,
};
use crate::{
    Reader,
    raster::{Band, Layout, Raster, RasterArgs},
    raster_points::{self, RasterFile},
};

/// A tile's empty cells let those of an earlier tile show.
const OVERLAY: Blend = Blend { nodata: None, uses_mask: true, scale: 1.0, offset: 0.0 };
const MAX_SIDE: f64 = (1 << 22) as f64;
/// Beyond this many bands times tiles, the list of sources would take too much memory.
const MAX_SOURCES: usize = 1 << 20;

/// One raster of `tiles`, each a path and its layout. Where tiles overlap, the later is on top.
pub fn of_tiles(tiles: &[(String, Layout)], opener: Opener) -> Result<Box<dyn Reader>> {
    let first = &tiles[0].1;
    if tiles.len() * first.bands.len() > MAX_SOURCES {
        fail!(TooLarge, "tiles times bands may be up to {MAX_SOURCES}; measure them one by one");
    }
    let (mut placements, mut corners) = (Vec::new(), HashSet::new());
    for (path, layout) in tiles {
        let mut place = || {
            let placement = placement(layout, first)?;
            let scaling =
                |of: &Layout| of.bands.iter().map(|band| [band.scale, band.offset]).collect::<Vec<_>>();
            if !placement.is_cell_for_cell() {
                fail!(
                    InvalidArgument,
                    "its cells do not line up with the first tile's; join them with `swathe mosaic`"
                );
            }
            if layout.number != first.number || scaling(layout) != scaling(first) {
                fail!(InvalidArgument, "its bands differ from the first tile's in number, type or scale");
            }
            if !corners.insert(placement.to.map(|[offset, _]| offset.round() as i64)) {
                fail!(InvalidArgument, "it lies on another tile, and would hide it; measure them one by one");
            }
            Ok(placement)
        };
        placements.push(place().map_err(|error| error.within(Source::name_of(path)))?);
    }
    let [[left, right], [top, bottom]] = [0, 1].map(|axis| {
        let spans = placements.iter().map(|placement| placement.to[axis]);
        spans
            .fold([0.0_f64; 2], |[low, high], [offset, length]| [low.min(offset), high.max(offset + length)])
            .map(f64::round)
    });
    if (right - left).max(bottom - top) > MAX_SIDE {
        fail!(TooLarge, "the tiles span over {MAX_SIDE} cells; measure them one by one");
    }
    for Placement { to: [[column, _], [row, _]], .. } in &mut placements {
        [*column, *row] = [(*column - left).round(), (*row - top).round()];
    }
    let of_band = |band| {
        let source = |((path, _), &placement): (&(String, _), _)| Source {
            path: path.clone(),
            band,
            placement,
            blend: OVERLAY,
        };
        tiles.iter().zip(&placements).map(source).collect()
    };
    let layout = Layout {
        size: [right - left, bottom - top].map(|side| side as u32),
        geotransform: first.geotransform.map(|[x, a, b, y, c, d]| [x + left * a, a, b, y + top * d, c, d]),
        block: window_size(Some(first.size[0]).filter(|&width| first.block[0] >= width)),
        block_origin: [0; 2],
        // Each tile marks its own empty cells, and one's nodata may be a value in another.
        bands: first
            .bands
            .iter()
            .map(|band| Band { nodata: None, second_nodata: None, ..band.clone() })
            .collect(),
        ..first.clone()
    };
    let mosaic =
        Mosaic { sources: (1..=first.bands.len()).map(of_band).collect(), layout, alpha: None, opener };
    raster_points::reader(Box::new(mosaic), RasterFile::default(), &RasterArgs::default())
}

/// The first band of the raster at `path`, on the cells of `grid`. Each takes the value under its centre. `period`
/// is the distance in x after which the map repeats.
pub fn on_grid(
    path: &str,
    own: &Layout,
    grid: &Layout,
    period: Option<f64>,
    opener: Opener,
) -> Result<Box<dyn Raster>> {
    let placement = placement(own, grid)?;
    if (0..2).any(|axis| placement.from[axis][1] > placement.to[axis][1] * (1.0 + 1e-6)) {
        fail!(
            InvalidArgument,
            "its cells are finer than the raster's; bring it to that grid with `raster_warp`"
        );
    }
    let layout = Layout { number: own.number, bands: own.bands[..1].to_vec(), ..grid.clone() };
    // One raster's longitudes may run from 0 to 360, and the other's from -180 to 180.
    let turn = period.zip(grid.geotransform).map(|(period, [_, width, ..])| period / width);
    let moved = |columns: f64| {
        let mut placement = placement;
        placement.to[0][0] += columns;
        Source { path: path.to_owned(), band: 1, placement, blend: OVERLAY }
    };
    let sources = vec![turn.into_iter().flat_map(|turn| [-turn, turn]).chain([0.0]).map(moved).collect()];
    Ok(Box::new(Mosaic { layout, alpha: None, sources, opener }))
}

/// Where the whole of `own` lies among the cells of `grid`.
fn placement(own: &Layout, grid: &Layout) -> Result<Placement> {
    let axes = |layout: &Layout| match layout.geotransform {
        Some([x, width, 0.0, y, 0.0, height]) if width > 0.0 && height < 0.0 => Ok([[x, width], [y, height]]),
        _ => fail!(Unsupported, "both rasters must have north up; turn them with `raster_warp`"),
    };
    let (ours, theirs) = (axes(own)?, axes(grid)?);
    let from = own.size.map(|side| [0.0, f64::from(side)]);
    let to = [0, 1].map(|axis| {
        let ([start, step], [origin, cell]) = (ours[axis], theirs[axis]);
        [(start - origin) / cell, from[axis][1] * step / cell]
    });
    Ok(Placement { from, to })
}
