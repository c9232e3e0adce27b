//! Opening every input before any work starts, so that a bad one fails the run at once.

use std::{cell::OnceCell, rc::Rc};

use futures::{StreamExt, stream};
use swathe_core::{
    Entry, Error, ErrorCode, Extent, File, Host, HostFile, Result, Task, fail, is_url, ordered,
};
use swathe_crs::{Crs, Declared, Unit, VerticalDatum};
use swathe_formats::{Metadata, Reader};

use crate::{
    Arguments, Input, Observer, Progress, Stage,
    budget::Budget,
    input::{Chosen, LOOKUPS, Settings, expand},
    options::RunOptions,
    registry::{Choice, Readers},
    sidecar::Sidecars,
    summary::Notes,
};

/// Sidecars and stack states store a hash of this much of each end.
const END_BYTES: u64 = 4 << 10;
/// Columns are found by name, which for all of them takes time in the square of their number.
const MAX_COLUMNS: usize = 4096;

/// A file whose metadata has been read, with the user's overrides applied.
pub struct Source {
    pub entry: Entry,
    pub format: Choice,
    /// The arguments that its format was given.
    pub own_args: Arguments,
    pub reader: Box<dyn Reader>,
    pub declared: Declared,
    pub settings: Rc<Settings>,
    pub sidecars: Sidecars,
    /// For one task of a split run, the rectangles that it needs, in the source's coordinates.
    pub part: OnceCell<Vec<Extent>>,
    /// Why an early pass skipped it, as every later one then does.
    pub failure: OnceCell<Error>,
}

impl Source {
    pub async fn open(
        host: &impl Host,
        (entry, settings): Chosen,
        readers: &Readers,
        sidecars: Sidecars,
    ) -> Result<Self> {
        let (file, in_file) = (HostFile(host, &entry), |error: Error| error.in_file(&entry.name));
        let format = match &settings.format {
            Some(format) => format.clone(),
            None => readers.of(&file).await.map_err(in_file)?,
        };
        let own_args = format.own(&settings.format_args);
        let reader = format.open(&file, &own_args, settings.xy_unit()).await.map_err(in_file)?;
        let columns = reader.metadata().columns.len();
        if columns > MAX_COLUMNS {
            let message = format!("its points have {columns} columns, and the limit is {MAX_COLUMNS}");
            return Err(in_file(ErrorCode::TooLarge.error(message)));
        }
        let declared = settings.correct(reader.metadata().declared.clone());
        Ok(Self {
            entry,
            format,
            own_args,
            reader,
            declared,
            settings,
            sidecars,
            part: OnceCell::new(),
            failure: OnceCell::new(),
        })
    }

    pub fn metadata(&self) -> &Metadata {
        self.reader.metadata()
    }

    pub fn column_names(&self) -> impl Iterator<Item = &str> {
        self.metadata().columns.iter().map(|(name, _)| name.as_str())
    }

    pub fn name(&self) -> &str {
        &self.entry.name
    }

    /// What stored records know it by. A URL goes by its shown name, since a signed query differs each time.
    pub fn place(&self) -> &str {
        if is_url(&self.entry.location) { &self.entry.name } else { &self.entry.location }
    }

    /// Its first and last bytes, which show most edits that keep its size and time.
    pub async fn ends(&self, host: &impl Host) -> Result<Vec<u8>> {
        ends_of(host, &self.entry).await
    }

    pub fn crs(&self) -> Option<&Crs> {
        self.declared.crs.as_ref()
    }

    pub fn vertical_datum(&self) -> Option<&VerticalDatum> {
        self.declared.heights.datum.as_ref()
    }

    pub fn z_unit(&self) -> Unit {
        self.declared.z_unit()
    }

    pub fn weight(&self) -> f64 {
        self.settings.args.weight.unwrap_or(1.0)
    }

    pub fn uncertainty(&self) -> f64 {
        self.settings.args.uncertainty.unwrap_or(0.0)
    }

    /// Where the header says the points are, which is only a hint.
    pub fn claimed_extent(&self) -> Option<Extent> {
        self.metadata().bounds.map(Extent::from)
    }

    pub fn has_same_crs(&self, other: &Self) -> bool {
        is_same_crs(self.crs(), other.crs())
    }
}

/// Whether x and y in the two can be compared.
pub fn is_same_crs(ours: Option<&Crs>, theirs: Option<&Crs>) -> bool {
    match (ours, theirs) {
        (Some(ours), Some(theirs)) => ours.same_horizontal(theirs),
        _ => ours.is_none() && theirs.is_none(),
    }
}

pub async fn ends_of(host: &impl Host, entry: &Entry) -> Result<Vec<u8>> {
    let (file, size) = (HostFile(host, entry), entry.size);
    let length = size.min(END_BYTES);
    Ok([file.read(0..length).await?, file.read(size - length..size).await?].concat())
}

/// Opens every file of every input, in order. There is at least one in the result.
pub async fn open_all<H: Host>(
    host: &H,
    inputs: &[Input],
    (options, reader_args): (&RunOptions, &Arguments),
    notes: &mut Notes,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Vec<Source>> {
    let (readers, sidecars) = (Readers::new(host), Sidecars::choose(options.sidecars, host)?);
    let files = expand(host, inputs, (options, reader_args, &readers), notes).await?;
    Budget::of(host).beside_sources(files.len())?;
    let total = files.len() as u64;
    let opening =
        files.into_iter().map(|file| Task { bytes: 0, future: Source::open(host, file, &readers, sidecars) });
    let mut opening = ordered(stream::iter(opening), LOOKUPS).zip(stream::iter(1..));
    let mut sources = Vec::new();
    while let Some((source, done)) = opening.next().await {
        match source {
            Ok(source) => {
                source.metadata().warnings.iter().for_each(|warning| notes.warn(source.name(), warning));
                sources.push(source);
            }
            Err(error) => notes.skip_or_fail(error)?,
        }
        observer.progress(Progress { stage: Stage::Opening, done, total })?;
    }
    if sources.is_empty() {
        return Err(notes.nothing_read());
    }
    if notes.skipped.is_empty() {
        check_arguments_were_taken(&sources)?;
    }
    Ok(sources)
}

/// An argument that no file's reader takes would do nothing, which cannot be what was meant.
fn check_arguments_were_taken(sources: &[Source]) -> Result<()> {
    let taken: std::collections::HashSet<_> =
        sources.iter().flat_map(|source| source.own_args.keys()).collect();
    for source in sources {
        // A file that needs no recovery loses nothing by it.
        if let Some(name) =
            source.settings.format_args.keys().find(|name| *name != "recover" && !taken.contains(name))
        {
            fail!(
                InvalidArgument,
                "the reader argument `{name}` does not apply to {}, which is {}",
                source.name(),
                source.metadata().format
            );
        }
    }
    Ok(())
}
