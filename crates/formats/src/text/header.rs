//! Telling titles and the header from the first point, which may be damaged.

use swathe_core::{Result, fail};

use super::{
    args::ColumnChoice,
    fields::{Delimiter, Record},
    misfit::MismatchedHeader,
    names,
    number::{is_absent, is_number, shown},
    pieces::LineStart,
    sample::{ColumnContent, Row, Sample},
    units,
    unnamed::usecols,
};

/// How far above the first point a header is looked for.
const MAX_ROWS_ABOVE: usize = 200;
/// A line with more fields is no header.
pub const MAX_COLUMNS: usize = 4096;

/// The names of a file's columns.
#[derive(Default)]
pub struct Header {
    /// The column names. Empty if the file has no header.
    pub names: Vec<String>,
    /// The fields of a row of units below the header.
    pub units: Vec<String>,
    /// The header line as written, since concatenated files repeat it.
    pub text: Vec<u8>,
    pub line: u64,
    /// Whether the names are in a comment or a skipped line, and so may not be meant as a header.
    pub is_commented: bool,
}

/// All that comes before the points.
pub struct Preamble {
    pub header: Header,
    pub end: LineStart,
    pub warning: Option<String>,
}

impl Preamble {
    /// Finds the header and the first point. `has_names` means that the user has named every column.
    pub fn find(sample: &Sample, axes: &[Option<ColumnChoice>; 3], has_names: bool) -> Result<Self> {
        let contents = sample.contents();
        let is_sound = |row: &&Row| {
            let fits = |(field, &content): (&&[u8], _)| {
                content != ColumnContent::Numbers || is_number(field) || is_absent(field)
            };
            row.record.fields.iter().zip(&contents).all(fits)
        };
        let first_point = sample.points().find(is_sound).map_or(sample.end, |row| row.place);
        let above = &sample.rows[..sample.rows.partition_point(|row| row.place.byte < first_point.byte)];
        let start = |rows: &[Row]| {
            rows.iter().find(|row| !row.is_commented || row.may_be_row).map_or(first_point, |row| row.place)
        };

        let named = |is_commented: bool| {
            let rows = above.iter().enumerate().filter(|(_, row)| row.is_commented == is_commented);
            // With no point to look up from, the header is near the top.
            let reach = if sample.width == 0 { 0 } else { above.len().saturating_sub(MAX_ROWS_ABOVE) };
            let mut near = rows.filter(|(at, _)| (reach..reach + MAX_ROWS_ABOVE).contains(at)).rev();
            near.find_map(|(at, row)| Some((at, Header::new(row, known_names(row, sample, axes)?))))
        };
        if let Some((at, mut header)) = named(false) {
            let mut below = &above[at + 1..];
            if let Some(row) = below.first().filter(|row| !row.is_commented && is_units(row, &header)) {
                header.units = row.record.fields.iter().map(|field| shown(field)).collect();
                below = &below[1..];
            }
            return Ok(Self { header, end: start(below), warning: None });
        }

        let titles = above.iter().take_while(|row| row.is_commented || is_title(row, sample.width)).count();
        let titles = &above[..titles];
        let below = &above[titles.iter().rposition(|row| !row.is_commented).map_or(0, |last| last + 1)..];
        let nearest = titles.iter().rev().take(MAX_ROWS_ABOVE);
        let mut titles = titles.iter().filter(|row| !row.is_commented).rev().peekable();
        let has_width = |row: &&Row| {
            let count = names::of(&row.record, sample.delimiter).len();
            row.numbers == 0 && (sample.commonest(Record::filled).0..=sample.width).contains(&count)
        };
        let unknown = titles.next_if(has_width);
        let unknown = unknown.map(|row| Header::new(row, names::of(&row.record, sample.delimiter)));
        let is_told =
            has_names || axes[..2].iter().all(|choice| matches!(choice, Some(ColumnChoice::Position(_))));
        let header = match named(true) {
            Some((_, header)) => Some(header),
            None if is_told || sample.width == 0 => unknown,
            None => {
                let line = unknown.as_ref().map_or(0, |header| header.line);
                mended(nearest.take_while(|row| row.line() > line), sample)?.or(unknown)
            }
        };
        let header = header.unwrap_or_default();
        let doubtful =
            titles.find(|row| row.line() > header.line && row.record.text.iter().any(u8::is_ascii_digit));
        let warning = doubtful
            .map(|row| format!("line {} is taken for a title: `{}`", row.line(), shown(row.record.text)));
        Ok(Self { header, end: start(below), warning })
    }
}

impl Header {
    fn new(row: &Row, names: Vec<String>) -> Self {
        Self {
            names,
            units: Vec::new(),
            text: row.record.text.to_vec(),
            line: row.line(),
            is_commented: row.is_commented,
        }
    }
}

/// The row's names, if they are those of coordinates.
fn known_names(row: &Row, sample: &Sample, axes: &[Option<ColumnChoice>; 3]) -> Option<Vec<String>> {
    let filled = sample.commonest(Record::filled).0;
    readings(row, sample).find_map(|(mut names, delimiter)| {
        if delimiter == Delimiter::BLANKS && names.len() > sample.width {
            let joined = names::joined(&names);
            names = if (filled..=sample.width).contains(&joined.len()) { joined } else { names };
        }
        let is_asked_for = axes.iter().flatten().any(|choice| match choice {
            ColumnChoice::Name(name) => names::position(&names, name).is_some(),
            ColumnChoice::Position(_) => false,
        });
        let is_known = is_asked_for || names::has_x_and_y(&names);
        let has_width = (filled..=sample.width).contains(&names.len());
        // A header that does not fit the points is an error, but a sentence about x and y is only a title.
        let is_plainly_header = || match row.is_commented {
            true if sample.width == 0 => names.len() > 2,
            // Passing over `# lat lon depth` would swap x and y.
            true => names::axes(&names) == [[1], [0], [2]],
            false => {
                delimiter == sample.delimiter && delimiter != Delimiter::BLANKS
                    || !names::axes(&names)[2].is_empty()
            }
        };
        (is_known && (has_width || is_plainly_header())).then_some(names)
    })
}

/// Finds the first of `rows` that names the coordinates but has the wrong number of names, and repairs it if it can.
fn mended<'a>(mut rows: impl Iterator<Item = &'a Row<'a>>, sample: &Sample) -> Result<Option<Header>> {
    let width = sample.commonest(Record::filled).0;
    let misfit =
        |row| Some((row, readings(row, sample).find_map(|(names, _)| MismatchedHeader::of(names, width))?));
    match rows.find_map(misfit) {
        None => Ok(None),
        Some((row, MismatchedHeader::Mended(names))) => Ok(Some(Header::new(row, names))),
        Some((row, MismatchedHeader::Ambiguous)) => fail!(
            InvalidArgument,
            [usecols()],
            "line {} seems to be a header, but its names do not fit the {width} fields of a point: `{}`",
            row.line(),
            shown(row.record.text.trim_ascii())
        ),
    }
}

/// Each way to split a row into names. A header need not share the points' delimiter.
fn readings(row: &Row, sample: &Sample) -> impl Iterator<Item = (Vec<String>, Delimiter)> {
    let split = |text: &str, delimiter: Delimiter| {
        let mut record = Record::default();
        delimiter.split(text.as_bytes(), 0, &mut record);
        let could_be_names = (2..=MAX_COLUMNS).contains(&record.filled()) && !is_number(record.fields[0]);
        could_be_names.then(|| (names::of(&record, delimiter), delimiter))
    };
    let text = String::from_utf8_lossy(row.record.text).into_owned();
    // The names may follow a label, as in `# Columns: lat lon depth`.
    let after_label = text.split_once(':').filter(|_| row.is_commented).map(|(_, names)| names.to_owned());
    // Text copied from a web page has no-break spaces.
    let respaced = text.contains('\u{a0}').then(|| text.replace('\u{a0}', " "));
    let delimiters = [sample.delimiter].into_iter().chain(Delimiter::USUAL);
    let texts = after_label.into_iter().chain([text]).chain(respaced);
    texts.flat_map(move |text| delimiters.clone().filter_map(move |delimiter| split(&text, delimiter)))
}

fn is_units(row: &Row, header: &Header) -> bool {
    let mut coordinates = names::axes(&header.names).into_iter().flatten();
    row.numbers == 0
        && coordinates.all(|at| row.record.fields.get(at).is_none_or(|unit| units::is_unit(&shown(unit))))
}

/// Whether a row above the first sound point is more like words than like a damaged point.
fn is_title(row: &Row, width: usize) -> bool {
    let Record { fields, text, .. } = &row.record;
    let is_value = |field: &[u8]| !field.is_empty() && (is_number(field) || is_absent(field));
    let values = fields.iter().filter(|field| is_value(field)).count();
    let words = fields.iter().filter(|field| !field.is_empty()).count() - values;
    let digits = text.iter().filter(|byte| byte.is_ascii_digit()).count();
    let letters = text.iter().filter(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii()).count();
    let starts_as_number = text.iter().take(2).any(u8::is_ascii_digit);
    let is_damaged = (values > 0 && row.record.filled() == width)
        || (values >= words && (values > 1 || is_value(fields[0])))
        || (starts_as_number && digits > letters);
    !is_damaged
}
