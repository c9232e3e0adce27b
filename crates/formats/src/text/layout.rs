//! The layout of a table, worked out from its first lines. Points and sites share this.

use swathe_core::{ErrorCode, Result, fail};
use swathe_crs::Unit;

use super::{
    TextArgs,
    args::ColumnChoice,
    coordinates::Coordinates,
    degrees,
    dialect::{Commented, Dialect},
    header::{MAX_COLUMNS, Preamble},
    number::{Notation, shown},
    pieces::LineStart,
    sample::{ColumnContent, Sample},
    table::SampledTable,
};

/// What is known about a table besides its text.
pub struct TableContext<'a> {
    pub args: &'a TextArgs,
    /// Whether the sample is the whole table.
    pub is_whole: bool,
    /// Whether each scan begins with its number of points.
    pub has_counts: bool,
    /// The unit of a CRS that the user or a `.prj` gives.
    pub crs_unit: Option<Unit>,
}

pub struct TableLayout<'a> {
    pub table: SampledTable<'a>,
    pub dialect: Dialect,
    pub coordinates: Coordinates,
    /// Where the table's rows begin.
    pub first: LineStart,
    pub warnings: Vec<String>,
}

impl<'a> TableLayout<'a> {
    pub fn find(mut sample: Sample<'a>, context: &TableContext) -> Result<Self> {
        let TableContext { args, is_whole, has_counts, .. } = *context;
        let (chosen, stated_names) = (args.axes()?, args.stated_names());
        sample.rows.retain(|row| !(has_counts && row.record.is_count()));
        let Preamble { mut header, end: first, warning } =
            Preamble::find(&sample, &chosen, stated_names.is_some())?;
        header.names = stated_names.unwrap_or(header.names);
        if sample.width == 0 && header.names.is_empty() {
            return Err(no_points(&sample, is_whole));
        }
        if !is_whole && sample.end.line < args.skipped_rows() {
            fail!(TooLarge, "the lines that `skiprows` skips are longer than the limit of 1 MiB");
        }
        sample.prefer_width(header.names.len());
        let chosen = &chosen[..sample.dimensions];
        let table = SampledTable { contents: sample.contents(), sample, header };
        if table.width() > MAX_COLUMNS {
            fail!(TooLarge, "a line has {} fields, and the limit is {MAX_COLUMNS}", table.width());
        }

        let mut warnings = Vec::from_iter(warning);
        let mut axes = table.axes(chosen, &mut warnings)?;
        axes[..2].iter_mut().for_each(|at| *at = degrees::start(&table, *at));
        if !args.ragged && !chosen.iter().all(|choice| matches!(choice, Some(ColumnChoice::Position(_)))) {
            table.check_header(&axes)?;
        }
        let coordinates = Coordinates::find(&table, &axes, args, context.crs_unit.as_ref())?;
        let usual_width = if table.sample.width == 0 { table.width() } else { table.sample.width };
        let end = axes.iter().map(|at| at + 1).max().unwrap_or_default();
        let commented = match args.stated_commented()? {
            _ if axes.contains(&0) => Commented::Comment,
            Some(stated) => stated,
            None if table.holds(0, ColumnContent::Numbers) => Commented::AmongNumbers,
            None => Commented::AmongNames,
        };
        let dialect = Dialect {
            delimiter: table.sample.delimiter,
            notation: args.stated_notation()?.unwrap_or_else(|| notation(&table, &axes, &coordinates)),
            width: usual_width.max(end),
            numbers_end: table.numbers_end().max(end),
            texts: (0..table.width()).filter(|&at| table.holds(at, ColumnContent::Text)).collect(),
            axes: coordinates.axes.clone(),
            is_in_degrees: false,
            header: table.header.text.clone(),
            has_counts,
            is_ragged: args.ragged,
            commented,
        };
        Ok(Self { table, dialect, coordinates, first, warnings })
    }

    /// The x and y of the sample's rows.
    pub fn sampled(&self) -> Vec<[f64; 2]> {
        let along = |record, axis: usize| {
            let stored =
                self.dialect.coordinate(record, axis).ok().filter(|&own| !crate::markers::is_usual(own))?;
            Some(self.dialect.axes[axis].scaling.apply(stored))
        };
        let place = |record| Some([along(record, 0)?, along(record, 1)?]);
        self.table.sample.points().filter_map(|row| place(&row.record)).collect()
    }
}

/// Detects the decimal mark from the coordinates, or else from the other numeric columns.
fn notation(table: &SampledTable, axes: &[usize], coordinates: &Coordinates) -> Notation {
    let fields = |positions: &[usize]| -> Vec<&[u8]> {
        positions.iter().flat_map(|&at| table.sample.column(at)).collect()
    };
    let has = |positions: &[usize], mark: u8| fields(positions).iter().any(|field| field.contains(&mark));
    // No angle has thousands, so the comma of `10,050` is a decimal one.
    if coordinates.is_called_degrees && has(&axes[..2], b',') && !has(&axes[..2], b'.') {
        return Notation { mark: b',', is_settled: false, is_proven: true };
    }
    let numeric: Vec<usize> =
        (0..table.width()).filter(|&at| table.holds(at, ColumnContent::Numbers)).collect();
    Notation::detect(fields(if has(axes, b'.') || has(axes, b',') { axes } else { &numeric }).into_iter())
}

fn no_points(sample: &Sample, is_whole: bool) -> swathe_core::Error {
    let mut rows = sample.rows.iter().filter(|row| !row.is_commented);
    let example = rows.clone().find(|row| row.numbers > 0).or_else(|| rows.next());
    let example = example.map(|row| format!("; line {} is `{}`", row.line(), shown(row.record.text)));
    let within = if is_whole { "" } else { " in the first 1 MiB" };
    ErrorCode::Unsupported.error(format!(
        "not a known format: it is text, but no line{within} has the three numbers of a point{}",
        example.unwrap_or_default()
    ))
}
