//! A text file as the pipeline sees it.

use futures::{
    StreamExt,
    stream::{self, LocalBoxStream},
};
use memchr::memrchr2;
use swathe_core::{ErrorCode, Extent, File, NumberType, Result, fail, unknown_name};
use swathe_crs::{Crs, Declared, Direction, Unit};

use super::{
    MAX_LINE_BYTES, TextArgs,
    args::Choice,
    columns::Table,
    decode::{Decoder, Role},
    fields::Delimiter,
    header::{MAX_COLUMNS, Preamble},
    names,
    number::{Notation, shown},
    pieces::{self, Place},
    sample::Sample,
    unpack::{Head, Packing},
};
use crate::{Count, Metadata, Piece, Query, Reader};

/// How much is read to learn the layout. The second is for long comments and long lines.
const HEAD_BYTES: [usize; 2] = [16 << 10, MAX_LINE_BYTES];
/// Enough to outvote a damaged line or a title made of numbers.
const SAMPLE_POINTS: usize = 8;

struct TextReader {
    metadata: Metadata,
    packing: Packing,
    first: Place,
    recover: bool,
    sampled_extent: Option<Extent>,
    /// Of every column.
    decoder: Decoder,
}

/// Learns a file's delimiter, header and columns from its first lines.
pub async fn open(file: &dyn File, args: TextArgs) -> Result<Box<dyn Reader>> {
    let delimiter = args.stated_delimiter()?;
    let mut lengths = HEAD_BYTES.into_iter().peekable();
    while let Some(length) = lengths.next() {
        let head = Head::read(file, length, args.recover).await?;
        check_is_text(&head)?;
        let lines = memrchr2(b'\n', b'\r', &head.text).map_or(0, |last| last + 1);
        let text = if head.is_whole { &head.text[..] } else { &head.text[..lines] };
        let sample = Sample::new(text, delimiter, args.skipped_rows());
        if head.is_whole || lengths.peek().is_none() || sample.points().count() >= SAMPLE_POINTS {
            return Ok(Box::new(TextReader::new(file, &head, sample, &args)?));
        }
    }
    fail!(Internal, "no sample was taken")
}

fn check_is_text(head: &Head) -> Result<()> {
    let start = &head.text[..head.text.len().min(1024)];
    if head.is_whole && head.text.trim_ascii().is_empty() {
        fail!(Damaged, "the file is empty");
    }
    // A ninth of random bytes are control characters, and text may have a stray one.
    let controls = start.iter().filter(|&&byte| byte < b' ' && !byte.is_ascii_whitespace()).count();
    if controls > 2 + start.len() / 32 {
        let hint = match start {
            _ if head.packing.is_gzip => "only text is read through gzip, so unpack it first",
            [b'P', b'K', ..] => "it is a zip archive or a workbook, so unpack it or save it as CSV",
            _ => "it has no signature that Swathe knows, and it is not text",
        };
        fail!(Unsupported, "not a known format: {hint}");
    }
    let starts_with =
        |word: &[u8]| start.trim_ascii().get(..word.len()).is_some_and(|own| own.eq_ignore_ascii_case(word));
    if starts_with(b"ncols") || starts_with(b"DSAA") {
        fail!(Unsupported, "not a known format: it is an ASCII grid, so convert it to GeoTIFF");
    }
    Ok(())
}

impl TextReader {
    fn new(file: &dyn File, head: &Head, mut sample: Sample, args: &TextArgs) -> Result<Self> {
        let (chosen, scalings) = (args.axes()?, args.scalings()?);
        let has_counts = file.name().to_lowercase().trim_end_matches(".gz").ends_with(".pts");
        sample.rows.retain(|row| !(has_counts && Decoder::is_count(&row.record)));
        let stated_names = args.stated_names();
        let Preamble { mut header, end: first, warning } =
            Preamble::find(&sample, &chosen, stated_names.is_some())?;
        header.names = stated_names.unwrap_or(header.names);
        if sample.width == 0 && header.names.is_empty() {
            return Err(no_points(&sample, head));
        }
        if !head.is_whole && sample.end.line < args.skipped_rows() {
            fail!(TooLarge, "the lines that `skiprows` skips are longer than the limit of 1 MiB");
        }
        sample.prefer_width(header.names.len());
        let table = Table { sample: &sample, header: &header, contents: sample.contents() };
        if table.width() > MAX_COLUMNS {
            fail!(TooLarge, "a line has {} fields, and the limit is {MAX_COLUMNS}", table.width());
        }

        let mut warnings = Vec::from_iter(warning);
        let axes = table.axes(&chosen, &mut warnings)?;
        if !args.ragged && !chosen.iter().all(|choice| matches!(choice, Some(Choice::Position(_)))) {
            table.check_header(axes)?;
        }
        let columns = table.columns(axes, args)?;
        let keep = args.keep()?.map(|(column, values)| Ok((table.locate("`keep_pos`", &column)?, values)));
        let detect =
            |positions: &[usize]| Notation::detect(positions.iter().flat_map(|&at| sample.column(at)));
        let has_marks =
            axes.iter().flat_map(|&at| sample.column(at)).flatten().any(|byte| b".,".contains(byte));
        let telling: Vec<usize> = columns.iter().map(|column| column.1).collect();
        let usual_width = if sample.width == 0 { table.width() } else { sample.width };
        let decoder = Decoder {
            delimiter: sample.delimiter,
            notation: args
                .stated_notation()?
                .unwrap_or_else(|| detect(if has_marks { &axes } else { &telling })),
            width: axes.into_iter().map(|at| at + 1).fold(usual_width, usize::max),
            numbers_end: axes.into_iter().map(|at| at + 1).fold(table.numbers_end(), usize::max),
            columns,
            checked: Vec::new(),
            scalings,
            keep: keep.transpose()?,
            header: header.text.clone(),
            has_counts,
            is_ragged: args.ragged,
            skips_bad_lines: args.skip_bad_lines || args.recover,
        };

        let name = if sample.delimiter == Delimiter::BLANKS { "XYZ" } else { "CSV" };
        let lines = sample.points().count() as f64 * file.size() as f64 / head.stored_bytes as f64;
        let number_type = |name| if Role::of(name) == Role::Byte { NumberType::U8 } else { NumberType::F64 };
        let metadata = Metadata {
            format: format!("{name}{}", if head.packing.is_gzip { " (gzip)" } else { "" }),
            declared: declared(&table, &decoder, &mut warnings)?,
            count: Count::About(lines as u64),
            bounds: None,
            columns: decoder.columns.iter().map(|(name, _)| (name.clone(), number_type(name))).collect(),
            warnings,
        };
        let [x, y] = [0, 1].map(|axis| Vec::from_iter(sampled(&sample, &decoder, axis)));
        let count = x.len().min(y.len());
        let sampled_extent = (count > 0).then(|| Extent::of(&x[..count], &y[..count]));
        Ok(Self { metadata, packing: head.packing, first, recover: args.recover, sampled_extent, decoder })
    }
}

fn no_points(sample: &Sample, head: &Head) -> swathe_core::Error {
    let mut rows = sample.rows.iter().filter(|row| !row.is_aside);
    let example = rows.clone().find(|row| row.numbers > 0).or_else(|| rows.next());
    let example = example.map(|row| format!("; line {} is `{}`", row.line(), shown(row.record.text)));
    let within = if head.is_whole { "" } else { " in the first 1 MiB" };
    ErrorCode::Unsupported.error(format!(
        "not a known format: it is text, but no line{within} has the three numbers of a point{}",
        example.unwrap_or_default()
    ))
}

/// The sample's coordinates along an axis.
fn sampled(sample: &Sample, decoder: &Decoder, axis: usize) -> impl Iterator<Item = f64> {
    let values = sample.column(decoder.columns[axis].1).filter_map(|field| decoder.notation.parse(field));
    values.map(move |value| decoder.scalings[axis].apply(value))
}

/// What the names of x, y and z say about them.
fn declared(table: &Table, decoder: &Decoder, warnings: &mut Vec<String>) -> Result<Declared> {
    let axes = [0, 1, 2].map(|axis| decoder.columns[axis].1);
    let [x, y, z] = axes.map(|at| table.name(at));
    let mut declared = Declared::default();
    if names::is_one_of(x, names::LONGITUDE) && names::is_one_of(y, names::LATITUDE) {
        let is_mostly_within = |axis: usize, limit: f64| {
            sampled(table.sample, decoder, axis)
                .map(|value| if value.abs() <= limit { 1 } else { -1 })
                .sum::<i64>()
                >= 0
        };
        if is_mostly_within(0, 360.0) && is_mostly_within(1, 90.0) {
            declared.crs = Some(Crs::wgs84());
        } else {
            warnings.push(format!("`{x}` and `{y}` are too large to be degrees, so they give no CRS"));
        }
    }
    if names::is_one_of(z, names::DEPTH) {
        declared.positive = Direction::Unclear;
    } else if names::is_one_of(z, names::ELEVATION) {
        declared.positive = Direction::Up;
    }
    let unit = names::length_unit(z).or_else(|| names::length_unit(table.header.units.get(axes[2])?));
    declared.heights.unit = unit.map(Unit::parse).transpose()?;
    Ok(declared)
}

impl Reader for TextReader {
    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn decoder(&self, columns: &[String]) -> Result<crate::Decoder> {
        let all = &self.decoder.columns;
        let find = |name: &String| {
            let found = all.iter().find(|column| column.0 == *name).cloned();
            found.ok_or_else(|| unknown_name("column", name, all.iter().map(|column| column.0.as_str())))
        };
        let columns = columns.iter().map(find).collect::<Result<_>>()?;
        // The lines that are skipped must not depend on the columns asked for.
        let is_checked =
            |(name, _): &&(String, usize)| self.decoder.skips_bad_lines && Role::of(name) > Role::Extra;
        let checked = all.iter().filter(is_checked).cloned().collect();
        Ok(crate::Decoder::Text(Decoder { columns, checked, ..self.decoder.clone() }))
    }

    fn sampled_extent(&self) -> Option<Extent> {
        self.sampled_extent
    }

    fn reads_everything(&self, _: &Query) -> bool {
        true
    }

    fn pieces<'a>(&'a self, file: &'a dyn File, query: &'a Query) -> LocalBoxStream<'a, Result<Piece>> {
        match &query.spans {
            Some(spans) if self.packing.is_plain() => {
                stream::iter(spans.iter().map(pieces::spanned)).boxed_local()
            }
            _ => pieces::cut(file, self.packing, self.first, self.recover),
        }
    }
}
