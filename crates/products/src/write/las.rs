//! Writing LAS and LAZ, and settling the layout of COPC.

use std::collections::HashSet;

use futures::StreamExt;
use swathe_core::{File, Host, Output, Result, deferred};
use swathe_crs::Crs;
use swathe_engine::planner::Planner;
use swathe_formats::las::write::{
    Input, Layout, PointFormats, RecordMaker, Request, Totals, chunk_points, chunk_table, laszip_record,
};
use swathe_job::{observer::Observer, target::Appender};
use swathe_laz::TableEntry;
use swathe_sources::source::Source;

use super::{
    FillFile, Setting, Writer,
    blocks::compressed,
    encode::{CompressUnit, Encoder},
    measure::measure,
    relay::Batches,
    split::StoredPlane,
};

pub struct LasSettings {
    pub kind: LasKind,
    pub formats: PointFormats,
    pub scale: Option<[f64; 3]>,
    pub offset: Option<[f64; 3]>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LasKind {
    Plain,
    Compressed,
    Copc,
}

/// A file whose layout is settled, and that has nothing in it yet.
pub struct LasOutput<'a, H: Host> {
    pub host: &'a H,
    pub sources: &'a [Source],
    pub layout: Layout,
    pub file: Appender<H::Output>,
}

pub(super) async fn writer<'a, H: Host>(
    setting: Setting<'a, H>,
    settings: &LasSettings,
    is_tiled: bool,
    planner: &mut Planner<'a>,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Writer<'a, H::Output>> {
    let Setting { host, columns, heights } = setting;
    let request = Request {
        formats: settings.formats,
        crs: planner.pipelines[0].crs().cloned(),
        heights,
        measures: measure(host, planner, observer).await?,
        scale: settings.scale,
        offset: settings.offset,
    };
    let wanted: HashSet<&str> =
        columns.iter().map(|(name, _)| name.as_str()).chain(["x", "y", "z"]).collect();
    let files: Vec<_> = planner.sources.iter().map(|source| source.file(host)).collect();
    let inputs = planner.pipelines.iter().zip(&files).map(|(pipeline, file)| Input {
        name: pipeline.name(),
        file,
        las: pipeline.source.reader.las(),
        columns: pipeline
            .columns
            .iter()
            .filter(|(name, _)| wanted.contains(name.as_str()))
            .cloned()
            .collect(),
        precision: pipeline.precision,
        is_as_stored: !pipeline.has_custom_hook(),
        changed: pipeline.effects().flat_map(|effects| effects.writes).map(|(name, _)| name).collect(),
        count: pipeline.source.metadata().count.get(),
    });
    let mut layout = Layout::new(&inputs.collect::<Vec<_>>(), &request).await?;
    layout
        .warnings
        .iter()
        .for_each(|(input, warning)| planner.notes.warn(planner.sources[*input].name(), warning));

    if settings.kind == LasKind::Copc && request.crs.as_ref().is_some_and(Crs::is_geographic) {
        let message = "COPC's nodes are cubes, so in degrees a region will skip few; reproject to avoid that";
        planner.notes.warn(planner.sources[0].name(), message);
    }

    let uses_chunks = settings.kind == LasKind::Compressed && !is_tiled;
    let encoder = |maker: RecordMaker| Encoder::Las(if uses_chunks { maker } else { maker.without_chunks() });
    let encoders = layout.makers.drain(..).map(encoder).collect();
    let plane = Some(StoredPlane { scale: layout.scale, offset: layout.offset });
    let (kind, sources) = (settings.kind, planner.sources);
    let fill: FillFile<_> = Box::new(move |file, batches| {
        let output = LasOutput { host, sources, layout: layout.clone(), file };
        match kind {
            LasKind::Plain => Box::pin(output.plain(batches)),
            LasKind::Compressed => Box::pin(output.compressed(batches)),
            LasKind::Copc => Box::pin(deferred(|| output.copc(batches))),
        }
    });
    let format = match kind {
        LasKind::Plain => "LAS",
        LasKind::Compressed => "LAZ",
        LasKind::Copc => "COPC",
    };
    Ok(Writer { format, encoders, plane, fill })
}

impl<H: Host> LasOutput<'_, H> {
    async fn plain(mut self, mut batches: Batches) -> Result<Appender<H::Output>> {
        let mut totals = Totals::default();
        self.file.length = self.layout.points_start();
        while let Some(batch) = batches.next().await {
            totals.add(&batch.totals);
            self.file.append(&batch.bytes).await?;
        }
        let extended_start = self.copy_extended_records().await?;
        self.file.file.write(0, &self.layout.head(&totals, false, extended_start, 0)?).await?;
        Ok(self.file)
    }

    /// Chunks are declared to vary only if copying some has made them do so.
    async fn compressed(mut self, batches: Batches) -> Result<Appender<H::Output>> {
        let format = self.layout.format;
        let (points, length) = (chunk_points(format), format.record_length());
        self.layout.records.push(laszip_record(format, None)?);
        self.file.length = self.layout.points_start() + size_of::<u64>() as u64;

        let (mut totals, mut table) = (Totals::default(), Vec::new());
        let batches = batches.inspect(|batch| totals.add(&batch.totals));
        let mut chunks = compressed(self.host, CompressUnit::Laz(format), points * length, batches);
        while let Some((record_bytes, chunk)) = chunks.next().await.transpose()? {
            table.push(TableEntry { points: (record_bytes / length) as u64, bytes: chunk.len() as u64 });
            self.file.append(&chunk).await?;
        }
        drop(chunks);

        let is_usual = |(from_end, entry): (usize, &TableEntry)| {
            entry.points == points as u64 || from_end == 0 && entry.points < points as u64
        };
        let fixed = table.iter().rev().enumerate().all(is_usual).then_some(points as u32);
        self.layout.records.pop();
        self.layout.records.push(laszip_record(format, fixed)?);
        let table_start = self.file.length;
        self.file.append(&chunk_table(format, fixed, &table)?).await?;
        let extended_start = self.copy_extended_records().await?;
        let mut head = self.layout.head(&totals, true, extended_start, 0)?;
        head.extend(table_start.to_le_bytes());
        self.file.file.write(0, &head).await?;
        Ok(self.file)
    }

    /// Appends the extended records that are kept from the sources, and returns where they start.
    pub async fn copy_extended_records(&mut self) -> Result<u64> {
        let start = self.file.length;
        for (input, place) in &self.layout.extended_records {
            let source = &self.sources[*input];
            let file: &dyn File = &source.file(self.host);
            let mut blocks = file.blocks(place.clone());
            while let Some(block) = blocks.next().await {
                self.file.append(&block.map_err(|error| error.in_file(source.name()))?).await?;
            }
        }
        Ok(start)
    }
}
