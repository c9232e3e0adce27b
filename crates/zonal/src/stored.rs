//! A zonal job as a plan stores it, with its rasters resolved and a digest of each input.

use std::{ops::Range, rc::Rc};

use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::json;
use swathe_core::{Arguments, Error, ErrorCode, Host, Result, Task, deferred, ordered, out_of_line};
use swathe_job::{fingerprint::fingerprint, job::Job, secrets::shown, target::Target};
use swathe_remote::{Ledger, Remote};
use swathe_sources::{
    identity::{anchored, changed, identity},
    input::{LOOKUPS, Settings},
    registry::Readers,
};
use swathe_spill::checksummed::encoded;

use crate::{
    areas::Areas,
    job::ZonalJob,
    layers::OpenLayer,
    opened::OpenRaster,
    options::{Errors, Origin, ZonalOptions, ZonalRules},
    request::ZonalRequest,
    source::ZonalSource,
    table::TableFormat,
    units::ZoneWork,
};

#[derive(Serialize, Deserialize)]
pub struct StoredJob {
    options: ZonalOptions,
    #[serde(default)]
    origin: Origin,
    areas: KnownFile,
    area_count: usize,
    rasters: Vec<StoredRaster>,
    /// The output file. Without one, the rows are printed.
    pub output: Option<Target>,
}

#[derive(Serialize, Deserialize)]
struct StoredRaster {
    /// The source as the user gave it, which is how the rows name it.
    source: ZonalSource,
    reader_args: Arguments,
    #[serde(flatten)]
    known: KnownFile,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct KnownFile {
    path: String,
    /// The file's [`identity`], unless it cannot be opened.
    file: Option<String>,
    /// A digest of how the file is read, which companions such as an `.aux.xml` can change.
    reading: String,
}

impl StoredJob {
    /// Prepares a job for a plan. Also returns the run's options, with the URLs that its headers are for, and the
    /// warnings.
    pub async fn of_request(
        host: &impl Host,
        job: &Job,
        ledger: &Rc<Ledger>,
    ) -> Result<(Self, Job, Vec<String>)> {
        let mut request = ZonalRequest::new(job)?;
        let (host, output) = (&Remote::new(host, &request.access)?.sharing(ledger), request.output.take());
        if let Some(target) = &output {
            TableFormat::of(&target.name)?;
            target.create(host).await?;
            host.reserve(std::slice::from_ref(&target.name)).await?;
        }
        let prepared = out_of_line(request.prepare(host, job)).await?;
        let (access, warnings) = (prepared.access.clone(), prepared.warnings.clone());
        // `overwrite` is not stored, since the merge takes its own.
        let output = output.map(|target| Target { overwrite: false, ..target });
        Ok((Self::new(host, prepared, &job.inputs[0].path, output).await?, access, warnings))
    }

    pub async fn new(
        host: &impl Host,
        mut job: ZonalJob,
        areas: &str,
        mut output: Option<Target>,
    ) -> Result<Self> {
        if job.cloud.is_some() {
            let cause = "zonal statistics of points cannot be split into tasks; run them on one machine";
            return Err(ErrorCode::Unsupported.error(cause));
        }
        if job.sources.iter().any(|source| !source.files.is_empty()) {
            let cause = "tiles that are measured as one cannot be split into tasks; join them in a VRT with `gdalbuildvrt`";
            return Err(ErrorCode::Unsupported.error(cause));
        }
        if let Some(weights) = &mut job.rules.given.measuring.weights {
            *weights = anchored(host, weights).await?;
        }
        if let Some(target) = &mut output {
            target.name = anchored(host, &target.name).await?;
        }
        let typed = job.sources.clone();
        for source in &mut job.sources {
            source.url = anchored(host, &source.url).await?;
        }
        let raster = |(source, known): (ZonalSource, KnownFile)| {
            let reader_args = source.settings.as_ref().unwrap_or(&job.settings).given.clone();
            StoredRaster { source, reader_args, known }
        };
        Ok(Self {
            rasters: typed.into_iter().zip(know_rasters(host, &job).await?).map(raster).collect(),
            areas: know_areas(host, &anchored(host, areas).await?, &job.areas).await?,
            area_count: job.areas.features.len(),
            origin: job.rules.origin,
            options: job.rules.given,
            output,
        })
    }

    /// The numbers of areas and of rasters.
    pub fn size(&self) -> [usize; 2] {
        [self.area_count, self.rasters.len()]
    }

    /// The path and identity of each input that could be opened.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.inputs(0..self.rasters.len()).filter_map(|known| Some((&*known.path, known.file.as_deref()?)))
    }

    /// The paths of the areas' file and of the given rasters.
    pub fn paths(&self, rasters: Range<usize>) -> impl Iterator<Item = &str> {
        self.inputs(rasters).map(|known| &*known.path)
    }

    fn inputs(&self, rasters: Range<usize>) -> impl Iterator<Item = &KnownFile> {
        [&self.areas].into_iter().chain(self.rasters[rasters].iter().map(|raster| &raster.known))
    }

    /// Everything that the results on some rasters depend on.
    pub fn describe(&self, rasters: Range<usize>) -> String {
        json!([self.options, self.areas, self.rasters[rasters]]).to_string()
    }

    /// Opens the job for some of the areas and rasters. Fails if those inputs have changed.
    pub async fn open(
        &self,
        host: &impl Host,
        areas: Range<usize>,
        rasters: Range<usize>,
    ) -> Result<ZonalJob> {
        let (readers, mut sources) = (Readers::new(host), Vec::<ZonalSource>::new());
        for StoredRaster { source, reader_args, known } in &self.rasters[rasters.clone()] {
            let same =
                sources.last().and_then(|last| last.settings.clone()).filter(|own| own.given == *reader_args);
            let settings = match same {
                Some(settings) => settings,
                None => Rc::new(Settings::new(host, &readers, reader_args.clone()).await?),
            };
            sources.push(ZonalSource { url: known.path.clone(), settings: Some(settings), ..source.clone() });
        }
        let mut job = ZonalJob::of(
            host,
            &self.areas.path,
            sources,
            ZonalRules::new(self.options.clone(), self.origin)?,
        )
        .await?;
        if know_areas(host, &self.areas.path, &job.areas).await? != self.areas {
            return Err(changed(&self.areas.path));
        }
        self.check_rasters(host, &job, rasters).await?;
        job.areas.features = job.areas.features.drain(areas.clone()).collect();
        job.areas.kept.rows = job.areas.kept.rows.drain(areas.clone()).collect();
        job.areas.labels = job.areas.labels.drain(areas).collect();
        Ok(job)
    }

    /// Fails if any of these `rasters` has changed. `job` must have been opened on the same range.
    pub async fn check_rasters(&self, host: &impl Host, job: &ZonalJob, rasters: Range<usize>) -> Result<()> {
        let now = know_rasters(host, job).await?;
        match self.rasters[rasters].iter().zip(now).find(|(raster, now)| raster.known != *now) {
            Some((raster, _)) => Err(changed(&shown(&raster.known.path))),
            None => Ok(()),
        }
    }

    /// Restores the sources' names as the user typed them, for the rows of a job of every pair.
    pub fn name_as_typed(&self, mut job: ZonalJob) -> ZonalJob {
        job.sources = self.rasters.iter().map(|raster| raster.source.clone()).collect();
        job
    }

    /// Restores a raster's name, as the user typed it, in an error.
    pub fn as_typed(&self, raster: usize, mut error: Error) -> Error {
        let StoredRaster { source, known, .. } = &self.rasters[raster];
        let files = error.remedies.iter_mut().map(|remedy| &mut remedy.file).chain([&mut error.file]);
        files.flatten().filter(|file| **file == known.path).for_each(|file| *file = shown(&source.url));
        error
    }
}

async fn know_areas(host: &impl Host, path: &str, areas: &Areas) -> Result<KnownFile> {
    let entry = host.inspect(path).await?.ok_or_else(|| changed(path))?;
    let reading = fingerprint(&encoded(&(&areas.declared, areas.features.len()))?);
    Ok(KnownFile { path: path.to_owned(), file: Some(identity(host, &entry).await?), reading })
}

async fn know_rasters(host: &impl Host, job: &ZonalJob) -> Result<Vec<KnownFile>> {
    let open = async |source: &ZonalSource| {
        if let Some(rules) = &job.rules.layers {
            let opened = deferred(|| OpenLayer::new(host, job, rules, source, &source.url)).await?;
            return Ok((Some(identity(host, &opened.entry).await?), encoded(&(opened.crs, opened.columns))?));
        }
        let OpenRaster { source, grid, decoder, groups, weights, .. } =
            out_of_line(OpenRaster::new(host, job, source)).await?;
        let ZoneWork { pixels, keeps, place, .. } = &*groups[0].work;
        let weights = match weights {
            Some(weights) => identity(host, &weights.entry).await?,
            None => String::new(),
        };
        let reading = [
            encoded(&(&grid.crs, grid.geotransform))?,
            decoder.identity()?,
            encoded(&(pixels, keeps, place))?,
            weights.into_bytes(),
        ];
        Ok::<_, Error>((Some(identity(host, &source.entry).await?), reading.concat()))
    };
    let know = async |source: &ZonalSource| {
        let (file, reading) = match open(source).await {
            Ok(known) => known,
            Err(error)
                if job.rules.given.measuring.errors == Errors::Return
                    && error.code != ErrorCode::Cancelled =>
            {
                (None, error.message.into_bytes())
            }
            Err(error) => return Err(error.in_file(&shown(&source.url))),
        };
        Ok(KnownFile { path: source.url.clone(), file, reading: fingerprint(&reading) })
    };
    let tasks = stream::iter(&job.sources).map(|source| Task { bytes: 0, future: know(source) });
    ordered(tasks, LOOKUPS).try_collect().await
}
