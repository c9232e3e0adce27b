//! The unit that decodes a piece of a raster as cells, and measures them or hands them to the
//! caller.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Result, Unit, Values};
use swathe_formats::{
    Detail,
    raster::{Band, BandCells, CellDecoder, CellWindow},
    with_numbers,
};

use crate::{
    placement::Placement,
    scan::{ColumnStats, Measured},
    tally::Tally,
};

/// The cells that are measured at a time. They fit the L1 cache as `f64`, and a sum of 16-bit cells
/// fits an `i32`.
const RUN: usize = 2048;

/// What happens to each piece of some bands of one source.
#[derive(Serialize, Deserialize)]
pub struct CellWork {
    pub decoder: CellDecoder,
    pub sink: CellSink,
}

#[derive(Serialize, Deserialize)]
pub enum CellSink {
    /// Hands the cells to the caller, with two columns for each band: its values, and a mask that
    /// is 1 where they are valid.
    Deliver,
    /// Measures the cells. Given a geotransform and a region, it measures only those whose centres
    /// are inside.
    Measure(Option<Box<([f64; 6], Placement)>>),
}

/// Decodes one piece of a raster.
#[derive(Serialize, Deserialize)]
pub struct CellUnit {
    pub work: Arc<CellWork>,
    pub detail: Detail,
}

#[derive(Serialize, Deserialize)]
pub struct CellReport {
    pub window: CellWindow,
    /// How many of the window's cells are in the region.
    pub inside: u64,
    /// The statistics of each band, if the cells were measured.
    pub bands: Vec<Option<Measured>>,
}

impl Unit for CellUnit {
    const KIND: &'static str = "cells";
    type Report = CellReport;

    fn run(self, input: Vec<u8>) -> Result<(CellReport, Option<Chunk>)> {
        let CellWork { decoder, sink } = &*self.work;
        let mut cells = decoder.decode(&self.detail, &input)?;
        let mut report = CellReport { window: cells.window, inside: cells.window.cells(), bands: Vec::new() };
        let CellSink::Measure(region) = sink else {
            let columns =
                cells.bands.into_iter().enumerate().flat_map(|(index, BandCells { values, valid })| {
                    let valid: Vec<u8> = valid.into_iter().map(u8::from).collect();
                    [(format!("values_{index}"), values), (format!("valid_{index}"), valid.into())]
                });
            return Ok((
                report,
                Some(Chunk { length: cells.window.cells() as usize, columns: columns.collect() }),
            ));
        };
        if let Some((geotransform, placement)) = region.as_deref() {
            let [mut x, mut y] = [0, 1].map(|axis| cells.window.centres(geotransform, axis));
            if let Some(keep) = placement.apply([&mut x, &mut y], &mut Tally::default())? {
                report.inside = count(&keep) as u64;
                for band in &mut cells.bands {
                    band.valid.iter_mut().zip(&keep).for_each(|(valid, keep)| *valid &= keep);
                }
            }
        }
        let bands = cells.bands.iter_mut().zip(&decoder.bands);
        report.bands = bands.map(|(cells, band)| Some(scaled(measure(cells)?, band))).collect();
        Ok((report, None))
    }
}

#[allow(clippy::unnecessary_cast, reason = "it is one cast for ten types")]
fn measure(BandCells { values, valid }: &mut BandCells) -> Option<Measured> {
    let mut floats = Vec::with_capacity(RUN);
    let run = |(start, valid): (usize, &[bool])| match &mut *values {
        Values::U8(values) => of_integers(keep_valid(&mut values[start..], valid)),
        Values::I16(values) => of_integers(keep_valid(&mut values[start..], valid)),
        Values::U16(values) => of_integers(keep_valid(&mut values[start..], valid)),
        values => {
            floats.clear();
            with_numbers!(values, values => floats.extend(values[start..][..valid.len()].iter().map(|&value| value as f64)));
            Measured::of(keep_valid(&mut floats, valid))
        }
    };
    (0..).step_by(RUN).zip(valid.chunks(RUN)).filter_map(run).reduce(Measured::merged)
}

/// Counts the true marks. Summing in 16-bit lanes is several times faster than in a `usize`.
fn count(marks: &[bool]) -> usize {
    marks.chunks(RUN).map(|run| usize::from(run.iter().fold(0_u16, |sum, &mark| sum + u16::from(mark)))).sum()
}

/// Moves the valid values among the first `valid.len()` to the front, and returns them.
fn keep_valid<'a, T: Copy>(values: &'a mut [T], valid: &[bool]) -> &'a [T] {
    let kept = count(valid);
    if kept != 0 && kept != valid.len() {
        swathe_core::compact(values, valid);
    }
    &values[..kept]
}

fn of_integers<T: Copy + Ord + Into<i32>>(values: &[T]) -> Option<Measured> {
    // Three separate loops vectorise, and one combined loop would not.
    let (min, max) = (values.iter().copied().reduce(T::min)?, values.iter().copied().reduce(T::max)?);
    let sum: i32 = values.iter().map(|&value| value.into()).sum();
    let [min, max, sum] = [min.into(), max.into(), sum].map(f64::from);
    Some(Measured {
        count: values.len() as u64,
        stats: ColumnStats { min, max, mean: sum / values.len() as f64 },
    })
}

fn scaled(Measured { count, stats }: Measured, band: &Band) -> Measured {
    let [low, high, mean] =
        [stats.min, stats.max, stats.mean].map(|stored| stored * band.scale + band.offset);
    Measured { count, stats: ColumnStats { min: low.min(high), max: low.max(high), mean } }
}
