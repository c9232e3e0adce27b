//! The one scheduler: an ordered, bounded window over futures.

use std::{collections::VecDeque, task::Poll};

use futures::{
    FutureExt, Stream, StreamExt,
    future::{LocalBoxFuture, poll_fn},
    stream::{self, FuturesUnordered},
};

/// A future that has not started, and the memory that it will hold until its result is taken.
pub struct Task<F> {
    /// The estimated memory, in bytes.
    pub bytes: u64,
    /// The work.
    pub future: F,
}

/// Bounds on the tasks that have started but whose results have not been taken.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most tasks.
    pub tasks: usize,
    /// The most bytes. A task larger than this runs alone.
    pub bytes: u64,
}

impl Limits {
    /// These limits, with the memory capped at `bytes`.
    #[must_use]
    pub fn within(self, bytes: u64) -> Self {
        Self { bytes: self.bytes.min(bytes), ..self }
    }
}

/// Keeps a future's code out of its caller's. A WebAssembly engine optimises the whole of a function that is
/// called often, so one-off phases must not share a function with a loop that is polled for every unit.
#[inline(never)]
pub fn out_of_line<'a, T>(future: impl Future<Output = T> + 'a) -> LocalBoxFuture<'a, T> {
    std::hint::black_box(Box::pin(future))
}

/// Lets other futures go on, and a cancellation be noticed, in a loop that may never have to wait.
pub async fn yield_now() {
    let mut has_yielded = false;
    poll_fn(|context| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

/// Runs `tasks` concurrently within `limits`, and yields their results in input order.
///
/// Tasks are pulled only while the consumer is asking for a result, which is the backpressure.
/// Dropping the stream drops whatever is pending.
pub fn ordered<F: Future>(
    tasks: impl Stream<Item = Task<F>>,
    limits: Limits,
) -> impl Stream<Item = F::Output> + Unpin {
    let mut tasks = Box::pin(tasks.fuse());
    let mut waiting: Option<Task<F>> = None;
    let mut running = FuturesUnordered::new();
    let mut slots = Slots::new(limits);
    stream::poll_fn(move |context| {
        loop {
            while slots.has_room() {
                let next =
                    waiting.take().map_or_else(|| tasks.poll_next_unpin(context), |task| Some(task).into());
                let Poll::Ready(Some(task)) = next else { break };
                if !slots.fits(task.bytes) {
                    waiting = Some(task);
                    break;
                }
                let place = slots.reserve(task.bytes);
                running.push(task.future.map(move |result| (place, result)));
            }
            let finished = running.poll_next_unpin(context);
            let has_finished = matches!(finished, Poll::Ready(Some(_)));
            if let Poll::Ready(Some((place, result))) = finished {
                slots.fill(place, result);
            }
            if let Some(result) = slots.take() {
                return Poll::Ready(Some(result));
            }
            if !has_finished {
                return if slots.is_empty() && tasks.is_done() { Poll::Ready(None) } else { Poll::Pending };
            }
        }
    })
}

/// The window itself: a place for the result of each task that has started and has not been delivered.
pub(crate) struct Slots<T> {
    limits: Limits,
    /// Each task's bytes, and its result once it has one.
    slots: VecDeque<(u64, Option<T>)>,
    held: u64,
    delivered: u64,
}

impl<T> Slots<T> {
    pub fn new(limits: Limits) -> Self {
        Self { limits, slots: VecDeque::new(), held: 0, delivered: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub fn has_room(&self) -> bool {
        self.slots.len() < self.limits.tasks.max(1)
    }

    fn fits(&self, bytes: u64) -> bool {
        self.is_empty() || self.held.saturating_add(bytes) <= self.limits.bytes
    }

    /// Returns the task's position among all the tasks.
    pub fn reserve(&mut self, bytes: u64) -> u64 {
        self.held += bytes;
        self.slots.push_back((bytes, None));
        self.delivered + self.slots.len() as u64 - 1
    }

    pub fn fill(&mut self, position: u64, result: T) {
        self.slots[(position - self.delivered) as usize].1 = Some(result);
    }

    /// The oldest task's result, if it has one.
    pub fn take(&mut self) -> Option<T> {
        let (bytes, result) = self.slots.pop_front_if(|(_, result)| result.is_some())?;
        (self.held, self.delivered) = (self.held - bytes, self.delivered + 1);
        result
    }
}

#[cfg(test)]
mod tests {
    use std::cell::{Cell, RefCell};

    use futures::executor::block_on;

    use super::*;

    async fn pause(turns: u32) {
        for _ in 0..turns {
            yield_now().await;
        }
    }

    #[test]
    fn order_and_bounds_hold_under_random_delays() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let limits = Limits { tasks: random.usize(1..9), bytes: random.u64(1..300) };
            let plans: Vec<_> =
                (0..40).map(|_| (random.u64(..120), random.u32(..3), random.u32(..20))).collect();
            let undelivered = &RefCell::new(Vec::new());
            let tasks =
                stream::iter(plans.iter().enumerate()).then(|(index, &(bytes, arrival, delay))| async move {
                    pause(arrival).await;
                    let future = async move {
                        undelivered.borrow_mut().push((index, bytes));
                        pause(delay).await;
                        index
                    };
                    Task { bytes, future }
                });
            let results = ordered(tasks, limits).inspect(|index| {
                let mut begun = undelivered.borrow_mut();
                let bytes: u64 = begun.iter().map(|(_, bytes)| bytes).sum();
                assert!(begun.len() <= limits.tasks && (begun.len() == 1 || bytes <= limits.bytes));
                begun.retain(|(other, _)| other != index);
            });
            assert_eq!(block_on(results.collect::<Vec<_>>()), (0..40).collect::<Vec<_>>());
        }
    }

    #[test]
    fn an_endless_input_is_pulled_only_as_results_are_taken() {
        let pulled = Cell::new(0);
        let tasks = stream::repeat_with(|| {
            pulled.set(pulled.get() + 1);
            Task { bytes: 0, future: pause(1) }
        });
        let mut results = ordered(tasks, Limits { tasks: 4, bytes: 0 });
        assert_eq!(pulled.get(), 0);
        for taken in 1..10 {
            block_on(results.next());
            assert_eq!(pulled.get(), 4 + taken - 1);
        }
    }

    #[test]
    fn tasks_overlap() {
        let (send, receive) = futures::channel::oneshot::channel();
        let waits: futures::future::LocalBoxFuture<u8> = Box::pin(async { receive.await.unwrap() });
        let sends = Box::pin(async { send.send(1).map_or(0, |()| 2) });
        let tasks = stream::iter([waits, sends].map(|future| Task { bytes: 0, future }));
        assert_eq!(block_on(ordered(tasks, Limits { tasks: 2, bytes: 0 }).collect::<Vec<_>>()), [1, 2]);
    }
}
