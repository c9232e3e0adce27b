//! Telling sources of points from rasters and layers.

use std::cell::RefCell;

use swathe_core::{Host, HostFile, Result, counted, is_in_bucket, is_in_memory, is_url};
use swathe_job::{job::Job, notes::Notes, options::RunOptions, secrets::shown};
use swathe_sources::{
    input::{FileFilter, discover},
    registry::{Choice, Readers},
};
use swathe_vectors::is_layer_file;

use crate::{options::ZonalRules, source::ZonalSource};

/// Files of points that are measured as one source.
pub struct Cloud {
    /// The files, with the options that they are read with.
    pub job: Job,
    pub findings: RefCell<CloudFindings>,
}

/// What the latest run over a cloud found.
#[derive(Clone, Default)]
pub struct CloudFindings {
    /// The points in all the plots. One that is in two plots counts twice.
    pub points: u64,
    /// Such as which ground was used.
    pub remarks: Vec<String>,
}

impl Cloud {
    pub fn new(job: Job) -> Self {
        Self { job, findings: RefCell::default() }
    }

    /// The one source that the cloud's rows name.
    pub fn source(&self) -> ZonalSource {
        let files: Vec<_> = self.job.inputs.iter().map(|input| input.path.clone()).collect();
        match &files[..] {
            [only] => ZonalSource::at(only.clone()),
            _ => ZonalSource { url: counted(files.len() as u64, "source"), files, ..ZonalSource::default() },
        }
    }
}

/// Whether every one of `paths` is a folder, a pattern or a file in a format of points.
pub async fn are_points(host: &impl Host, paths: &[String]) -> bool {
    let readers = Readers::new(host);
    for path in paths {
        if !is_points(host, &readers, path).await {
            return false;
        }
    }
    !paths.is_empty()
}

/// Whether every one of `paths` is in a format that holds only features.
pub fn are_layers(paths: &[String]) -> bool {
    !paths.is_empty() && paths.iter().all(|path| is_layer_file(&shown(path)))
}

/// Puts the rasters or layers of each folder or pattern in its place. One of points is left as it is.
pub async fn with_folders_listed(
    host: &impl Host,
    sources: Vec<ZonalSource>,
    rules: &ZonalRules,
    options: &RunOptions,
    notes: &mut Notes,
) -> Result<Vec<ZonalSource>> {
    let (readers, mut all) = (Readers::new(host), Vec::new());
    let search = FileFilter::new(options.ext.as_ref(), &readers, &options.outputs);
    for source in sources {
        let path = &source.url;
        let may_be_many =
            path.contains(['*', '?', '[']) || readers.by_extension(&path.to_lowercase()).is_none();
        let is_listed = !is_url(path) || is_in_bucket(path);
        // Any fault is reported when the source is opened.
        let found = match may_be_many && is_listed && source.stac.is_none() && source.files.is_empty() {
            true => discover(host, path, &search, None).await.ok(),
            false => None,
        };
        let Some((files, warning)) = found else {
            all.push(source);
            continue;
        };
        let names: Vec<_> =
            files.into_iter().map(|file| file.map(|file| file.name)).collect::<Result<_>>()?;
        let are_layers = rules.layers.is_some() || are_layers(&names);
        match names.first() {
            Some(first)
                if !is_in_memory(path)
                    && (are_layers || !rules.needs_points() && !is_points(host, &readers, first).await) =>
            {
                warning.into_iter().for_each(|warning| notes.advise(&shown(path), warning));
                all.extend(names.into_iter().map(ZonalSource::at));
            }
            _ => all.push(source),
        }
    }
    Ok(all)
}

async fn is_points(host: &impl Host, readers: &Readers, path: &str) -> bool {
    let name = shown(path).to_lowercase();
    // An `.asc` may be a table or a grid, which only its header tells.
    let is_unclear = name.trim_end_matches(".gz").ends_with(".asc") && !name.contains('*');
    if let Some(format) = readers.by_extension(&name).filter(|_| !is_unclear) {
        return !may_hold_cells(format);
    }
    if is_url(path) && !is_unclear || name.contains('*') {
        return name.ends_with('/') || name.contains('*');
    }
    // A file that cannot be read is reported when it is opened.
    match host.inspect(path).await {
        Ok(Some(entry)) if entry.directory => true,
        Ok(Some(entry)) => match readers.of(&HostFile(host, &entry)).await {
            // Any unknown file is taken for text, so only its name can show that it is.
            Ok(format) if format.is_text() => readers.by_extension(&entry.name.to_lowercase()).is_some(),
            format => format.is_ok_and(|format| !may_hold_cells(&format)),
        },
        _ => false,
    }
}

/// Whether files of this format are rasters unless the options say otherwise.
pub fn may_hold_cells(format: &Choice) -> bool {
    format.properties().may_hold_raster
}
