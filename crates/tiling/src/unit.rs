//! What a worker does with one tile.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Extent, Result, Unit, Values, fail};
use swathe_points::{
    Operation,
    tile::{
        Cells, Column, Context, Gives, JoinRecords, Numbered, Output, Points, Rejected, Selection, Sorted,
        Sorter, Square, TakeNumbers, TileInput, from_bytes, halo_rows, unpack,
    },
};

/// Sorts some points more finely, or takes one tile through one operation.
#[derive(Serialize, Deserialize)]
pub struct TileUnit(pub(crate) TileJob);

#[derive(Serialize, Deserialize)]
#[allow(clippy::large_enum_variant, reason = "a unit is small beside its input")]
pub(crate) enum TileJob {
    Sort { sorter: Sorter, points: usize, greatest_level: u8 },
    Compute { input: Input, context: Context, work: Work },
}

/// A tile's input: its own runs, then the columns that earlier operations wrote, then the runs of its halo.
#[derive(Serialize, Deserialize)]
pub(crate) struct Input {
    pub extent: Extent,
    pub stored: Vec<Column>,
    pub written: Vec<Column>,
    pub own_points: usize,
    pub own_bytes: usize,
    pub halo_points: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Work {
    /// Runs any operation, and prepares the next.
    Continue {
        operation: Option<Operation>,
        next: Halos,
    },
    /// Runs the last operation, and gives these columns back to the input.
    Join {
        operation: Operation,
        columns: Vec<Column>,
    },
    Grid {
        operation: Operation,
        selection: Option<Selection>,
        cells: Cells,
    },
}

/// The halos that a tile's points go to.
#[derive(Serialize, Deserialize)]
pub(crate) struct Halos {
    /// The operation that they are for.
    pub operation: Operation,
    pub selection: Option<Selection>,
    /// The part of this tile that no other has a share in.
    pub interior: Extent,
    pub tiles: Vec<Square>,
    pub extents: Vec<Extent>,
}

/// What a unit gives. Each kind of work fills its own fields.
#[derive(Default, Serialize, Deserialize)]
pub struct TileReport {
    /// Points that were sorted, or that go to halos.
    pub(crate) runs: Sorted,
    pub(crate) sums: Vec<i128>,
    /// Every column that has been written so far, if this operation wrote any.
    #[serde(with = "serde_bytes")]
    pub(crate) written: Vec<u8>,
    pub(crate) records: JoinRecords,
    /// Band after band.
    #[serde(with = "swathe_core::bulk")]
    pub(crate) cells: Vec<f32>,
    /// Of the points that count towards the grid's extent.
    pub(crate) extent: Option<Extent>,
    pub(crate) rejected: Rejected,
    /// How many of the tile's points the grid will not use.
    pub(crate) unused: u64,
}

/// A tile's own points, with the results of earlier operations.
struct Loaded {
    points: Points,
    written: Vec<(String, Values)>,
    halo: Vec<u8>,
}

impl Unit for TileUnit {
    const KIND: &'static str = "tile";
    type Report = TileReport;

    fn run(self, bytes: Vec<u8>) -> Result<(TileReport, Option<Chunk>)> {
        let report = match self.0 {
            TileJob::Sort { sorter, points, greatest_level } => {
                let mut batch = Numbered::default();
                batch.points.narrow_to(&sorter.columns);
                unpack(
                    &bytes,
                    points,
                    &mut batch.points,
                    Some(&mut |some| batch.numbers.extend_from_slice(some)),
                );
                drop(bytes);
                TileReport { runs: sorter.sort(&batch, greatest_level)?, ..TileReport::default() }
            }
            TileJob::Compute { input, context, work } => work.run(&input, bytes, &context)?,
        };
        Ok((report, None))
    }
}

impl Work {
    fn run(self, input: &Input, bytes: Vec<u8>, context: &Context) -> Result<TileReport> {
        let mut report = TileReport::default();
        let mut tile = match &self {
            Self::Join { columns, .. } => {
                report.records = JoinRecords::with_capacity(input.own_points, columns);
                Loaded::new(input, bytes, Some(&mut |numbers| report.records.push(numbers, columns)))
            }
            _ => Loaded::new(input, bytes, None),
        };
        match self {
            Self::Continue { operation, next } => {
                if let Some(operation) = operation {
                    let output = tile.compute(&operation, input, None, context)?;
                    report.sums = tile.take_columns(&operation, output)?;
                    report.written =
                        tile.written.iter().map(|(_, values)| values.as_bytes()).collect::<Vec<_>>().concat();
                    tile.written.into_iter().for_each(|(name, values)| tile.points.set(&name, values));
                }
                next.fill(tile.points, &Context { totals: Vec::new(), ..*context }, &mut report)?;
            }
            Self::Join { operation, columns } => {
                let output = tile.compute(&operation, input, None, context)?;
                report.sums = tile.take_columns(&operation, output)?;
                report.records.fill(&Points { columns: tile.written, ..Points::default() }, &columns)?;
            }
            Self::Grid { operation, selection, cells } => {
                tile.written = Vec::new();
                if let Some(selection) = selection {
                    report.rejected = selection.apply(&mut tile.points)?;
                }
                // A tile beyond the grid's edge only counts its points.
                if !cells.window.size.contains(&0) {
                    let Output { values, sums } = tile.compute(&operation, input, Some(cells), context)?;
                    (report.cells, report.sums) = (bands_in_turn(values, cells)?, sums);
                }
            }
        }
        Ok(report)
    }
}

impl Loaded {
    fn new(input: &Input, bytes: Vec<u8>, take_numbers: Option<TakeNumbers>) -> Self {
        let [x, y, z] = [(); 3].map(|()| Vec::with_capacity(input.own_points + input.halo_points));
        let mut points = Points { x, y, z, columns: Vec::new() };
        points.narrow_to(&input.stored);
        let (own, mut rest) = bytes.split_at(input.own_bytes);
        unpack(own, input.own_points, &mut points, take_numbers);
        let mut written = Vec::new();
        for Column { name, number_type } in &input.written {
            let (column, after) = rest.split_at(input.own_points * number_type.size());
            let values = from_bytes(column, *number_type);
            points.set(name, values.clone());
            written.push((name.clone(), values));
            rest = after;
        }
        Self { points, written, halo: rest.to_vec() }
    }

    /// Runs an operation on the tile's points and its halo.
    fn compute(
        &mut self,
        operation: &Operation,
        input: &Input,
        cells: Option<Cells>,
        context: &Context,
    ) -> Result<Output> {
        let mut points = std::mem::take(&mut self.points);
        let (own, others) = (points.len(), points.narrow_to(&operation.needs().columns));
        unpack(&std::mem::take(&mut self.halo), input.halo_points, &mut points, None);
        let tile = TileInput { points, own, extent: input.extent, cells };
        let output =
            if tile.points.is_empty() { Output::default() } else { operation.run(&tile, context)? };
        self.points = tile.points;
        self.points.truncate(own);
        self.points.restore(others);
        Ok(output)
    }

    /// Adds an operation's columns to those written, after them and in place of any of the same name. Returns its sums.
    fn take_columns(&mut self, operation: &Operation, Output { values, sums }: Output) -> Result<Vec<i128>> {
        let Gives::Columns(columns) = operation.gives() else {
            fail!(Internal, "an operation gives no columns")
        };
        let fits = |(column, values): (&Column, &Values)| {
            values.number_type() == column.number_type
                && values.as_bytes().len() == self.points.len() * column.number_type.size()
        };
        if columns.len() != values.len() || !columns.iter().zip(&values).all(fits) {
            fail!(
                Internal,
                "an operation did not give a value of the stated type for each of a tile's own points"
            );
        }
        self.written.retain(|(name, _)| columns.iter().all(|column| column.name != *name));
        self.written.extend(columns.into_iter().map(|column| column.name).zip(values));
        Ok(sums)
    }
}

fn bands_in_turn(values: Vec<Values>, cells: Cells) -> Result<Vec<f32>> {
    let mut all = Vec::new();
    for band in values {
        match band {
            Values::F32(mut band) if band.len() == cells.window.size.iter().product::<u32>() as usize => {
                all.append(&mut band)
            }
            _ => fail!(Internal, "an operation did not give an f32 for each of a tile's cells"),
        }
    }
    Ok(all)
}

impl Halos {
    fn fill(self, mut points: Points, context: &Context, report: &mut TileReport) -> Result<()> {
        if let Some(selection) = &self.selection {
            report.extent = Some(selection.extent(&points)?);
            let before = points.len();
            selection.apply(&mut points)?;
            report.unused = (before - points.len()) as u64;
        }
        if !self.tiles.is_empty() && !points.is_empty() {
            points.narrow_to(&self.operation.needs().columns);
            let reaches = self.operation.reach_of_each(&points, context)?;
            for (tile, rows) in
                self.tiles.into_iter().zip(halo_rows(&points, &reaches, self.interior, &self.extents))
            {
                report.runs.push(tile, &points, &[], &rows);
            }
            report.runs.bytes.shrink_to_fit();
        }
        Ok(())
    }
}
