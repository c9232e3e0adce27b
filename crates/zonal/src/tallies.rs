//! The zones of one sweep on their way from the tallies of their parts to their figures, within a share of memory.

use std::rc::Rc;

use swathe_core::{Error, ErrorCode, Grouped, Host, Result, out_of_line};
use swathe_raster::zone::{Figure, Figuring, ZoneTally};
use swathe_spill::budget::Budget;

use crate::{
    runs::Runs,
    sweep::{Measured, Sweep},
};

/// What one item of a list takes by the time that it is text.
const LISTED_BYTES: u64 = 192;

pub struct Tallies<'a, H: Host> {
    sweep: &'a Sweep<'a, H>,
    states: Vec<State>,
    runs: Runs<'a, H>,
    /// The bytes of the values that are in memory.
    held: u64,
}

enum State {
    /// With the number of its parts that are still to come.
    Open(usize, Vec<ZoneTally>),
    Done(Measured),
}

impl<'a, H: Host> Tallies<'a, H> {
    pub fn new(sweep: &'a Sweep<'a, H>) -> Self {
        let states = sweep.zones.iter().map(|_| State::Open(0, Vec::new())).collect();
        Self { sweep, states, runs: Runs::new(sweep.host), held: 0 }
    }

    /// Tells that one more part of a zone is to come.
    pub fn expect(&mut self, zone: usize) {
        if let State::Open(due, _) = &mut self.states[zone] {
            *due += 1;
        }
    }

    /// Takes a part that was expected, with a tally for each band. A part that failed fails its zone.
    pub async fn add(&mut self, zone: usize, part: Result<Vec<ZoneTally>, Rc<Error>>) -> Result<()> {
        let State::Open(due, tallies) = &mut self.states[zone] else { return Ok(()) };
        self.held -= bytes_of(tallies);
        *due -= 1;
        let merged = part.map(|part| {
            tallies.resize_with(part.len(), ZoneTally::default);
            tallies.iter_mut().zip(part).for_each(|(tally, more)| tally.merge(more));
        });
        if *due > 0 && merged.is_ok() {
            self.held += bytes_of(tallies);
            // Sorting them takes as much again.
            return if 2 * self.held > self.sweep.allowance {
                out_of_line(self.spill()).await
            } else {
                Ok(())
            };
        }
        let tallies = std::mem::take(tallies);
        let measured = match merged {
            Err(error) => Err(error),
            Ok(()) if self.runs.has(zone) => out_of_line(self.figures_from_runs(zone, tallies)).await?,
            Ok(()) => self.figures(zone, tallies),
        };
        (self.sweep.on_done)(&measured)?;
        self.states[zone] = State::Done(measured);
        Ok(())
    }

    /// One for each zone.
    pub fn finish(self) -> Result<Vec<Measured>> {
        let result = |state| match state {
            State::Done(measured) => Ok(measured),
            State::Open(..) => Err(ErrorCode::Internal.error("a zone was left unfinished")),
        };
        self.states.into_iter().map(result).collect()
    }

    async fn spill(&mut self) -> Result<()> {
        for (zone, state) in self.states.iter_mut().enumerate() {
            if let State::Open(_, tallies) = state
                && bytes_of(tallies) > 0
            {
                self.runs.spill(zone, tallies).await?;
            }
        }
        self.held = 0;
        Ok(())
    }

    fn figures(&self, zone: usize, mut tallies: Vec<ZoneTally>) -> Measured {
        tallies.iter_mut().for_each(ZoneTally::settle);
        self.check_lists(tallies.iter().map(|tally| tally.held() as u64).sum())?;
        let (measures, area) = (self.sweep.measures, self.area(zone));
        Ok(tallies
            .iter()
            .flat_map(|tally| measures.iter().map(move |measure| measure.of(tally, area)))
            .collect())
    }

    async fn figures_from_runs(&mut self, zone: usize, mut tallies: Vec<ZoneTally>) -> Result<Measured> {
        self.runs.spill(zone, &mut tallies).await?;
        let Sweep { host, measures, allowance, .. } = *self.sweep;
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
        self.sweep.zones[zone].as_ref().map_or(0.0, |placed| placed.area)
    }

    /// For each distinct value.
    fn listed_bytes(&self) -> u64 {
        self.sweep.measures.iter().filter(|measure| measure.is_list()).count() as u64 * LISTED_BYTES
    }

    /// A row of results is held whole, so its lists must fit.
    fn check_lists(&self, distinct: u64) -> Result<(), Rc<Error>> {
        let (budget, bytes) = (Budget::of(self.sweep.host), distinct * self.listed_bytes());
        if bytes <= budget.held() {
            return Ok(());
        }
        Ok(budget.check_held(bytes, &format!("a list of its {} distinct values", Grouped(distinct)))?)
    }
}

fn bytes_of(tallies: &[ZoneTally]) -> u64 {
    tallies.iter().map(ZoneTally::bytes).sum()
}
