//! Looks into the rasters before they are measured, for what the table's shape depends on: their bands and times.

use futures::{StreamExt, stream};
use swathe_core::{Host, Result, Task, ordered};
use swathe_job::secrets::shown;
use swathe_sources::input::LOOKUPS;

use crate::{
    combined::open_source,
    job::ZonalJob,
    source::{ZonalSource, raster_of},
};

impl ZonalJob {
    /// Finds how many bands `all` stands for, and the times of a long table. A source that cannot be opened is passed
    /// over, since measuring it reports that.
    pub(crate) async fn find_series(mut self, host: &impl Host) -> Self {
        let (wants_all, is_long) = (self.rules.wants_all_bands, self.rules.given.measuring.long);
        if !(wants_all || is_long) || !self.rules.measures_cells() {
            return self;
        }
        let look = async |given: &ZonalSource| {
            // An item's own date serves for one band, which saves opening thousands of assets twice.
            if !wants_all && given.item_time().is_some() && self.rules.bands == [1] {
                return None;
            }
            let settings = given.settings.as_ref().unwrap_or(&self.settings).clone();
            let source = open_source(host, &given.paths()[0], settings).await.ok()?;
            let raster = raster_of(&source).ok()?;
            Some((raster.layout().bands.len(), raster.times(&source.file(host)).await))
        };
        let tasks = stream::iter(&self.sources).map(|source| Task { bytes: 0, future: look(source) });
        let found: Vec<Option<(usize, Result<_>)>> = ordered(tasks, LOOKUPS).collect().await;
        if wants_all {
            self.rules.bands =
                (1..=found.iter().flatten().map(|(bands, _)| *bands).max().unwrap_or(1)).collect();
        }
        for (source, found) in self.sources.iter_mut().zip(found) {
            match found {
                Some((_, Ok(times))) => source.times = times,
                Some((_, Err(error))) => self.warnings.push(error.in_file(&shown(&source.url)).to_string()),
                None => {}
            }
        }
        self
    }
}
