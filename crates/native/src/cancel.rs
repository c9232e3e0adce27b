//! Ending a job from another thread, even one that is waiting on a server.

use std::{
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use futures::{executor::block_on, future::poll_fn, task::AtomicWaker};
use swathe_core::{Result, fail};

/// Ends an engine's present job and every later one. They fail with the code `Cancelled`, and leave no output.
#[derive(Clone, Default)]
pub struct Canceller(Arc<(AtomicBool, AtomicWaker)>);

impl Canceller {
    /// Returns whether it had been called before.
    pub fn cancel(&self) -> bool {
        let was_cancelled = self.0.0.swap(true, Ordering::SeqCst);
        self.0.1.wake();
        was_cancelled
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.0.0.load(Ordering::SeqCst) {
            fail!(Cancelled, "interrupted; nothing was written");
        }
        Ok(())
    }

    pub(crate) fn block_on<T>(&self, job: impl Future<Output = Result<T>>) -> Result<T> {
        let mut job = pin!(job);
        block_on(poll_fn(|context| {
            self.0.1.register(context.waker());
            self.check()?;
            job.as_mut().poll(context)
        }))
        .map_err(swathe_job::secrets::redacted_error)
    }
}
