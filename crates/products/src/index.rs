//! Building sidecars in advance, for `swathe index`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{ErrorCode, Extent, Host, Result, Warning, fail, out_of_line};
use swathe_engine::{planner::Maps, run::Run, sink::PassOn};
use swathe_formats::Query;
use swathe_job::{job::Job, observer::Observer, options::Sidecars, summary::Skipped};
use swathe_remote::Remote;
use swathe_sources::{input::check_per_file_rules, sidecar::Sidecar, source::Source};

/// What indexing did.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Indexed {
    /// The path of each file's sidecar, in input order. A format with an index of its own needs none.
    pub sidecars: Vec<String>,
    /// Files that had no sidecar, or a stale one, and were read.
    pub built: u64,
    /// Files passed over under `ignoreFailures`.
    pub skipped: Vec<Skipped>,
    /// Oddities that did not stop the run.
    pub warnings: Vec<String>,
    /// The warnings that name a setting, with their remedies as data.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub advice: Vec<Warning>,
}

/// Gives each input of `job` a sidecar, reading only those that lack one.
pub async fn index<H: Host>(host: &H, job: &Job, observer: &mut impl Observer<H::Chunk>) -> Result<Indexed> {
    if job.options.contains_key("region") {
        fail!(InvalidArgument, "an index is of whole files, so it takes no region");
    }
    if job.options.get("sidecars").is_some_and(|place| place == "off") {
        fail!(InvalidArgument, "an index is made of sidecars, so `sidecars` must be `beside` or `cache`");
    }
    let host = &Remote::new(host, job)?;
    host.check_config().await?;
    index_on(host, job.clone(), observer).await
}

/// Like [`index`], on a host that already reads URLs.
pub async fn index_on<H: Host>(
    host: &H,
    mut job: Job,
    observer: &mut impl Observer<H::Chunk>,
) -> Result<Indexed> {
    if Sidecars::choose(None, host)? == Sidecars::Off {
        job.options.entry("sidecars").or_insert("beside".into());
    }
    out_of_line(check_per_file_rules(host, &job.inputs, &job.options)).await?;
    let mut run = out_of_line(Run::open_with_copies(host, &job, &[], observer)).await?;
    let (mut sidecars, mut lacking) = (Vec::new(), Vec::new());
    let nowhere = Query { region: Some(vec![Extent::EMPTY]), ..Query::default() };
    for source in std::mem::take(&mut run.sources) {
        if source.reader.reads_everything(&nowhere) {
            sidecars.push(path_of(host, &source).await?);
            lacking.extend(sidecars.last().is_some_and(Option::is_none).then_some(source));
        } else {
            run.notes.warn(source.name(), "its format finds a region without a sidecar");
        }
    }
    run.sources = lacking;
    if !run.sources.is_empty() {
        match out_of_line(run.points(host, &Maps::NONE, PassOn::ToNobody, &mut PassOn::ToNobody, observer))
            .await
        {
            // Every new file failed and was skipped, but the run succeeds because others already
            // had sidecars.
            Err(_)
                if sidecars.iter().any(Option::is_some)
                    && run.sources.iter().all(|source| run.notes.has_skipped(source.name())) => {}
            read => drop(read?),
        }
    }
    let mut built = 0;
    for (path, source) in sidecars.iter_mut().filter(|path| path.is_none()).zip(&run.sources) {
        *path = path_of(host, source).await?;
        built += u64::from(path.is_some());
        if path.is_none() && !run.notes.has_skipped(source.name()) {
            let cause = "its sidecar cannot be kept: that needs a folder to write in, and a time or an ETag for the file";
            run.notes.skip_or_fail(ErrorCode::Io.error(cause).in_file(source.name()))?;
        }
    }
    Ok(Indexed {
        sidecars: sidecars.into_iter().flatten().collect(),
        built,
        warnings: run.notes.warnings(),
        advice: run.notes.advice(),
        skipped: run.notes.skipped,
    })
}

async fn path_of(host: &impl Host, source: &Source) -> Result<Option<String>> {
    let Some(sidecar) = Sidecar::of(host, source).await? else { return Ok(None) };
    Ok(sidecar.load(true).await.map(|(_, path)| path))
}
