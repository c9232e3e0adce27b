//! Lazy loading of the npm package's second WebAssembly module, called "the rest".
//!
//! `crates/bindgen` moves all code that is reached only through `beyond_the_seam` out of the main module and into the
//! rest. A native build is not divided, so there [`deferred`] and [`deferred_in_unit`] are plain calls.

use std::{
    future::poll_fn,
    hint::black_box,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    task::Poll,
};

use crate::{Result, fail, out_of_line};

static IS_ABSENT: AtomicBool = AtomicBool::new(false);
static WAS_MISSED: AtomicBool = AtomicBool::new(false);

/// Records whether the second module is still to be loaded.
pub fn set_rest_absent(is_absent: bool) {
    IS_ABSENT.store(is_absent, Relaxed);
}

/// Whether any code has needed the second module, and found it missing, since the last call.
pub fn take_rest_missed() -> bool {
    WAS_MISSED.swap(false, Relaxed)
}

/// Runs a future that few jobs need, and keeps its code out of the main module. Waits until the second module is
/// loaded.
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

/// Like [`deferred`], for code that only a [`Unit`](crate::Unit) runs. A unit cannot wait, so if the second module is
/// missing, the unit's result is discarded and it runs again after loading. The driver cannot be rerun, so it must use
/// [`deferred`].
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

/// Calls `work` through the function table, whose slots the second module fills in.
fn cross<T, F: FnOnce() -> T>(work: F) -> T {
    black_box(beyond_the_seam::<T, F> as fn(F) -> T)(work)
}

#[inline(never)]
fn beyond_the_seam<T, F: FnOnce() -> T>(work: F) -> T {
    // Without this, the compiler could merge this function with an identical one in the main module.
    black_box(&IS_ABSENT);
    work()
}
