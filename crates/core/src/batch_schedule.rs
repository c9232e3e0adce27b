//! The rules of a batch: when an input is pulled, what is delivered, and how it ends. They run no task themselves, so
//! that Rust's futures and JavaScript's promises can both follow them.

use std::{any::Any, num::NonZero, task::Poll};

use crate::{Error, ErrorCode, Limits, executor::Slots};

/// What a failed task does to its batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Errors {
    /// The task's error becomes the batch's error.
    #[default]
    Raise,
    /// A [`BatchFailure`](crate::BatchFailure) stands in for the task's result.
    Return,
}

/// How a batch runs.
pub struct BatchOptions<E> {
    /// The most tasks at once. Default: 8.
    pub max_workers: NonZero<usize>,
    /// What a failed task does to the batch. Default: [`Errors::Raise`].
    pub errors: Errors,
    /// Recognises an error that ends the batch at once, under either policy. Default: an [`Error`] with the code
    /// `Cancelled`.
    pub is_interrupt: fn(&E) -> bool,
}

impl<E: 'static> Default for BatchOptions<E> {
    fn default() -> Self {
        let is_interrupt = |error: &E| {
            (error as &dyn Any)
                .downcast_ref::<Error>()
                .is_some_and(|error| error.code == ErrorCode::Cancelled)
        };
        Self { max_workers: const { NonZero::new(8).unwrap() }, errors: Errors::Raise, is_interrupt }
    }
}

/// An input, and what its task came to.
pub(crate) type Finished<I, T, E> = (I, Result<T, E>);
/// A finished task, or the error that ends the batch.
type Delivery<I, T, E> = Result<Finished<I, T, E>, E>;

/// The state of one batch or stream, whose inputs are `I` and whose tasks give `Result<T, E>`.
pub struct BatchSchedule<I, T, E> {
    options: BatchOptions<E>,
    is_eager: bool,
    /// `None` for a task that was cancelled or interrupted.
    slots: Slots<Option<Finished<I, T, E>>>,
    running: usize,
    phase: Phase,
    /// The error that closed the schedule.
    error: Option<E>,
    /// The failure that an eager batch raises once every task has run.
    first_failure: Option<E>,
}

/// A schedule only ever moves down this list.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Pulling,
    /// The tasks that have begun are still delivered.
    Draining,
    /// The tasks that have begun are waited for, and their results dropped.
    Closed,
    Interrupted,
}

impl<I, T, E> BatchSchedule<I, T, E> {
    /// A task begins as soon as any other ends, and a failure stops none.
    pub fn eager(options: BatchOptions<E>) -> Self {
        Self {
            is_eager: true,
            slots: Slots::new(Limits { tasks: usize::MAX, bytes: 0 }),
            ..Self::lazy(options)
        }
    }

    /// A task begins only when a result has been delivered.
    pub fn lazy(options: BatchOptions<E>) -> Self {
        let slots = Slots::new(Limits { tasks: options.max_workers.get(), bytes: 0 });
        let phase = Phase::Pulling;
        Self { options, is_eager: false, slots, running: 0, phase, error: None, first_failure: None }
    }

    /// Whether to pull an input now. Ask only while the consumer is waiting for a result.
    pub fn wants_input(&self) -> bool {
        self.phase == Phase::Pulling && self.slots.has_room() && self.running < self.options.max_workers.get()
    }

    /// Takes what a pull gave. Returns the position and the input of a task to begin, if it is still wanted.
    pub fn supply(&mut self, input: Option<Result<I, E>>) -> Option<(u64, I)> {
        match input {
            _ if self.phase != Phase::Pulling => {}
            Some(Ok(item)) => {
                self.running += 1;
                return Some((self.slots.reserve(0), item));
            }
            Some(Err(error)) => self.fail(Phase::Closed, error),
            None => self.enter(Phase::Draining),
        }
        None
    }

    /// Records how the task at `position` ended.
    pub fn settle(&mut self, position: u64, item: I, result: Result<T, E>) {
        match result {
            Err(error) if (self.options.is_interrupt)(&error) => {
                self.fail(Phase::Interrupted, error);
                self.cancel(position);
            }
            result => {
                if result.is_err() && self.options.errors == Errors::Raise && !self.is_eager {
                    self.enter(Phase::Draining);
                }
                self.running -= 1;
                self.slots.fill(position, Some((item, result)));
            }
        }
    }

    /// Records that the task at `position` has no result.
    pub fn cancel(&mut self, position: u64) {
        self.running -= 1;
        self.slots.fill(position, None);
    }

    /// Pulls and delivers no more. The schedule ends once the tasks that have begun have.
    pub fn close(&mut self) {
        self.enter(Phase::Closed);
    }

    /// Whether a task that has not begun is to be cancelled.
    pub fn is_closed(&self) -> bool {
        self.phase >= Phase::Closed
    }

    /// The next item for the consumer, as in a `Stream`. An `Err` is the last. While this is pending, supply any input
    /// that is wanted, or else wait for a task.
    pub fn poll(&mut self) -> Poll<Option<Delivery<I, T, E>>> {
        while let Some(finished) = self.slots.take() {
            match finished.filter(|_| !self.is_closed()) {
                Some((_, Err(error))) if self.options.errors == Errors::Raise => match self.is_eager {
                    true => drop(self.first_failure.get_or_insert(error)),
                    false => self.fail(Phase::Closed, error),
                },
                Some(finished) => return Poll::Ready(Some(Ok(finished))),
                None => {}
            }
        }
        if self.phase == Phase::Interrupted || self.phase != Phase::Pulling && self.slots.is_empty() {
            return Poll::Ready(self.error.take().or(self.first_failure.take()).map(Err));
        }
        Poll::Pending
    }

    fn enter(&mut self, phase: Phase) {
        self.phase = self.phase.max(phase);
    }

    fn fail(&mut self, phase: Phase, error: E) {
        self.enter(phase);
        self.error.get_or_insert(error);
    }
}
