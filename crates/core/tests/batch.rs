//! Batches and streams. A test's number is that of the property of the MERMAID client's executor that it holds.

use std::{
    cell::{Cell, RefCell},
    num::NonZero,
    task::Poll,
};

use futures::{
    FutureExt, Stream, StreamExt,
    executor::block_on,
    future::{pending, poll_fn},
    stream,
};
use serde_json::json;
use swathe_core::{BatchFailure, BatchOptions, BatchStream, Error, ErrorCode, Errors, batch};

type Outcome = Result<usize, Error>;

#[derive(Default)]
struct Log {
    pulled: Cell<usize>,
    begun: RefCell<Vec<usize>>,
    ended: RefCell<Vec<usize>>,
    most_running: Cell<usize>,
}

impl Log {
    fn inputs(&self, count: usize) -> impl Stream<Item = Outcome> {
        stream::iter(0..count).inspect(|_| self.pulled.set(self.pulled.get() + 1)).map(Ok)
    }

    async fn work(&self, item: usize, turns: usize, fails: bool) -> Outcome {
        self.begun.borrow_mut().push(item);
        self.most_running.set(self.most_running.get().max(self.running()));
        let left = Cell::new(turns);
        until(|| left.replace(left.get().saturating_sub(1)) == 0).await;
        self.ended.borrow_mut().push(item);
        if fails { Err(failure(item)) } else { Ok(10 * item) }
    }

    fn running(&self) -> usize {
        self.begun.borrow().len() - self.ended.borrow().len()
    }
}

async fn until(is_so: impl Fn() -> bool) {
    poll_fn(|context| {
        context.waker().wake_by_ref();
        if is_so() { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

fn failure(item: usize) -> Error {
    ErrorCode::Damaged.error(format!("item {item}"))
}

fn options(workers: usize, errors: Errors) -> BatchOptions<Error> {
    BatchOptions { max_workers: NonZero::new(workers).unwrap(), errors, ..BatchOptions::default() }
}

#[test]
fn p01_the_defaults_are_eight_and_raise() {
    let options = BatchOptions::<Error>::default();
    assert_eq!((options.max_workers.get(), options.errors), (8, Errors::Raise));
}

#[test]
fn p02_p03_p07_order_and_bound_hold_under_random_delays_and_failures() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (workers, log) = (random.usize(1..7), Log::default());
        let plans: Vec<_> =
            (0..random.usize(..30)).map(|_| (random.usize(..20), random.u8(..5) == 0)).collect();
        let compute = async |&item: &usize| log.work(item, plans[item].0, plans[item].1).await;
        let (inputs, options) = (log.inputs(plans.len()), options(workers, Errors::Return));
        let got = match seed % 2 {
            0 => block_on(batch(inputs, compute, options)).unwrap().into_results(),
            _ => block_on(BatchStream::new(inputs, compute, options).map(Result::unwrap).collect()),
        };
        let want = |item: usize| {
            if plans[item].1 { Err(BatchFailure { item, error: failure(item) }) } else { Ok(10 * item) }
        };
        assert_eq!(got, (0..plans.len()).map(want).collect::<Vec<_>>());
        assert_eq!(*log.begun.borrow(), (0..plans.len()).collect::<Vec<_>>());
        assert!(log.most_running.get() <= workers);
    }
    assert_eq!(BatchFailure { item: 1, error: failure(1) }.to_string(), "item 1");
}

#[test]
fn p03_two_tasks_may_wait_for_each_other() {
    let (log, arrived) = (Log::default(), Cell::new(0));
    let meet = async |_: &usize| {
        arrived.set(arrived.get() + 1);
        until(|| arrived.get() == 2).await;
        Ok(())
    };
    assert_eq!(block_on(batch(log.inputs(2), meet, options(2, Errors::Raise))).unwrap().len(), 2);
}

#[test]
fn p04_p11_p12_a_stream_pulls_only_as_results_are_taken() {
    let log = Log::default();
    let mut stream = BatchStream::new(
        log.inputs(usize::MAX),
        async |&item| log.work(item, 2, false).await,
        options(3, Errors::Raise),
    );
    assert_eq!(log.pulled.get(), 0);
    for taken in 1..20 {
        assert_eq!(block_on(stream.next()), Some(Ok(Ok(10 * (taken - 1)))));
        assert_eq!(log.pulled.get(), 3 + taken - 1);
    }
    let unused = Log::default();
    block_on(BatchStream::new(unused.inputs(5), async |_| Ok(()), options(3, Errors::Raise)).close());
    assert_eq!(unused.pulled.get(), 0);
}

#[test]
fn p05_a_stuck_first_input_holds_up_a_stream_but_not_a_batch() {
    for (is_eager, pulled) in [(false, 3), (true, 20)] {
        let log = Log::default();
        let compute = async |&item: &usize| if item == 0 { pending().await } else { Outcome::Ok(item) };
        let (inputs, options) = (log.inputs(20), options(3, Errors::Raise));
        let mut stuck = match is_eager {
            true => batch(inputs, compute, options).map(drop).boxed_local(),
            false => BatchStream::new(inputs, compute, options).into_future().map(drop).boxed_local(),
        };
        assert!((0..50).all(|_| stuck.as_mut().now_or_never().is_none()));
        assert_eq!(log.pulled.get(), pulled);
    }
}

#[test]
fn p06_an_interrupt_escapes_under_either_policy() {
    for errors in [Errors::Raise, Errors::Return] {
        let log = Log::default();
        let compute = async |&item: &usize| {
            if item == 0 { pending().await } else { Outcome::Err(ErrorCode::Cancelled.error("")) }
        };
        assert_eq!(
            block_on(batch(log.inputs(100), compute, options(2, errors))).unwrap_err().code,
            ErrorCode::Cancelled
        );
        assert_eq!(log.pulled.get(), 2);
    }
}

#[test]
fn p08_an_error_of_the_inputs_escapes_once_running_work_has_ended() {
    for errors in [Errors::Raise, Errors::Return] {
        let log = Log::default();
        let inputs = log.inputs(3).chain(stream::iter([Err(failure(9))]));
        let stream = BatchStream::new(
            inputs,
            async |&item| log.work(item, 5 + 10 * item, false).await,
            options(3, errors),
        );
        assert_eq!(block_on(stream.collect::<Vec<_>>()), [Ok(Ok(0)), Err(failure(9))]);
        assert_eq!(*log.ended.borrow(), [0, 1, 2]);
    }
}

#[test]
fn p09_p30_a_batch_keeps_its_inputs_and_gives_a_row_for_each() {
    let log = Log::default();
    let done = block_on(batch(
        log.inputs(2),
        async |&item| log.work(item, 0, item == 1).await,
        options(8, Errors::Return),
    ))
    .unwrap();
    let rows = done.to_records(|item| [("label".to_owned(), json!(item))].into_iter().collect());
    assert_eq!(json!(rows), json!([{ "label": 0, "value": 0 }, { "label": 1, "error": "item 1" }]));
    assert_eq!((&done.inputs[..], &done[0], log.begun.borrow().len()), (&[0, 1][..], &Ok(0), 2));
}

#[test]
fn p10_a_batch_runs_everything_and_raises_its_first_failure_in_input_order() {
    let log = Log::default();
    let compute =
        async |&item: &usize| log.work(item, if item == 2 { 50 } else { 0 }, item == 2 || item == 5).await;
    assert_eq!(block_on(batch(log.inputs(9), compute, options(2, Errors::Raise))).unwrap_err(), failure(2));
    assert_eq!(log.ended.borrow().len(), 9);
}

#[test]
fn p13_a_stream_delivers_up_to_its_failure_and_stops_there() {
    for (workers, failing, pulled) in [(1, 0, 1), (4, 2, 4)] {
        let log = Log::default();
        let compute =
            async |&item: &usize| log.work(item, if item == failing { 0 } else { 9 }, item == failing).await;
        let got: Vec<_> =
            block_on(BatchStream::new(log.inputs(99), compute, options(workers, Errors::Raise)).collect());
        assert_eq!(
            got,
            (0..failing).map(|item| Ok(Ok(10 * item))).chain([Err(failure(failing))]).collect::<Vec<_>>()
        );
        assert_eq!((log.pulled.get(), log.running()), (pulled, 0));
    }
}

#[test]
fn p14_closing_waits_for_work_in_flight_and_begins_no_more() {
    let log = Log::default();
    let mut stream = BatchStream::new(
        log.inputs(9),
        async |&item| log.work(item, 1 + 30 * item, false).await,
        options(2, Errors::Raise),
    );
    block_on(async {
        stream.next().await;
        stream.close().await;
        stream.close().await;
        assert_eq!(stream.next().await, None);
    });
    assert_eq!((&log.ended.borrow()[..], log.pulled.get()), (&[0, 1][..], 2));
}
