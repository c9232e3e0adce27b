//! The [`Reader`] for text files.

use futures::{
    StreamExt,
    stream::{self, LocalBoxStream},
};
use swathe_core::{Extent, File, Remedy, Result, fail, unknown_name};
use swathe_crs::Unit;

use super::{
    MAX_LINE_BYTES, TextArgs,
    columns::FoundColumns,
    coordinates::swapping,
    decode::Decoder,
    dialect::Commented,
    fields::Delimiter,
    foreign,
    layout::{TableContext, TableLayout},
    markers::Markers,
    names, notes,
    pieces::{self, LineStart},
    quick::FieldRole,
    sample::Sample,
    spelled::NumberColumn,
    unpack::{Head, Packing},
};
use crate::{
    Count, Decoding, Detail, Metadata, Piece, Query, Reader, rounding::Rounding, texts::TableColumn,
};

/// How many bytes are read to learn the layout. The second size is tried if comments or lines are long.
const HEAD_BYTES: [usize; 2] = [16 << 10, MAX_LINE_BYTES];
/// The points that a sample should have, enough to outvote a damaged line or a title made of numbers.
const SAMPLE_POINTS: usize = 8;

struct TextReader {
    metadata: Metadata,
    packing: Packing,
    first: LineStart,
    recover: bool,
    sampled_extent: Option<Extent>,
    interpretation: Option<String>,
    columns: FoundColumns,
    /// A decoder with no columns selected, which [`Reader::decoder`] copies.
    decoder: Decoder,
}

/// Learns a file's delimiter, header and columns from its first lines. `xy_unit` is the unit of a CRS that the user or
/// a `.prj` gives.
pub async fn open(file: &dyn File, args: TextArgs, xy_unit: Option<Unit>) -> Result<Box<dyn Reader>> {
    let has_counts = file.name().to_lowercase().trim_end_matches(".gz").ends_with(".pts");
    let mut lengths = HEAD_BYTES.into_iter().peekable();
    while let Some(length) = lengths.next() {
        let head = Head::read(file, length, args.recover).await?;
        foreign::check(file.name(), &head, args.skipped_rows() > 0)?;
        let sample = Sample::new(&head.text, head.is_whole, &args, 3)?;
        if head.is_whole || lengths.peek().is_none() || sample.points().count() >= SAMPLE_POINTS {
            let context =
                TableContext { args: &args, is_whole: head.is_whole, has_counts, crs_unit: xy_unit };
            return Ok(Box::new(TextReader::new(
                file,
                &head,
                TableLayout::find(sample, &context)?,
                &context,
            )?));
        }
    }
    fail!(Internal, "no sample was taken")
}

impl TextReader {
    fn new(file: &dyn File, head: &Head, layout: TableLayout, context: &TableContext) -> Result<Self> {
        let (args, sampled) = (context.args, layout.sampled());
        let TableLayout { table, mut dialect, mut coordinates, first, mut warnings } = layout;
        if coordinates.is_called_degrees && context.crs_unit.is_none() {
            warnings.extend(coordinates.settle(&table, &mut dialect, &sampled)?);
        }
        let z = coordinates.axes[2].at;
        coordinates.declared.positive = names::direction(table.name(z), &table.full_name(z));
        let columns = FoundColumns::find(&table, &coordinates.axes, args)?;
        let keep = args.keep()?.map(|(column, values)| Ok((table.locate("`keep_pos`", &column)?, values)));
        let name = if dialect.delimiter == Delimiter::BLANKS { "XYZ" } else { "CSV" };
        let lines = table.sample.points().count() as f64 * file.size() as f64 / head.stored_bytes as f64;
        let metadata = Metadata {
            format: format!("{name}{}", if head.packing.is_gzip { " (gzip)" } else { "" }),
            declared: coordinates.declared,
            count: Count::About(lines as u64),
            bounds: None,
            columns: columns.numeric.iter().map(|column| (column.name.clone(), column.number)).collect(),
            warnings,
        };
        let scales: Vec<f64> = coordinates.axes.iter().map(|axis| axis.scaling.scale).collect();
        let stated = notes::nodata(&table.sample).filter(|_| !args.keep_markers);
        let is_interpreted =
            coordinates.converts || stated.is_some() || dialect.commented == Commented::AmongNames;
        let interpretation = is_interpreted.then(|| format!("{scales:?}"));
        let decoder = Decoder {
            dialect,
            columns: Vec::new(),
            checked: Vec::new(),
            texts: Vec::new(),
            keep: keep.transpose()?,
            skips_bad_lines: args.skip_bad_lines || args.recover,
            markers: Markers { stated, finds_others: !args.keep_markers },
        };
        let sampled_extent = (!sampled.is_empty()).then(|| Extent::around(&sampled));
        let (packing, recover) = (head.packing, args.recover);
        Ok(Self { metadata, packing, first, recover, sampled_extent, interpretation, columns, decoder })
    }
}

impl Reader for TextReader {
    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn decoder(&self, columns: &[String]) -> Result<crate::Decoder> {
        let all = &self.columns.numeric;
        let find = |name: &String| {
            let found = all.iter().find(|column| column.name == *name).cloned();
            found.ok_or_else(|| unknown_name("column", name, all.iter().map(|column| column.name.as_str())))
        };
        let columns = columns.iter().map(find).collect::<Result<_>>()?;
        // The lines that are skipped must not depend on the columns asked for.
        let is_checked = |column: &&NumberColumn| {
            self.decoder.skips_bad_lines && FieldRole::of(&column.name) > FieldRole::Extra
        };
        let checked = all.iter().filter(is_checked).cloned().collect();
        crate::Decoder::new(DECODING.kind, &Decoder { columns, checked, ..self.decoder.clone() })
    }

    fn rounding(&self, column: &str) -> Rounding {
        let axis =
            ["x", "y", "z"].into_iter().zip(&self.decoder.dialect.axes).find(|(name, _)| *name == column);
        axis.map_or(Rounding::NONE, |(_, axis)| axis.scaling.rounding())
    }

    fn table(&self) -> &[TableColumn] {
        &self.columns.all
    }

    fn add_texts(&self, decoder: &mut crate::Decoder, names: &[String]) -> Result<()> {
        let texts = self.columns.spelled.iter().filter(|own| names.contains(&own.name)).cloned().collect();
        decoder.settings = Detail::new(&Decoder { texts, ..decoder.settings.get()? })?;
        Ok(())
    }

    fn expect_nodata(&mut self, nodata: f64) {
        self.decoder.markers.stated = Some(nodata);
    }

    fn interpretation(&self) -> Option<String> {
        self.interpretation.clone()
    }

    fn sampled_extent(&self) -> Option<Extent> {
        self.sampled_extent
    }

    fn swapping(&self) -> Option<Remedy> {
        Some(swapping(&self.decoder.dialect.axes))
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

/// Parses lines of text.
pub const DECODING: Decoding = Decoding {
    kind: "text",
    decode: |settings, detail, bytes| settings.get::<Decoder>()?.decode(detail, &bytes),
};
