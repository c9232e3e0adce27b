//! Runs a user's own tasks concurrently, with results in input order and a policy for errors.

use std::{
    cell::RefCell,
    fmt,
    ops::Deref,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll},
};

use futures::{
    Stream, StreamExt,
    stream::{self, FuturesUnordered, LocalBoxStream},
};
use serde::Serialize;
use serde_json::Value;

use crate::{Arguments, BatchOptions, BatchSchedule, batch_schedule::Finished};

/// A task that failed. It displays as its error does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BatchFailure<I, E> {
    /// The task's input.
    pub item: I,
    /// The task's error.
    pub error: E,
}

/// The outcome of one input: a result or a failure.
pub type Settled<I, T, E> = Result<T, BatchFailure<I, E>>;

/// Results in input order. It derefs to a slice of them.
#[derive(Debug)]
pub struct Batch<I, T, E> {
    /// The inputs, in the same order as the results.
    pub inputs: Vec<I>,
    results: Vec<Settled<I, T, E>>,
}

/// Results in input order, computed only a window ahead of the consumer. It keeps none that it has delivered.
///
/// An `Err` is the last item. Dropping the stream drops the work in flight; [`close`](Self::close) waits for it.
pub struct BatchStream<'a, I, T, E> {
    tasks: LocalBoxStream<'a, Result<Finished<I, T, E>, E>>,
    schedule: Rc<RefCell<BatchSchedule<I, T, E>>>,
}

/// Computes every input. A task begins as soon as any other ends. Under [`Errors::Raise`](crate::Errors::Raise) all of them still run,
/// and the error is that of the first failure in input order. An `Err` among the inputs ends the batch.
///
/// ```
/// # use futures::{executor::block_on, stream};
/// # use swathe_core::{BatchOptions, batch};
/// let words = stream::iter(["1", "2"].map(Ok));
/// let done = block_on(batch(words, async |word: &&str| word.parse::<u8>(), BatchOptions::default()))?;
/// assert_eq!(done[..], [Ok(1), Ok(2)]);
/// # Ok::<(), std::num::ParseIntError>(())
/// ```
pub async fn batch<I: Clone, T, E>(
    inputs: impl Stream<Item = Result<I, E>>,
    compute: impl AsyncFn(&I) -> Result<T, E>,
    options: BatchOptions<E>,
) -> Result<Batch<I, T, E>, E> {
    let mut all = BatchStream::following(BatchSchedule::eager(options), inputs, compute);
    let mut done = Batch { inputs: Vec::new(), results: Vec::new() };
    while let Some(next) = all.tasks.next().await {
        let (item, result) = next?;
        done.results.push(result.map_err(|error| BatchFailure { item: item.clone(), error }));
        done.inputs.push(item);
    }
    Ok(done)
}

impl<'a, I: 'a, T: 'a, E: 'a> BatchStream<'a, I, T, E> {
    /// Pulls nothing until a result is asked for. An `Err` among the inputs ends the stream.
    pub fn new(
        inputs: impl Stream<Item = Result<I, E>> + 'a,
        compute: impl AsyncFn(&I) -> Result<T, E> + 'a,
        options: BatchOptions<E>,
    ) -> Self {
        Self::following(BatchSchedule::lazy(options), inputs, compute)
    }

    fn following(
        schedule: BatchSchedule<I, T, E>,
        inputs: impl Stream<Item = Result<I, E>> + 'a,
        compute: impl AsyncFn(&I) -> Result<T, E> + 'a,
    ) -> Self {
        let schedule = Rc::new(RefCell::new(schedule));
        let shared = Rc::new((schedule.clone(), compute));
        let (mut inputs, mut running) = (Box::pin(inputs), FuturesUnordered::new());
        let tasks = stream::poll_fn(move |context| {
            let schedule = &shared.0;
            loop {
                while schedule.borrow().wants_input() {
                    let Poll::Ready(input) = inputs.poll_next_unpin(context) else { break };
                    if let Some((position, item)) = schedule.borrow_mut().supply(input) {
                        let shared = shared.clone();
                        running.push(async move { run_task(&shared.0, &shared.1, position, item).await });
                    }
                }
                let has_finished = running.poll_next_unpin(context) == Poll::Ready(Some(()));
                let next = schedule.borrow_mut().poll();
                if matches!(next, Poll::Ready(Some(Err(_)))) {
                    running.clear();
                }
                if next.is_ready() || !has_finished {
                    return next;
                }
            }
        });
        Self { tasks: tasks.boxed_local(), schedule }
    }

    /// Pulls no more input and cancels what has not begun. The stream then ends once the work in flight has.
    pub fn stop(&self) {
        self.schedule.borrow_mut().close();
    }

    /// Calls [`stop`](Self::stop) and waits for the work in flight. Calling this twice is harmless.
    pub async fn close(&mut self) {
        self.stop();
        while self.next().await.is_some() {}
    }
}

async fn run_task<I, T, E>(
    schedule: &RefCell<BatchSchedule<I, T, E>>,
    compute: &impl AsyncFn(&I) -> Result<T, E>,
    position: u64,
    item: I,
) {
    if schedule.borrow().is_closed() {
        return schedule.borrow_mut().cancel(position);
    }
    let result = compute(&item).await;
    schedule.borrow_mut().settle(position, item, result);
}

impl<'a, I: 'a, T: 'a, E: 'a> Stream for BatchStream<'a, I, T, E> {
    type Item = Result<Settled<I, T, E>, E>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let next = self.tasks.poll_next_unpin(context);
        next.map_ok(|(item, result)| result.map_err(|error| BatchFailure { item, error }))
    }
}

impl<I, T, E> Batch<I, T, E> {
    /// Takes the results out of the batch.
    pub fn into_results(self) -> Vec<Settled<I, T, E>> {
        self.results
    }
}

impl<I, T: Serialize, E: fmt::Display> Batch<I, T, E> {
    /// One table row for each input: the fields from `describe`, such as a label, then the result's fields or an
    /// `error`. A result that has no fields goes in the column `value`.
    pub fn to_records(&self, describe: impl Fn(&I) -> Arguments) -> Vec<Arguments> {
        let row = |(item, result): (&I, &Settled<I, T, E>)| {
            let mut row = describe(item);
            match result
                .as_ref()
                .map_err(ToString::to_string)
                .and_then(|value| serde_json::to_value(value).map_err(|cause| cause.to_string()))
            {
                Ok(Value::Object(fields)) => row.extend(fields),
                Ok(value) => drop(row.insert("value".into(), value)),
                Err(message) => drop(row.insert("error".into(), message.into())),
            }
            row
        };
        self.inputs.iter().zip(&self.results).map(row).collect()
    }
}

impl<I, T, E> Deref for Batch<I, T, E> {
    type Target = [Settled<I, T, E>];

    fn deref(&self) -> &Self::Target {
        &self.results
    }
}

impl<I, E: fmt::Display> fmt::Display for BatchFailure<I, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}
