//! A zonal job: its areas, its rasters, and the pairs that they make.

use std::rc::Rc;

use serde_json::Value;
use swathe_core::{Error, Result};
use swathe_job::{job::Job, options::text_of};
use swathe_raster::zone::Figure;
use swathe_sources::input::Settings;

use crate::{
    areas::Areas,
    cloud::Cloud,
    options::{Errors, ZonalRules},
    source::ZonalSource,
};

/// Areas and sources whose options have been checked. Nothing has been computed, and pairs are made on demand.
pub struct ZonalJob {
    pub(crate) areas: Areas,
    pub(crate) sources: Vec<ZonalSource>,
    /// With this, there is one source, which stands for the cloud.
    pub(crate) cloud: Option<Cloud>,
    pub(crate) rules: ZonalRules,
    pub(crate) settings: Rc<Settings>,
    /// The run's options, and the URLs that its headers may be sent to.
    pub(crate) access: Job,
    pub(crate) warnings: Vec<String>,
}

/// One area against one source.
#[derive(Clone, Copy)]
pub struct ZonalTask<'a> {
    /// The area's position in its file, from 0.
    pub aoi: usize,
    /// The area's label.
    pub label: &'a Value,
    /// The raster, or the cloud of points.
    pub source: &'a ZonalSource,
}

/// A figure for each of [`ZonalJob::columns`], or why there are none.
pub type ZonalOutcome = Result<Vec<Figure>>;

impl ZonalJob {
    /// The number of pairs: areas times sources.
    pub fn request_count(&self) -> u64 {
        self.areas.labels.len() as u64 * self.sources.len() as u64
    }

    /// The rasters in the order given, or one source for all the files of points.
    pub fn sources(&self) -> &[ZonalSource] {
        &self.sources
    }

    /// The name of each figure of a result, such as `band_1_mean`.
    pub fn columns(&self) -> Vec<String> {
        self.rules.columns().map(|(name, _)| name).collect()
    }

    /// What the latest run over points decided or found, such as which ground it used.
    pub fn remarks(&self) -> Vec<String> {
        self.cloud.iter().flat_map(|cloud| cloud.findings.borrow().remarks.clone()).collect()
    }

    /// Every pair: the first area with each source, then the second, and so on.
    pub fn tasks(&self) -> impl Iterator<Item = ZonalTask<'_>> {
        (0..self.request_count()).map(|pair| self.task(pair))
    }

    pub(crate) fn task(&self, pair: u64) -> ZonalTask<'_> {
        let sources = self.sources.len() as u64;
        let aoi = (pair / sources) as usize;
        ZonalTask { aoi, label: &self.areas.labels[aoi], source: &self.sources[(pair % sources) as usize] }
    }

    /// Adds the area's label to a pair's failure. The result is `Err`, unless failures are to be returned as rows.
    pub fn check_failure(&self, pair: u64, error: &Error) -> Result<Error> {
        let label = text_of(self.task(pair).label);
        let labelled = error.clone().within(format_args!("area {label}"));
        if self.rules.given.measuring.errors == Errors::Raise {
            let is_faulty = self.areas.features[self.task(pair).aoi].fault.is_some();
            let remedy = is_faulty.then(|| self.rules.origin.go_on());
            Err(remedy.into_iter().fold(labelled, Error::with).in_file(&self.areas.name))
        } else {
            Ok(labelled)
        }
    }
}
