//! The seam between the npm package's main WebAssembly module and the rest, which is loaded once it is needed.
//!
//! `crates/bindgen` moves to the rest whatever is reached only through `beyond_the_seam`. Natively nothing is missing,
//! and both ways through here are plain calls.

use std::{
    future::poll_fn,
    hint::black_box,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    task::Poll,
};

use crate::{Result, fail, out_of_line};

static IS_ABSENT: AtomicBool = AtomicBool::new(false);
static WAS_MISSED: AtomicBool = AtomicBool::new(false);

/// Says whether the rest is still to be loaded.
pub fn set_rest_absent(is_absent: bool) {
    IS_ABSENT.store(is_absent, Relaxed);
}

/// Whether anything has needed the absent rest since this was last asked.
pub fn take_rest_missed() -> bool {
    WAS_MISSED.swap(false, Relaxed)
}

/// Runs a future that few jobs need, and keeps its code out of the main module. It waits until the rest is loaded.
pub async fn deferred<F: Future>(begin: impl FnOnce() -> F) -> F::Output {
    poll_fn(|context| {
        if !is_missed() {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
    cross(|| out_of_line(begin())).await
}

/// The same for code that only a [`Unit`](crate::Unit) runs. A unit cannot wait, so whatever it gives is thrown away
/// and it is run again with the rest. The driver cannot be run again, and must use [`deferred`].
pub fn deferred_in_unit<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    if is_missed() {
        fail!(Internal, "a part of Swathe was used before it was loaded");
    }
    cross(work)
}

fn is_missed() -> bool {
    let is_absent = IS_ABSENT.load(Relaxed);
    if is_absent {
        WAS_MISSED.store(true, Relaxed);
    }
    is_absent
}

/// Calls through the function table, whose slots the rest fills in.
fn cross<T, F: FnOnce() -> T>(work: F) -> T {
    black_box(beyond_the_seam::<T, F> as fn(F) -> T)(work)
}

#[inline(never)]
fn beyond_the_seam<T, F: FnOnce() -> T>(work: F) -> T {
    // Without this, the compiler could merge it with an equal function that the main module needs.
    black_box(&IS_ABSENT);
    work()
}
