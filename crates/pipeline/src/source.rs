//! Opening every input before any work starts, so that a bad one fails the run at once.

use std::{collections::HashMap, rc::Rc};

use futures::{StreamExt, stream};
use swathe_core::{Entry, Extent, Host, HostFile, Result, Task, fail, ordered};
use swathe_crs::{Crs, Declared, Unit, VerticalDatum};
use swathe_formats::{Metadata, Query, Reader};

use crate::{
    Arguments, Input, Observer, Progress, Stage,
    discover::{LOOKUPS, discover, extensions},
    options::{ReaderArgs, RunOptions},
    readers::Format,
    region::Area,
    summary::Notes,
};

/// An input's reader arguments, checked.
pub struct Settings {
    pub args: ReaderArgs,
    /// Those that belong to single formats.
    pub format_args: Arguments,
    format: Option<&'static Format>,
    crs: Option<Crs>,
    z_unit: Option<Unit>,
}

/// A file whose metadata has been read, with the user's overrides applied.
pub struct Source {
    pub entry: Entry,
    pub reader: Box<dyn Reader>,
    pub declared: Declared,
    pub settings: Rc<Settings>,
}

impl Settings {
    fn new(shared: &Arguments, own: &Arguments) -> Result<Self> {
        let arguments = shared.clone().into_iter().chain(own.clone()).collect();
        let (args, format_args) = ReaderArgs::split(arguments)?;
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
        let format = args.reader.as_deref().map(Format::named).transpose()?;
        Ok(Self { crs: crs.transpose()?, z_unit: z_unit.transpose()?, args, format_args, format })
    }
}

impl Source {
    async fn open(host: &impl Host, entry: Entry, settings: Rc<Settings>) -> Result<Self> {
        let file = HostFile(host, &entry);
        let opening = async {
            let format = match settings.format {
                Some(format) => format,
                None => Format::of(&file).await?,
            };
            format.open(&file, &settings.format_args).await
        };
        let reader = opening.await.map_err(|error| error.in_file(&entry.name))?;

        let mut declared = reader.metadata().declared.clone();
        if let Some(crs) = &settings.crs {
            let heights = crs.heights();
            declared.heights.datum = heights.datum.or(declared.heights.datum.take());
            declared.heights.unit = heights.unit.or(declared.heights.unit.take());
            (declared.crs, declared.horizontal_unit) = (Some(crs.clone()), crs.linear_unit());
        }
        declared.heights.unit = settings.z_unit.clone().or(declared.heights.unit.take());
        Ok(Self { entry, reader, declared, settings })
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

    pub fn crs(&self) -> Option<&Crs> {
        self.declared.crs.as_ref()
    }

    pub fn vertical_datum(&self) -> Option<&VerticalDatum> {
        self.declared.heights.datum.as_ref()
    }

    /// The declared unit of z, else that of x and y, else metres.
    pub fn z_unit(&self) -> Unit {
        let declared = &self.declared;
        declared.heights.unit.clone().or_else(|| declared.horizontal_unit.clone()).unwrap_or_else(Unit::metre)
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

    /// What its reader needs to fetch for `region`.
    pub fn query(&self, region: Option<&Area>) -> Query {
        Query { region: region.and_then(|region| region.footprint(self.crs())), spans: None }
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
    let readers = inputs.iter().map(|input| Settings::new(reader_args, &input.args).map(Rc::new));
    let readers = readers.collect::<Result<Vec<_>>>()?;
    let extensions = extensions(options.ext.as_ref());
    let mut files = Vec::new();
    let mut seen: HashMap<String, Rc<Settings>> = HashMap::new();
    for (input, reader) in inputs.iter().zip(readers) {
        let found = discover(host, &input.path, &extensions).await;
        for entry in found.unwrap_or_else(|error| vec![Err(error.in_file(shown(&input.path)))]) {
            match entry {
                Ok(entry) => match seen.insert(entry.location.clone(), reader.clone()) {
                    Some(earlier)
                        if (&earlier.args, &earlier.format_args) == (&reader.args, &reader.format_args) =>
                    {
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
