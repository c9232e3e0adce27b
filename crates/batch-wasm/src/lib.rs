//! The core's batches, for JavaScript. Inputs, results and errors stay there, and only their positions come here.
//!
//! This is a module of its own, since a short batch takes less time than loading the main one.

use std::{num::NonZero, task::Poll};

use swathe_core::{BatchOptions, BatchSchedule, Errors};
use wasm_bindgen::prelude::*;

/// What `pkg/src/batch-run.ts` is to do next.
#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum BatchStep {
    /// Get the next input, and answer with `supply`.
    Pull,
    /// Wait until a pull or a task has settled.
    Wait,
    /// Yield the next result.
    Deliver,
    /// Finish.
    End,
    /// Throw the error at the position `thrown`.
    Throw,
}

/// The position of an input or a task that threw.
struct Thrown {
    position: f64,
    is_abort: bool,
}

/// One batch or stream.
#[wasm_bindgen]
pub struct BatchWindow {
    schedule: BatchSchedule<(), (), Thrown>,
    is_pulling: bool,
    /// After `Throw`, the position of the error.
    #[wasm_bindgen(readonly)]
    pub thrown: f64,
}

#[wasm_bindgen]
impl BatchWindow {
    /// Nothing is pulled until the first step.
    #[wasm_bindgen(constructor)]
    pub fn new(max_workers: usize, raises: bool, is_eager: bool) -> Self {
        let options = BatchOptions {
            max_workers: NonZero::new(max_workers).unwrap_or(NonZero::<usize>::MIN),
            errors: if raises { Errors::Raise } else { Errors::Return },
            is_interrupt: |thrown: &Thrown| thrown.is_abort,
        };
        let schedule = if is_eager { BatchSchedule::eager(options) } else { BatchSchedule::lazy(options) };
        Self { schedule, is_pulling: false, thrown: 0.0 }
    }

    /// The next thing to do.
    pub fn step(&mut self) -> BatchStep {
        if !self.is_pulling && self.schedule.wants_input() {
            self.is_pulling = true;
            return BatchStep::Pull;
        }
        match self.schedule.poll() {
            Poll::Pending => BatchStep::Wait,
            Poll::Ready(Some(Ok(_))) => BatchStep::Deliver,
            Poll::Ready(None) => BatchStep::End,
            Poll::Ready(Some(Err(thrown))) => {
                self.thrown = thrown.position;
                BatchStep::Throw
            }
        }
    }

    /// Answers `Pull` with the input at `position`, with the end of the inputs, or with an error. Returns whether to
    /// begin the input's task, and then to answer with `settle`.
    pub fn supply(&mut self, position: f64, is_done: bool, has_thrown: bool) -> bool {
        self.is_pulling = false;
        self.schedule.supply((!is_done).then(|| outcome(position, has_thrown, false))).is_some()
    }

    /// Records how a task ended.
    pub fn settle(&mut self, position: f64, has_thrown: bool, is_abort: bool) {
        self.schedule.settle(position as u64, (), outcome(position, has_thrown, is_abort));
    }

    /// Pulls no more inputs, and ends once the tasks in flight have.
    pub fn stop(&mut self) {
        self.schedule.close();
    }
}

fn outcome(position: f64, has_thrown: bool, is_abort: bool) -> Result<(), Thrown> {
    if has_thrown { Err(Thrown { position, is_abort }) } else { Ok(()) }
}

/// CSV text from a JSON array of records.
#[wasm_bindgen(js_name = recordsToCsv)]
pub fn records_to_csv(records: &str) -> Result<String, JsError> {
    Ok(swathe_formats::table::csv(&serde_json::from_str::<Vec<_>>(records)?))
}
