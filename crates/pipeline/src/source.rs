//! Opening every input before any work starts, so that a bad one fails the run at once.

use std::{collections::HashMap, rc::Rc};

use futures::{StreamExt, stream};
use swathe_core::{Entry, Extent, Host, HostFile, Result, Task, fail, ordered};
use swathe_crs::{Crs, Unit, VerticalDatum};
use swathe_formats::las::LasFile;

use crate::{
    Arguments, Input, Observer, Progress, Stage,
    discover::{LOOKUPS, discover, extensions},
    options::{self, ReaderArgs, RunOptions},
    summary::Notes,
};

/// An input's reader arguments, checked.
#[derive(Debug)]
pub struct Reader {
    pub args: ReaderArgs,
    crs: Option<Crs>,
    z_unit: Option<Unit>,
}

/// A file whose metadata has been read, with the user's overrides applied.
pub struct Source {
    pub entry: Entry,
    pub file: LasFile,
    pub reader: Rc<Reader>,
    /// The points to expect.
    pub points: u64,
}

impl Reader {
    fn new(shared: &Arguments, own: &Arguments) -> Result<Self> {
        let arguments = shared.clone().into_iter().chain(own.clone()).collect();
        let args: ReaderArgs = options::parse("reader argument", &arguments)?;
        if args.weight.is_some_and(|weight| !(1e-12..=1e12).contains(&weight)) {
            fail!(InvalidArgument, "`weight` must be above zero: from 1e-12 to 1e12");
        }
        if args.uncertainty.is_some_and(|uncertainty| !(0.0..=1e12).contains(&uncertainty)) {
            fail!(InvalidArgument, "`uncertainty` must be from 0 to 1e12");
        }
        let crs = args
            .src_srs
            .as_ref()
            .map(|crs| Crs::parse(&crs.to_string()).map_err(|error| error.within("src_srs")));
        let z_unit =
            args.z_unit.as_ref().map(|unit| Unit::parse(unit).map_err(|error| error.within("z_unit")));
        Ok(Self { crs: crs.transpose()?, z_unit: z_unit.transpose()?, args })
    }
}

impl Source {
    async fn open(host: &impl Host, entry: Entry, reader: Rc<Reader>) -> Result<Self> {
        let bytes = HostFile(host, &entry);
        let named = |error: swathe_core::Error| error.in_file(&entry.name);
        let mut file = LasFile::open(&bytes, reader.args.recover).await.map_err(named)?;
        // The plan is made again when the file's turn comes: thousands of chunk tables would add up.
        let plan = file.plan(&bytes).await.map_err(named)?;
        file.warnings.extend(plan.warning);

        let declared = &mut file.declared;
        if let Some(crs) = &reader.crs {
            let heights = crs.heights();
            declared.heights.datum = heights.datum.or(declared.heights.datum.take());
            declared.heights.unit = heights.unit.or(declared.heights.unit.take());
            (declared.crs, declared.horizontal_unit) = (Some(crs.clone()), crs.linear_unit());
        }
        declared.heights.unit = reader.z_unit.clone().or(declared.heights.unit.take());
        Ok(Self { points: plan.points, entry, file, reader })
    }

    pub fn name(&self) -> &str {
        &self.entry.name
    }

    pub fn crs(&self) -> Option<&Crs> {
        self.file.declared.crs.as_ref()
    }

    pub fn vertical_datum(&self) -> Option<&VerticalDatum> {
        self.file.declared.heights.datum.as_ref()
    }

    /// The declared unit of z, else that of x and y, else metres.
    pub fn z_unit(&self) -> Unit {
        let declared = &self.file.declared;
        declared.heights.unit.clone().or_else(|| declared.horizontal_unit.clone()).unwrap_or_else(Unit::metre)
    }

    pub fn weight(&self) -> f64 {
        self.reader.args.weight.unwrap_or(1.0)
    }

    pub fn uncertainty(&self) -> f64 {
        self.reader.args.uncertainty.unwrap_or(0.0)
    }

    /// Where the header says the points are, which is only a hint.
    pub fn claimed_extent(&self) -> Extent {
        let [west, east, south, north, ..] = self.file.header.bounds;
        Extent { west, east, south, north }
    }

    pub fn has_same_crs(&self, other: &Self) -> bool {
        match (self.crs(), other.crs()) {
            (Some(ours), Some(theirs)) => ours.same_horizontal(theirs),
            (ours, theirs) => ours.is_none() && theirs.is_none(),
        }
    }
}

/// Opens every file of every input, in order. There is at least one in the result.
pub async fn open_all<H: Host>(
    host: &H,
    inputs: &[Input],
    (options, reader_args): (&RunOptions, &Arguments),
    notes: &mut Notes,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Vec<Source>> {
    let readers = inputs.iter().map(|input| Reader::new(reader_args, &input.args).map(Rc::new));
    let readers = readers.collect::<Result<Vec<_>>>()?;
    let extensions = extensions(options.ext.as_ref());
    let mut files = Vec::new();
    let mut seen: HashMap<String, Rc<Reader>> = HashMap::new();
    for (input, reader) in inputs.iter().zip(readers) {
        let found = discover(host, &input.path, &extensions).await;
        for entry in found.unwrap_or_else(|error| vec![Err(error.in_file(shown(&input.path)))]) {
            match entry {
                Ok(entry) => match seen.insert(entry.location.clone(), reader.clone()) {
                    Some(earlier) if earlier.args == reader.args => {
                        notes.warn(&entry.name, "listed twice, read once")
                    }
                    _ => files.push((entry, reader.clone())),
                },
                Err(error) => notes.skip_or_fail(error)?,
            }
        }
    }

    let total = files.len() as u64;
    let opening =
        files.into_iter().map(|(entry, reader)| Task { bytes: 0, future: Source::open(host, entry, reader) });
    let mut opening = ordered(stream::iter(opening), LOOKUPS).zip(stream::iter(1..));
    let mut sources = Vec::new();
    while let Some((source, done)) = opening.next().await {
        match source {
            Ok(source) => {
                source.file.warnings.iter().for_each(|warning| notes.warn(source.name(), warning));
                sources.push(source);
            }
            Err(error) => notes.skip_or_fail(error)?,
        }
        observer.progress(Progress { stage: Stage::Opening, done, total })?;
    }
    if sources.is_empty() {
        return Err(notes.nothing_read());
    }
    Ok(sources)
}

/// A URL can carry credentials, in its user name or its query, so messages show only its last part.
fn shown(path: &str) -> &str {
    match path.contains("://") {
        true => {
            path.split(['?', '#']).next().and_then(|url| url.rsplit(['/', '@']).next()).unwrap_or_default()
        }
        false => path,
    }
}
