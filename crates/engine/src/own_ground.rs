//! Deciding which sources have ground of their own, and in which it is to be found.

use std::ops::Range;

use swathe_core::{Host, Remedy, Result, Warning, counted, fail};
use swathe_job::notes::Notes;
use swathe_tiling::{GroundSought, Scheme};

use crate::{
    pipeline::Pipeline,
    planner::Planner,
    reading::{ChunkCrs, Reading},
    sink::Fold,
    tally::Tally,
    tile_passes::stored_columns,
    tiles::{Labels, SortPoints, SortedPart, Sorting},
};

/// About the most points that are read to tell whether a source has ground outside the part that a run reads.
const SAMPLE_POINTS: u32 = 1 << 19;

impl Planner<'_> {
    /// Where a plan has said that the next pass over tiles is to seek the ground. `scope` has the pass's sources.
    pub fn given_ground(&self, scope: &Range<usize>) -> Option<GroundSought> {
        let given = &self.given_statistics.get(self.tile_statistics.len())?.sought;
        Some(given.renumbered(|source| scope.contains(&source).then(|| source - scope.start)))
    }

    /// Decides where `scheme` is to seek the ground, from the classes of the sources in `scope`, and says so.
    pub async fn choose_ground<H: Host>(
        &mut self,
        host: &H,
        scheme: &Scheme,
        scope: Range<usize>,
        sorting: &Sorting<'_, H>,
    ) -> Result<GroundSought> {
        if !scheme.is_conditional() {
            return Ok(GroundSought::Nowhere);
        }
        let (mut unclassified, mut own_ground) = (Vec::new(), None);
        for (&place, labels) in sorting.labels.iter().filter(|(_, labels)| labels.points > 0) {
            let pipeline = &self.pipelines[scope.start + place];
            if labels.has_ground() || self.has_ground_elsewhere(host, pipeline, scheme, labels).await? {
                *own_ground.get_or_insert(0) += labels.counted[1];
            } else if labels.is_unclassified() {
                unclassified.push(place);
            } else if labels.rules_out_ground() && labels.counted[0] > 0 {
                let cause = "it gives no ground, since every point has another class";
                let hint = "; the hook `classify-ground:reset=true` finds the ground among those";
                self.notes.advise(pipeline.name(), Warning::new(cause, hint, relabel()));
            }
        }
        self.has_no_ground = sorting.labels.values().any(Labels::rules_out_ground)
            && sorting.labels.values().all(|labels| labels.rules_out_ground() || labels.points == 0);
        let Some(points) = own_ground else {
            let cause = match sorting.labels.values().map(|labels| labels.ground).sum() {
                0 => "no point is labelled as ground".to_owned(),
                few => format!("the survey has only {} of ground", counted(few, "point")),
            };
            self.notes.remarks.push(format!("{cause}, so the ground was found"));
            return Ok(GroundSought::Everywhere);
        };
        self.notes.remarks.push(format!("used the survey's own ground, {}", counted(points, "point")));
        let Some(&first) = unclassified.first() else { return Ok(GroundSought::Nowhere) };
        let name = self.pipelines[scope.start + first].name();
        self.notes.remarks.push(match unclassified.len() as u64 - 1 {
            0 => format!("the ground was found in {name}, which is unclassified"),
            more => format!(
                "the ground was found in {name} and {}, which are unclassified",
                counted(more, "other file")
            ),
        });
        Ok(GroundSought::In(unclassified))
    }

    /// Whether a sample of the whole source has ground, where the part that was `read` has none.
    async fn has_ground_elsewhere(
        &self,
        host: &impl Host,
        pipeline: &Pipeline<'_>,
        scheme: &Scheme,
        read: &Labels,
    ) -> Result<bool> {
        let source = pipeline.source;
        // After a filter by class, the source's own classes tell nothing.
        let mut earlier = pipeline.steps.iter().filter(|step| step.pending_pass().is_none());
        let is_filtered =
            earlier.any(|step| step.effects().reads.iter().any(|name| name == "classification"));
        let is_whole = self.bounds.is_none() && self.neighbours.is_none()
            || read.points == source.metadata().count.get();
        if is_whole || is_filtered || !source.metadata().has("classification") {
            return Ok(false);
        }
        let (plain, mut sink) = (Pipeline::new(source), SortPoints::new(scheme, None)?);
        sink.sorter.is_census_only = true;
        let reading = Reading {
            options: self.options,
            sources: std::slice::from_ref(source),
            works: vec![plain.finish(&stored_columns(&sink, &plain), sink)?],
            region: None,
            chunk_crs: ChunkCrs::OfSource,
            preview: Some(SAMPLE_POINTS),
        };
        let mut sample = Sample::default();
        // A full sample ends the read with an error. Damage outside the region is no reason to fail either.
        drop(reading.drive(host, &mut sample, &mut Notes::new(false), &mut ()).await);
        Ok(sample.labels.has_ground())
    }

    /// What gets past an empty result, if that is because no point could be taken for ground.
    pub fn ground_remedy(&self) -> Option<Remedy> {
        self.has_no_ground.then(relabel)
    }
}

fn relabel() -> Remedy {
    Remedy::earlier_hook("classify-ground", "find the ground among points of any class").value("reset=true")
}

#[derive(Default)]
struct Sample {
    labels: Labels,
    read: u64,
}

impl Fold for Sample {
    type Sink = SortPoints;
    const WINDOW_BYTES: u64 = u64::MAX;

    async fn add(&mut self, part: Option<SortedPart>, tally: &Tally) -> Result<()> {
        part.iter().for_each(|part| self.labels.add(&part.labels));
        self.read += tally.read;
        if self.read > u64::from(SAMPLE_POINTS) {
            fail!(Cancelled, "the sample is full");
        }
        Ok(())
    }

    fn scratch(&self) -> Self {
        Self::default()
    }

    async fn absorb(&mut self, scratch: Self) -> Result<()> {
        self.labels.add(&scratch.labels);
        Ok(())
    }
}
