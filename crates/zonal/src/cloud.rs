//! Telling sources of points from rasters.

use std::cell::RefCell;

use swathe_core::{Host, HostFile, counted, is_url};
use swathe_job::{job::Job, secrets::shown};
use swathe_sources::registry::{Choice, Readers};

use crate::source::ZonalSource;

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

/// Whether every one of `paths` is a folder, a pattern or a file in a format of points. No request is made for it.
pub async fn are_points(host: &impl Host, paths: &[String]) -> bool {
    let readers = Readers::new(host);
    for path in paths {
        if !is_points(host, &readers, path).await {
            return false;
        }
    }
    !paths.is_empty()
}

async fn is_points(host: &impl Host, readers: &Readers, path: &str) -> bool {
    let name = shown(path).to_lowercase();
    if let Some(format) = readers.by_extension(&name) {
        return !may_hold_cells(format);
    }
    if is_url(path) || name.contains('*') {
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
