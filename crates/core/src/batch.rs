//! Runs a user's own tasks concurrently, with results in input order and a policy for errors.

use std::{
    any::Any,
    cell::{Cell, RefCell},
    fmt,
    num::NonZero,
    ops::Deref,
    pin::Pin,
    rc::Rc,
    task::{Context, Poll, ready},
};

use futures::{
    Stream, StreamExt,
    stream::{self, LocalBoxStream},
};
use serde::Serialize;
use serde_json::Value;

use crate::{Arguments, Error, ErrorCode, Limits, Task, executor::window};

/// What a failed task does to its batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Errors {
    /// The task's error becomes the batch's error.
    #[default]
    Raise,
    /// A [`BatchFailure`] stands in for the task's result.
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

type Finished<I, T, E> = (I, Result<T, E>);
type Next<I, T, E> = Option<Result<Finished<I, T, E>, E>>;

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
    /// `None` for a task that was cancelled before it began.
    tasks: LocalBoxStream<'a, Option<Finished<I, T, E>>>,
    shared: Rc<StreamState<E>>,
    errors: Errors,
}

struct StreamState<E> {
    may_pull: Cell<bool>,
    /// Once the stream is closed, no task begins and no result is delivered.
    is_closed: Cell<bool>,
    /// The error that the stream will end with.
    error: RefCell<Option<E>>,
    is_interrupted: Cell<bool>,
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

/// Computes every input. A task begins as soon as any other ends. Under [`Errors::Raise`] all of them still run,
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
    let policy = options.errors;
    let mut all = BatchStream::with_lookahead(
        inputs,
        compute,
        BatchOptions { errors: Errors::Return, ..options },
        usize::MAX,
    );
    let mut done = Batch { inputs: Vec::new(), results: Vec::new() };
    while let Some(next) = std::future::poll_fn(|context| all.poll_task(context)).await {
        let (item, result) = next?;
        done.results.push(result.map_err(|error| BatchFailure { item: item.clone(), error }));
        done.inputs.push(item);
    }
    match done.results.iter().position(Result::is_err).filter(|_| policy == Errors::Raise) {
        Some(first) => done.results.swap_remove(first).map(|_| done).map_err(|failure| failure.error),
        None => Ok(done),
    }
}

impl<'a, I: 'a, T: 'a, E: 'a> BatchStream<'a, I, T, E> {
    /// Pulls nothing until a result is asked for. An `Err` among the inputs ends the stream.
    pub fn new(
        inputs: impl Stream<Item = Result<I, E>> + 'a,
        compute: impl AsyncFn(&I) -> Result<T, E> + 'a,
        options: BatchOptions<E>,
    ) -> Self {
        let lookahead = options.max_workers.get();
        Self::with_lookahead(inputs, compute, options, lookahead)
    }

    fn with_lookahead(
        inputs: impl Stream<Item = Result<I, E>> + 'a,
        compute: impl AsyncFn(&I) -> Result<T, E> + 'a,
        BatchOptions { max_workers, errors, is_interrupt }: BatchOptions<E>,
        lookahead: usize,
    ) -> Self {
        let shared = Rc::new(StreamState {
            may_pull: true.into(),
            is_closed: false.into(),
            error: None.into(),
            is_interrupted: false.into(),
        });
        let (mut inputs, owned) = (Box::pin(inputs), Rc::new((shared.clone(), compute)));
        let tasks = stream::poll_fn(move |context| {
            let next = if owned.0.may_pull.get() { ready!(inputs.poll_next_unpin(context)) } else { None };
            let item = next.and_then(|item| item.map_err(|error| owned.0.end_with(error)).ok());
            let task = |item: I, owned: Rc<(Rc<StreamState<E>>, _)>| async move {
                let (shared, compute): &(_, _) = &owned;
                match call_unless_closed(shared, compute, &item).await? {
                    Err(error) if is_interrupt(&error) => {
                        shared.end_with(error);
                        shared.is_interrupted.set(true);
                        None
                    }
                    result => {
                        shared
                            .may_pull
                            .set(shared.may_pull.get() && (result.is_ok() || errors == Errors::Return));
                        Some((item, result))
                    }
                }
            };
            Poll::Ready(item.map(|item| Task { bytes: 0, future: task(item, owned.clone()) }))
        });
        let tasks = window(tasks, Limits { tasks: lookahead, bytes: 0 }, max_workers.get()).boxed_local();
        Self { tasks, shared, errors }
    }

    /// Pulls no more input and cancels what has not begun. The stream then ends once the work in flight has.
    pub fn stop(&self) {
        self.shared.close();
    }

    /// Calls [`stop`](Self::stop) and waits for the work in flight. Calling this twice is harmless.
    pub async fn close(&mut self) {
        self.stop();
        while self.next().await.is_some() {}
    }

    fn poll_task(&mut self, context: &mut Context<'_>) -> Poll<Next<I, T, E>> {
        loop {
            let next = self.tasks.poll_next_unpin(context);
            if self.shared.is_interrupted.get() || matches!(next, Poll::Ready(None)) {
                self.tasks = stream::empty().boxed_local();
                return Poll::Ready(self.shared.error.take().map(Err));
            }
            match ready!(next).flatten().filter(|_| !self.shared.is_closed.get()) {
                Some((_, Err(error))) if self.errors == Errors::Raise => self.shared.end_with(error),
                Some(task) => return Poll::Ready(Some(Ok(task))),
                None => {}
            }
        }
    }
}

async fn call_unless_closed<I, T, E>(
    shared: &StreamState<E>,
    compute: &impl AsyncFn(&I) -> Result<T, E>,
    item: &I,
) -> Option<Result<T, E>> {
    if shared.is_closed.get() { None } else { Some(compute(item).await) }
}

impl<'a, I: 'a, T: 'a, E: 'a> Stream for BatchStream<'a, I, T, E> {
    type Item = Result<Settled<I, T, E>, E>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.poll_task(context).map_ok(|(item, result)| result.map_err(|error| BatchFailure { item, error }))
    }
}

impl<E> StreamState<E> {
    fn close(&self) {
        self.may_pull.set(false);
        self.is_closed.set(true);
    }

    fn end_with(&self, error: E) {
        self.close();
        self.error.borrow_mut().get_or_insert(error);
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
