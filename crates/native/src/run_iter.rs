//! A run as an iterator. Each call of `next` drives the run on the caller's thread until it has an item.

use std::{cell::RefCell, collections::VecDeque, iter::FusedIterator, rc::Rc, task::Poll};

use futures::{
    FutureExt,
    future::{LocalBoxFuture, poll_fn},
};
use swathe_core::{ErrorCode, Result, yield_now};

use crate::cancel::Canceller;

/// An iterator over what a run produces. An error is its last item.
///
/// Workers stay a bounded distance ahead of the loop. Dropping the iterator before its end cancels the run, which
/// then writes no output.
#[must_use = "a run does nothing until it is iterated"]
pub struct RunIter<'a, Item, Summary> {
    canceller: Canceller,
    queue: Queue<Item>,
    /// `None` once the run has ended.
    run: Option<LocalBoxFuture<'a, Result<Summary>>>,
    outcome: Option<Result<Summary>>,
}

impl<'a, Item, Summary> RunIter<'a, Item, Summary> {
    pub(crate) fn new(
        canceller: Canceller,
        queue: Queue<Item>,
        run: LocalBoxFuture<'a, Result<Summary>>,
    ) -> Self {
        Self { canceller, queue, run: Some(run), outcome: None }
    }

    /// Runs to the end, dropping any items that are left, and returns what the run did.
    pub fn finish(mut self) -> Result<Summary> {
        self.by_ref().for_each(drop);
        self.outcome.unwrap_or_else(|| Err(ErrorCode::Internal.error("the run was abandoned by a panic")))
    }
}

impl<Item, Summary> Iterator for RunIter<'_, Item, Summary> {
    type Item = Result<Item>;

    fn next(&mut self) -> Option<Result<Item>> {
        let mut run = self.run.take()?;
        // A run cannot succeed while an item waits, since it waits for each to be taken.
        let step = self.canceller.block_on(poll_fn(|context| match run.poll_unpin(context) {
            Poll::Ready(ended) => Poll::Ready(ended.map(Step::Ended)),
            Poll::Pending => {
                self.queue.take().map_or(Poll::Pending, |item| Poll::Ready(Ok(Step::Gave(item))))
            }
        }));
        match step {
            Ok(Step::Gave(item)) => {
                self.run = Some(run);
                Some(Ok(item))
            }
            Ok(Step::Ended(summary)) => {
                self.outcome = Some(Ok(summary));
                None
            }
            Err(error) => {
                self.outcome = Some(Err(error.clone()));
                Some(Err(error))
            }
        }
    }
}

impl<Item, Summary> FusedIterator for RunIter<'_, Item, Summary> {}

enum Step<Item, Summary> {
    Gave(Item),
    Ended(Summary),
}

/// Carries items from a run to its [`RunIter`].
pub struct Queue<Item>(Rc<RefCell<VecDeque<Item>>>);

impl<Item> Queue<Item> {
    pub fn new() -> Self {
        Self(Rc::default())
    }

    /// Waits until the item has been taken, which is the backpressure.
    pub async fn hand_over(&self, item: Item) {
        self.0.borrow_mut().push_back(item);
        while !self.0.borrow().is_empty() {
            yield_now().await;
        }
    }

    fn take(&self) -> Option<Item> {
        self.0.borrow_mut().pop_front()
    }
}

impl<Item> Clone for Queue<Item> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
