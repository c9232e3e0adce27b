//! Merges the tallies of each zone's parts into its figures, within a share of memory.

use std::rc::Rc;

use swathe_core::{Error, ErrorCode, Grouped, Host, Result, out_of_line};
use swathe_raster::zone::{Figure, Figuring, Measure, ZoneOutline, ZoneTally};
use swathe_spill::budget::Budget;

use crate::runs::Runs;

/// The memory that one item of a list takes once it has become text.
const LISTED_BYTES: u64 = 192;

/// For each band, one figure for each statistic. A source's failure is shared by all of its pairs.
pub type PairResult = Result<Box<[Figure]>, Rc<Error>>;

/// A zone on one grid.
pub struct PlacedZone {
    pub outline: ZoneOutline,
    /// The zone's area in square metres.
    pub area: f64,
}

/// The zones that are measured together on one raster, and the statistics that are wanted of them.
pub struct ZoneSet<'a, H> {
    pub host: &'a H,
    pub measures: &'a [Measure],
    pub zones: &'a [Result<PlacedZone, Rc<Error>>],
    /// The memory for the distinct values of unfinished zones.
    pub allowance: u64,
    /// Called for each zone that is finished. An error ends the sweep.
    pub on_done: &'a dyn Fn(&PairResult) -> Result<()>,
}

pub struct Tallies<'a, H: Host> {
    set: &'a ZoneSet<'a, H>,
    states: Vec<ZoneState>,
    runs: Runs<'a, H>,
    /// The bytes of the values that are in memory.
    held: u64,
}

enum ZoneState {
    /// The number of parts that are still to come, and the tallies so far.
    Open(usize, Vec<ZoneTally>),
    Done(PairResult),
}

impl<'a, H: Host> Tallies<'a, H> {
    pub fn new(set: &'a ZoneSet<'a, H>) -> Self {
        let states = set.zones.iter().map(|_| ZoneState::Open(0, Vec::new())).collect();
        Self { set, states, runs: Runs::new(set.host), held: 0 }
    }

    /// Records that one more part of a zone is to come.
    pub fn expect(&mut self, zone: usize) {
        if let ZoneState::Open(due, _) = &mut self.states[zone] {
            *due += 1;
        }
    }

    /// Takes a part that was expected, with a tally for each band. A part that failed fails its zone.
    pub async fn add(&mut self, zone: usize, part: Result<Vec<ZoneTally>, Rc<Error>>) -> Result<()> {
        let ZoneState::Open(due, tallies) = &mut self.states[zone] else { return Ok(()) };
        self.held -= bytes_of(tallies);
        *due -= 1;
        let merged = part.map(|part| {
            tallies.resize_with(part.len(), ZoneTally::default);
            tallies.iter_mut().zip(part).for_each(|(tally, more)| tally.merge(more));
        });
        if *due > 0 && merged.is_ok() {
            self.held += bytes_of(tallies);
            // Sorting the values doubles their memory.
            return if 2 * self.held > self.set.allowance { out_of_line(self.spill()).await } else { Ok(()) };
        }
        let tallies = std::mem::take(tallies);
        let measured = match merged {
            Err(error) => Err(error),
            Ok(()) if self.runs.has(zone) => out_of_line(self.figures_from_runs(zone, tallies)).await?,
            Ok(()) => self.figures(zone, tallies),
        };
        (self.set.on_done)(&measured)?;
        self.states[zone] = ZoneState::Done(measured);
        Ok(())
    }

    /// The result of each zone.
    pub fn finish(self) -> Result<Vec<PairResult>> {
        let result = |state| match state {
            ZoneState::Done(measured) => Ok(measured),
            ZoneState::Open(..) => Err(ErrorCode::Internal.error("a zone was left unfinished")),
        };
        self.states.into_iter().map(result).collect()
    }

    async fn spill(&mut self) -> Result<()> {
        for (zone, state) in self.states.iter_mut().enumerate() {
            if let ZoneState::Open(_, tallies) = state
                && bytes_of(tallies) > 0
            {
                self.runs.spill(zone, tallies).await?;
            }
        }
        self.held = 0;
        Ok(())
    }

    fn figures(&self, zone: usize, mut tallies: Vec<ZoneTally>) -> PairResult {
        tallies.iter_mut().for_each(ZoneTally::settle);
        self.check_lists(tallies.iter().map(|tally| tally.held() as u64).sum())?;
        let (measures, area) = (self.set.measures, self.area(zone));
        Ok(tallies
            .iter()
            .flat_map(|tally| measures.iter().map(move |measure| measure.of(tally, area)))
            .collect())
    }

    async fn figures_from_runs(&mut self, zone: usize, mut tallies: Vec<ZoneTally>) -> Result<PairResult> {
        self.runs.spill(zone, &mut tallies).await?;
        let ZoneSet { host, measures, allowance, .. } = *self.set;
        let (area, each, room) = (self.area(zone), self.listed_bytes(), Budget::of(host).held());
        let (mut figures, mut distinct) = (Vec::<Figure>::new(), 0);
        for (band, tally) in tallies.iter().enumerate() {
            let mut figurings: Vec<_> =
                measures.iter().map(|&measure| Figuring::new(measure, tally)).collect();
            let take = |values: &[[f64; 2]]| {
                distinct += values.len() as u64;
                // Lists that have outgrown the memory are only counted, to tell how much they need.
                figurings
                    .iter_mut()
                    .filter(|_| distinct * each <= room)
                    .for_each(|figuring| figuring.add(values));
            };
            self.runs.merge([zone, band], allowance / 2, take).await?;
            figures.extend(figurings.into_iter().map(|figuring| figuring.finish(area)));
        }
        Ok(self.check_lists(distinct).map(|()| figures.into()))
    }

    fn area(&self, zone: usize) -> f64 {
        self.set.zones[zone].as_ref().map_or(0.0, |placed| placed.area)
    }

    /// The memory that each distinct value takes in the results' lists.
    fn listed_bytes(&self) -> u64 {
        self.set.measures.iter().filter(|measure| measure.is_list()).count() as u64 * LISTED_BYTES
    }

    /// Fails if a zone's lists do not fit in memory, since a row of results is held whole.
    fn check_lists(&self, distinct: u64) -> Result<(), Rc<Error>> {
        let (budget, bytes) = (Budget::of(self.set.host), distinct * self.listed_bytes());
        if bytes <= budget.held() {
            return Ok(());
        }
        Ok(budget.check_held(bytes, &format!("a list of its {} distinct values", Grouped(distinct)))?)
    }
}

fn bytes_of(tallies: &[ZoneTally]) -> u64 {
    tallies.iter().map(ZoneTally::bytes).sum()
}
