//! One window of a raster, measured under every zone that touches it.

use std::{ops::Range, sync::Arc};

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Result, Unit, bulk, compact, fail};
use swathe_crs::{Crs, Ground, metres_per_unit};
use swathe_formats::{
    Detail,
    raster::{Band, BandCells, CellDecoder, place},
    with_numbers,
};
use swathe_raster::zone::{BandTallies, Coverage, Edge, Keeps, Pixels, ZoneTally, rings};

/// Over this many metres, a cell's true area varies linearly to within one part in a million.
const SMOOTH_METRES: f64 = 3000.0;
const MOST_CELLS_BETWEEN_SAMPLES: f64 = 256.0;

/// How to measure each window of one source.
#[derive(Serialize, Deserialize)]
pub struct ZoneWork {
    pub decoder: CellDecoder,
    /// The decoder of the weighting raster, on the same cells.
    pub weights: Option<CellDecoder>,
    pub pixels: Pixels,
    pub keeps: Keeps,
    /// The raster's CRS, geotransform and size, if the area of its data is wanted.
    pub place: Option<RasterGeometry>,
}

/// Where a raster's cells are on the ground.
#[derive(Serialize, Deserialize)]
pub struct RasterGeometry {
    pub crs: Crs,
    pub geotransform: [f64; 6],
    /// Columns and rows.
    pub size: [u32; 2],
}

/// One zone's share of a window.
#[derive(Serialize, Deserialize)]
pub struct ZonePart {
    /// Columns and rows.
    pub cells: [Range<u32>; 2],
    pub edges: Range<usize>,
}

/// Decodes one piece of a raster, and tallies the zones on it.
#[derive(Serialize, Deserialize)]
pub struct ZoneUnit {
    pub work: Arc<ZoneWork>,
    pub detail: Detail,
    /// The piece of the weighting raster, and where its bytes start.
    pub weights: Option<(Detail, usize)>,
    pub parts: Vec<ZonePart>,
    #[serde(with = "bulk")]
    pub edges: Vec<Edge>,
}

impl Unit for ZoneUnit {
    const KIND: &'static str = "zones";
    /// One for each part.
    type Report = Vec<BandTallies>;

    fn run(self, input: Vec<u8>) -> Result<(Self::Report, Option<Chunk>)> {
        let ZoneWork { decoder, weights, pixels, keeps, place } = &*self.work;
        let (own, of_weights) =
            input.split_at(self.weights.as_ref().map_or(input.len(), |(_, start)| *start));
        let cells = decoder.decode(&self.detail, own)?;
        let weights = weights.as_ref().zip(self.weights.as_ref());
        let weights =
            weights.map(|(decoder, (detail, _))| cell_weights(decoder, detail, of_weights)).transpose()?;
        drop(input);
        let ground = place.as_ref().map(|raster| Ground::new(&raster.crs)).transpose()?;
        let (mut coverage, mut values) = (Coverage::default(), Vec::new());
        let ([left, top], width) = (cells.window.first, cells.window.size[0] as usize);
        let measure = |part: &ZonePart| {
            let areas = ground
                .as_ref()
                .zip(place.as_ref())
                .map(|(ground, place)| CellAreas::new(ground, place, &part.cells));
            let mut tallies = vec![ZoneTally::default(); cells.bands.len()];
            coverage.runs(&self.edges[part.edges.clone()], &part.cells, *pixels, |row, columns, weight| {
                let start = (row - top) as usize * width + (columns.start - left) as usize;
                let run = start..start + columns.len();
                for ((cells, band), tally) in cells.bands.iter().zip(&decoder.bands).zip(&mut tallies) {
                    valid_values(cells, band, run.clone(), &mut values);
                    match &weights {
                        None => tally.add(&values, weight, *keeps),
                        Some(weights) => {
                            let own = run.clone().filter(|&cell| cells.valid[cell]).map(|cell| weights[cell]);
                            let weighted = values.iter().zip(own).filter(|(_, own)| *own > 0.0);
                            weighted.for_each(|(&value, own)| tally.add(&[value], weight * own, *keeps));
                        }
                    }
                    tally.nodata += weight * (run.len() - values.len()) as f64;
                    if let Some(areas) = &areas {
                        let valid =
                            columns.clone().zip(&cells.valid[run.clone()]).filter(|(_, valid)| **valid);
                        tally.area += weight * valid.map(|(column, _)| areas.at([column, row])).sum::<f64>();
                    }
                }
            });
            tallies.iter_mut().for_each(ZoneTally::settle);
            BandTallies(tallies)
        };
        Ok((self.parts.iter().map(measure).collect(), None))
    }
}

/// The weight of each cell of a window. An empty cell has none.
fn cell_weights(decoder: &CellDecoder, detail: &Detail, bytes: &[u8]) -> Result<Vec<f64>> {
    let cells = decoder.decode(detail, bytes)?.bands.remove(0);
    let mut weights = cells.scaled(&decoder.bands[0]);
    weights.iter_mut().zip(cells.valid).filter(|(_, valid)| !valid).for_each(|(weight, _)| *weight = 0.0);
    if let Some(weight) = weights.iter().find(|weight| **weight < 0.0) {
        fail!(
            InvalidArgument,
            "a cell of `weights` is {weight}, and none may be negative; if it marks empty cells, make it that file's nodata"
        );
    }
    Ok(weights)
}

#[allow(clippy::unnecessary_cast, reason = "it is one cast for ten types")]
#[inline]
fn valid_values(cells: &BandCells, band: &Band, run: Range<usize>, values: &mut Vec<f64>) {
    let valid = &cells.valid[run.clone()];
    values.clear();
    with_numbers!(&cells.values, stored => values.extend(stored[run].iter().map(|&value| value as f64)));
    if !valid.iter().fold(true, |all, &valid| all & valid) {
        let kept = compact(values, valid);
        values.truncate(kept);
    }
    band.rescale(values);
}

/// The true area in square metres of each cell of a part, interpolated between samples.
pub struct CellAreas {
    /// The columns and the rows that were sampled. All but the last are `step` apart.
    sampled: [Vec<u32>; 2],
    step: u32,
    areas: Vec<f64>,
}

impl CellAreas {
    /// For some columns and rows of `raster`.
    pub fn new(ground: &Ground, raster: &RasterGeometry, cells: &[Range<u32>; 2]) -> Self {
        let RasterGeometry { crs, geotransform, size } = raster;
        let ([_, a, b, _, c, d], metres) = (*geotransform, metres_per_unit(crs));
        let step = (SMOOTH_METRES / (a.hypot(c).max(b.hypot(d)) * metres))
            .clamp(1.0, MOST_CELLS_BETWEEN_SAMPLES) as u32;
        let sampled = [0, 1].map(|axis| {
            let steps = cells[axis].start / step..=(cells[axis].end - 1) / step + 1;
            steps.map(|count| count.saturating_mul(step).min(size[axis] - 1)).collect::<Vec<_>>()
        });
        let area = |column: u32, row: u32| {
            let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0], [0.0, 0.0]];
            let ring = corners.map(|[x, y]| place(geotransform, [f64::from(column) + x, f64::from(row) + y]));
            // A cell can overhang the edge of a map of the world.
            ground.area(&ring).unwrap_or_else(|| rings::signed_area(&ring) * metres * metres).abs()
        };
        let areas =
            sampled[1].iter().flat_map(|&row| sampled[0].iter().map(move |&column| area(column, row)));
        Self { areas: areas.collect(), sampled, step }
    }

    pub fn at(&self, cell: [u32; 2]) -> f64 {
        let [(column, across), (row, down)] = [0, 1].map(|axis| {
            let sampled = &self.sampled[axis];
            let index = ((cell[axis] - sampled[0]) / self.step) as usize;
            (
                index,
                f64::from(cell[axis] - sampled[index])
                    / f64::from((sampled[index + 1] - sampled[index]).max(1)),
            )
        });
        let [upper, lower] = [row, row + 1].map(|row| {
            let pair = &self.areas[row * self.sampled[0].len() + column..];
            pair[0] + (pair[1] - pair[0]) * across
        });
        upper + (lower - upper) * down
    }
}
