//! The passes over the points that a planner makes, once every source's steps are known.

use swathe_core::{Host, Result};
use swathe_job::{notes::Notes, observer::Observer};
use swathe_sources::{region::Area, source::Source};
use swathe_spill::budget::Budget;

use crate::{
    agreement::warn_of_rejected,
    outcome::Outcome,
    pipeline::Pipeline,
    planner::Planner,
    reading::{ChunkCrs, Reading},
    sink::{Destination, Fold, Sink},
    work::Work,
};

impl<'a> Planner<'a> {
    /// The memory that a fold may hold. It is halved if failures are ignored, since each source
    /// then has a scratch fold too.
    pub fn held_by_fold(&self, host: &impl Host) -> Result<u64> {
        Ok(self.budget(host)?.held() / (1 + u64::from(self.notes.ignore_failures)))
    }

    /// The budget that is left after the open sources and the results of early passes.
    pub fn budget(&self, host: &impl Host) -> Result<Budget> {
        Ok(Budget::of(host).beside_sources(self.sources.len())?.beside(self.held_by_results))
    }

    /// The extra columns that an early pass decodes. If failures are ignored, that is all of them,
    /// so that a file which fails in the final pass fails here too.
    pub fn survey_columns(&self, pipeline: &Pipeline) -> Vec<String> {
        pipeline.source.column_names().filter(|_| self.notes.ignore_failures).map(String::from).collect()
    }

    /// Runs an early pass over every source. Warnings and skipped files are left for the final pass
    /// to report.
    pub async fn survey<H: Host, F: Fold>(
        &self,
        host: &H,
        works: Vec<Work<'a, F::Sink>>,
        fold: &mut F,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<()> {
        self.survey_of(self.sources, host, works, fold, observer).await
    }

    /// An early pass over some of the sources.
    pub async fn survey_of<H: Host, F: Fold>(
        &self,
        sources: &'a [Source],
        host: &H,
        works: Vec<Work<'a, F::Sink>>,
        fold: &mut F,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<()> {
        self.survey_within(sources, self.reading_bounds().as_ref(), host, works, fold, observer).await
    }

    /// An early pass over some of the sources, which may skip what is outside `region`.
    pub async fn survey_within<H: Host, F: Fold>(
        &self,
        sources: &'a [Source],
        region: Option<&Area>,
        host: &H,
        works: Vec<Work<'a, F::Sink>>,
        fold: &mut F,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<()> {
        let reading = Reading {
            options: self.options,
            sources,
            works,
            region,
            chunk_crs: ChunkCrs::OfSource,
            preview: None,
        };
        let mut notes = Notes::new(self.notes.ignore_failures);
        let tallies = reading.drive(host, fold, &mut notes, observer).await?;
        let failed = sources.iter().zip(tallies).filter(|(_, tally)| tally.is_none());
        for ((source, _), skipped) in failed.zip(notes.skipped) {
            source.failure.get_or_init(|| skipped.code.error(skipped.reason).in_file(&skipped.file));
        }
        Ok(())
    }

    /// Runs the final pass. Fails if every source was skipped.
    pub async fn read<H: Host, F: Fold>(
        &mut self,
        host: &H,
        works: Vec<Work<'a, F::Sink>>,
        chunk_crs: ChunkCrs,
        fold: &mut F,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Outcome> {
        self.read_any(host, works, chunk_crs, fold, observer).await?.ok_or_else(|| self.notes.nothing_read())
    }

    /// Runs the final pass. Returns `None` if every source was skipped.
    pub async fn read_any<H: Host, F: Fold>(
        &mut self,
        host: &H,
        works: Vec<Work<'a, F::Sink>>,
        chunk_crs: ChunkCrs,
        fold: &mut F,
        observer: &mut impl Observer<H::Chunk>,
    ) -> Result<Option<Outcome>> {
        let preview = self.options.preview.filter(|_| works[0].sink.destination() == Destination::Caller);
        let bounds = self.reading_bounds();
        let reading = Reading {
            options: self.options,
            sources: self.sources,
            works,
            region: bounds.as_ref(),
            chunk_crs,
            preview,
        };
        let tallies = reading.drive(host, fold, self.notes, observer).await?;
        let read: Vec<_> = self.sources[..self.own_sources()]
            .iter()
            .zip(tallies)
            .filter_map(|(source, tally)| Some((source, tally?)))
            .collect();
        // A grid of neighbouring points widens the bounds by its halo, which the user would not recognise.
        let shown = self.region.filter(|_| self.notes.used_neighbours).or(self.bounds.as_ref());
        if read.iter().any(|(_, tally)| tally.used > 0) {
            for (source, _) in read.iter().filter(|(_, tally)| tally.is_all_in_other_classes()) {
                self.notes
                    .warn(source.name(), "none of its points is in the chosen classes, so it adds nothing");
            }
        }
        let remedy = self.ground_remedy().or(warn_of_rejected(&read, self.notes).await);
        Ok((!read.is_empty()).then(|| Outcome::new(&read, shown).with_remedy(remedy)))
    }
}
