//! Which tiles a source's points can reach, and which of its points a tile needs.

use std::{collections::BTreeSet, ops::RangeInclusive};

use swathe_core::{Extent, Result, Window, fail};
use swathe_crs::Crs;
use swathe_engine::{limits::footprint, pipeline::Pipeline, step::Reach};
use swathe_products::grid_definition::GridDefinition;
use swathe_sources::{
    region::{Area, with_turns},
    source::Source,
};

use crate::task::check_task_count;

/// Rows and columns of tiles. Tile 0, 0 begins at the lattice's origin.
pub type Tiles = BTreeSet<[i64; 2]>;

#[derive(Clone, Copy)]
pub struct Tiling<'a> {
    pub definition: &'a GridDefinition,
    /// The area outside which no point is used.
    pub bounds: Option<&'a Area>,
    pub size: u32,
    pub halo: [f64; 2],
}

/// How far along x and y one point can affect another in `pipeline`. Fails if there is no limit.
pub fn halo_of(pipeline: &Pipeline) -> Result<[f64; 2]> {
    let mut halo = [0.0; 2];
    for effects in pipeline.effects() {
        match effects.reach {
            Reach::Halo([x, y]) => halo = [halo[0] + x, halo[1] + y],
            Reach::Piece if halo != [0.0; 2] && pipeline.last_tile_step().is_some() => fail!(
                InvalidArgument,
                "a hook that works on neighbouring points can be split only if nothing after it needs another CRS; \
                 put `stream-reproject` to the grid's CRS before it, and give any crop in that CRS"
            ),
            // A piece is reprojected as a whole, and a task thins only the part of it that is near its tile.
            Reach::Piece if halo != [0.0; 2] => fail!(
                InvalidArgument,
                "`block_thin` can be split only if nothing after it needs another CRS; put any crop before it, and \
                 `stream-reproject` to the grid's CRS"
            ),
            Reach::Point | Reach::Piece => {}
            Reach::Unbounded(reason) => fail!(InvalidArgument, "{reason}"),
        }
    }
    Ok(halo)
}

impl Tiling<'_> {
    pub fn cells(&self, [row, column]: [i64; 2]) -> Window {
        Window { first: [column, row].map(|tile| tile * i64::from(self.size)), size: [self.size; 2] }
    }

    /// The tiling that gives a source only the tiles that its points are in.
    pub fn without_halo(&self) -> Self {
        Self { halo: [0.0; 2], ..*self }
    }

    /// Rectangles in the source's coordinates that hold every point which affects `cells`. `None`
    /// if they cannot be converted.
    pub fn part(&self, source: &Source, cells: &Window) -> Option<Vec<Extent>> {
        let ([west, _, _, north, ..], [width, height]) =
            (self.definition.lattice.geotransform(cells.first), self.definition.cell_size());
        let side = f64::from(self.size);
        let mut extent = Extent { west, east: west + side * width, south: north - side * height, north };
        if let Some((region, _)) = &self.definition.bounds {
            extent = extent.intersection(region);
        }
        // One extra cell allows for rounding.
        extent = extent.widened(self.halo[0] + width, self.halo[1] + height);
        if self.definition.crs.as_ref().is_some_and(|crs| {
            crs.is_geographic() && !source.crs().is_some_and(|own| own.same_horizontal(crs))
        }) {
            (extent.south, extent.north) = (extent.south.max(-90.0), extent.north.min(90.0));
        }
        let in_source = |extent| Area { extent, crs: self.definition.crs.clone() }.footprint(source.crs());
        self.with_wrapped_copies(extent)
            .into_iter()
            .map(in_source)
            .collect::<Option<Vec<_>>>()
            .map(|all| all.concat())
    }

    /// `extent`, with a copy to either side if points are wrapped around the edge of a Mercator
    /// map.
    fn with_wrapped_copies(&self, extent: Extent) -> Vec<Extent> {
        with_turns(extent, self.definition.map_wrap().map(|(_, period)| period))
    }

    /// The tiles that points within `extents`, in the source's coordinates, can affect.
    pub fn reached(&self, pipeline: &Pipeline, extents: &[Extent]) -> Result<Tiles> {
        let wanted = self.bounds.and_then(|bounds| footprint(pipeline.source, bounds));
        let mut tiles = Tiles::new();
        for extent in extents {
            let parts: Vec<_> = match &wanted {
                Some(wanted) => wanted.iter().map(|wanted| wanted.intersection(extent)).collect(),
                None => vec![*extent],
            };
            for part in parts.into_iter().filter(|part| !part.is_empty()) {
                for [rows, columns] in
                    self.on_grid(pipeline, part)?.iter().filter_map(|placed| self.span(placed))
                {
                    let count =
                        |range: &RangeInclusive<i64>| *range.end() as f64 - *range.start() as f64 + 1.0;
                    check_task_count((count(&rows) * count(&columns)).max(tiles.len() as f64))
                        .map_err(|error| error.within(format_args!("its points span {extent}")))?;
                    tiles.extend(rows.flat_map(|row| columns.clone().map(move |column| [row, column])));
                }
            }
        }
        Ok(tiles)
    }

    /// A source's `extent` in the grid's coordinates, with the halo. Longitudes that wrap give two
    /// rectangles.
    fn on_grid(
        &self,
        &Pipeline { source, reprojections: moves, .. }: &Pipeline,
        extent: Extent,
    ) -> Result<Vec<Extent>> {
        let GridDefinition { crs, bounds, central_meridian, period, .. } = self.definition;
        let area = Area { extent, crs: source.crs().cloned() };
        let Some(mut turns) = area.footprint(crs.as_ref()).or(bounds.map(|(region, _)| vec![region])) else {
            return area.envelope(crs.as_ref()).map(|extent| vec![extent]);
        };
        if !crs.as_ref().is_some_and(Crs::is_geographic) {
            turns = self.with_wrapped_copies(turns[0]);
        }
        let half = period.unwrap_or(360.0) / 2.0;

        // A cell of slack allows for the error of a round trip between CRSs, and for the rounding
        // of a raster's extent.
        let slack = self
            .definition
            .cell_size()
            .map(|size| if moves > 1 || source.reader.raster().is_some() { size } else { 0.0 });
        let middle = central_meridian.or((moves > 0).then_some(0.0)).filter(|_| turns.len() > 1);
        match middle
            .filter(|middle| (turns[0].west - middle).abs().max((turns[0].east - middle).abs()) < 3.0 * half)
        {
            Some(middle) => {
                let world =
                    Extent { west: middle - half, east: middle + half, south: f64::MIN, north: f64::MAX };
                turns.iter_mut().for_each(|turn| *turn = turn.intersection(&world));
            }
            None if middle.is_none() => turns.truncate(1),
            None => {}
        }
        turns.retain(|turn| !turn.is_empty());
        Ok(turns.iter().map(|turn| turn.widened(self.halo[0] + slack[0], self.halo[1] + slack[1])).collect())
    }

    /// The rows and columns of the tiles that `extent` meets. `None` if it is outside the grid.
    fn span(&self, extent: &Extent) -> Option<[RangeInclusive<i64>; 2]> {
        let along = |axis: usize, ends: [f64; 2]| {
            let [mut first, mut last] =
                ends.map(|end| self.definition.lattice.position(axis, end).floor() as i64);
            if let Some((_, Window { first: start, size })) = self.definition.bounds {
                (first, last) = (first.max(start[axis]), last.min(start[axis] + i64::from(size[axis]) - 1));
            }
            (first <= last).then(|| first.div_euclid(self.size.into())..=last.div_euclid(self.size.into()))
        };
        Some([along(1, [extent.north, extent.south])?, along(0, [extent.west, extent.east])?])
    }
}
