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
pub struct Canceller(Arc<Signal>);

#[derive(Default)]
struct Signal {
    is_cancelled: AtomicBool,
    driver: AtomicWaker,
}

impl Canceller {
    /// Cancels, and returns whether the engine had been cancelled already.
    pub fn cancel(&self) -> bool {
        let was_cancelled = self.0.is_cancelled.swap(true, Ordering::SeqCst);
        self.0.driver.wake();
        was_cancelled
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.0.is_cancelled.load(Ordering::SeqCst) {
            fail!(Cancelled, "interrupted; nothing was written");
        }
        Ok(())
    }

    /// Drives `job` on this thread until it ends or is cancelled. No error leaves with a credential in it.
    pub(crate) fn block_on<T>(&self, job: impl Future<Output = Result<T>>) -> Result<T> {
        let mut job = pin!(job);
        block_on(poll_fn(|context| {
            self.0.driver.register(context.waker());
            self.check()?;
            job.as_mut().poll(context)
        }))
        .map_err(swathe_job::secrets::redacted_error)
    }
}
