//! Lazy loading of the parts of the npm package's WebAssembly.
//!
//! Each call of [`deferred`] or [`deferred_in_unit`] in the source is a seam. `crates/bindgen` moves all code that is
//! reached only through `beyond_the_seam` out of the main module and into parts, and lists the parts that each seam
//! needs. A native build is not divided, so there both are plain calls.

use std::{future::poll_fn, hint::black_box, task::Poll};

use crate::{Result, fail, out_of_line};

/// Runs a future that few jobs need, and keeps its code out of the main module. Waits until that code is loaded.
pub async fn deferred<F: Future>(begin: impl FnOnce() -> F) -> F::Output {
    let work = || out_of_line(begin());
    let cross = seam_of(&work);
    loaded(cross as usize).await;
    cross(work).await
}

/// Like [`deferred`], for code that cannot wait. If the code is missing, the [`Unit`](crate::Unit) that wanted it is
/// discarded, and runs again after loading. The driver cannot be rerun, so there the first call must be within
/// [`when_loaded`].
pub fn deferred_in_unit<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let cross = seam_of(&work);
    check_loaded(cross as usize)?;
    cross(work)
}

/// Calls `work`, which must have no effects, until the code that it calls through [`deferred_in_unit`] is all there.
pub fn when_loaded<T>(work: impl Fn() -> T) -> impl Future<Output = T> {
    poll_fn(move |context| {
        let (outcome, was_cut_short) = seams::watch(&work);
        if !was_cut_short {
            return Poll::Ready(outcome);
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
}

fn loaded(seam: usize) -> impl Future<Output = ()> {
    when_loaded(move || drop(check_loaded(seam)))
}

fn check_loaded(seam: usize) -> Result<()> {
    if !seams::enter(seam) {
        fail!(Internal, "a part of Swathe was used before it was loaded");
    }
    Ok(())
}

/// In WebAssembly this pointer is a slot of the function table, which a part fills in. The slot names the seam.
fn seam_of<T, F: FnOnce() -> T>(_: &F) -> fn(F) -> T {
    black_box(beyond_the_seam::<T, F> as fn(F) -> T)
}

#[inline(never)]
fn beyond_the_seam<T, F: FnOnce() -> T>(work: F) -> T {
    // Without this, the compiler could merge this function with an identical one in the main module.
    black_box(&seams::IS_DIVIDED);
    work()
}

/// Which seams this instance may cross. The host that loads the parts keeps the record.
pub mod seams {
    use std::{
        cell::{Cell, RefCell},
        sync::atomic::{AtomicBool, Ordering::Relaxed},
    };

    pub(super) static IS_DIVIDED: AtomicBool = AtomicBool::new(false);

    thread_local! {
        static OPEN: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
        static MISSED: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
        static WAS_CUT_SHORT: Cell<bool> = const { Cell::new(false) };
    }

    /// Records that the module is divided, and that no part is loaded yet.
    pub fn close_all() {
        IS_DIVIDED.store(true, Relaxed);
    }

    /// Records that everything beyond `seam` is loaded.
    pub fn open(seam: usize) {
        OPEN.with_borrow_mut(|open| open.push(seam));
    }

    /// Calls `work`, and says whether a closed seam cut it short. If so, what it returns must not be used.
    pub fn watch<T>(work: impl FnOnce() -> T) -> (T, bool) {
        let outer = WAS_CUT_SHORT.replace(false);
        (work(), WAS_CUT_SHORT.replace(outer))
    }

    /// The closed seams that code has come to since the last call.
    pub fn take_missed() -> Vec<usize> {
        MISSED.take()
    }

    /// Whether `seam` is open. If not, it is recorded as missed.
    pub(super) fn enter(seam: usize) -> bool {
        let is_open = !IS_DIVIDED.load(Relaxed) || OPEN.with_borrow(|open| open.contains(&seam));
        if !is_open {
            WAS_CUT_SHORT.set(true);
            MISSED.with_borrow_mut(|missed| missed.extend((!missed.contains(&seam)).then_some(seam)));
        }
        is_open
    }
}
