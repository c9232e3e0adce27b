//! The core's batches, for JavaScript. Inputs, results and errors stay there, and only their positions come here.

use std::{
    cell::RefCell,
    collections::VecDeque,
    num::NonZero,
    rc::Rc,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    task::{Context, Poll, Wake, Waker},
};

use futures::{
    FutureExt, StreamExt,
    future::{LocalBoxFuture, poll_fn},
    stream,
};
use swathe_core::{BatchOptions, BatchStream, Errors, batch};
use wasm_bindgen::prelude::*;

/// What `pkg/src/batch-run.ts` is to do next.
#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum BatchStep {
    /// Get the next input, and answer with `supply`.
    Pull,
    /// Start the task of the next input, and answer with `settle`.
    Begin,
    /// Wait until a pull or a task has settled.
    Wait,
    /// Yield the next result.
    Deliver,
    /// Finish.
    End,
    /// Throw the error at the position `thrown`.
    Throw,
}

/// The position of an input or a task that threw.
#[derive(Clone, Copy)]
struct Thrown {
    position: u64,
    is_abort: bool,
}

#[derive(Default)]
struct State {
    steps: VecDeque<BatchStep>,
    is_pulling: bool,
    pulled: Option<Option<Result<u64, Thrown>>>,
    /// The tasks from the position `first` on. One is removed once it and all before it have ended.
    tasks: VecDeque<TaskState>,
    first: u64,
}

enum TaskState {
    Running(Option<Waker>),
    Settled(Result<(), Thrown>),
    Ended,
}

enum Kind {
    Eager(LocalBoxFuture<'static, Result<(), Thrown>>),
    Lazy(BatchStream<'static, u64, (), Thrown>),
}

/// One batch or stream.
#[wasm_bindgen]
pub struct BatchWindow {
    state: Rc<RefCell<State>>,
    kind: Kind,
    yielded: Arc<Yielded>,
    waker: Waker,
    /// After `Throw`, the position of the error.
    #[wasm_bindgen(readonly)]
    pub thrown: f64,
}

/// Notes that the executor has yielded to let others run, and has to be polled again.
#[derive(Default)]
struct Yielded(AtomicBool);

#[wasm_bindgen]
impl BatchWindow {
    /// Nothing is pulled until the first step.
    #[wasm_bindgen(constructor)]
    pub fn new(max_workers: usize, raises: bool, is_eager: bool) -> Self {
        let state = Rc::<RefCell<State>>::default();
        let (for_inputs, for_tasks) = (state.clone(), state.clone());
        let inputs = stream::poll_fn(move |_| {
            let state = &mut *for_inputs.borrow_mut();
            if state.pulled.is_none() && !state.is_pulling {
                state.steps.push_back(BatchStep::Pull);
            }
            state.is_pulling = state.pulled.is_none();
            state.pulled.take().map_or(Poll::Pending, Poll::Ready)
        });
        let compute = async move |&position: &u64| {
            for_tasks.borrow_mut().begin();
            poll_fn(|context| for_tasks.borrow_mut().poll_task(position, context)).await
        };
        let options = BatchOptions {
            max_workers: NonZero::new(max_workers).unwrap_or(NonZero::<usize>::MIN),
            errors: if raises { Errors::Raise } else { Errors::Return },
            is_interrupt: |thrown: &Thrown| thrown.is_abort,
        };
        let kind = match is_eager {
            true => Kind::Eager(batch(inputs, compute, options).map(|done| done.map(drop)).boxed_local()),
            false => Kind::Lazy(BatchStream::new(inputs, compute, options)),
        };
        let yielded = Arc::<Yielded>::default();
        Self { state, kind, waker: yielded.clone().into(), yielded, thrown: 0.0 }
    }

    /// The next thing to do.
    pub fn step(&mut self) -> BatchStep {
        if self.state.borrow().steps.is_empty() {
            let step = self.poll();
            self.state.borrow_mut().steps.extend(step);
        }
        self.state.borrow_mut().steps.pop_front().unwrap_or(BatchStep::Wait)
    }

    /// Answers `Pull` with the input at `position`, with the end of the inputs, or with an error.
    pub fn supply(&mut self, position: f64, is_done: bool, has_thrown: bool) {
        let position = position as u64;
        let input = if has_thrown { Err(Thrown { position, is_abort: false }) } else { Ok(position) };
        self.state.borrow_mut().pulled = Some((!is_done).then_some(input));
    }

    /// Records how a task ended.
    pub fn settle(&mut self, position: f64, has_thrown: bool, is_abort: bool) {
        let position = position as u64;
        let outcome = if has_thrown { Err(Thrown { position, is_abort }) } else { Ok(()) };
        let state = &mut *self.state.borrow_mut();
        let task = state.tasks.get_mut(position.wrapping_sub(state.first) as usize);
        if let Some(TaskState::Running(Some(waker))) =
            task.map(|task| std::mem::replace(task, TaskState::Settled(outcome)))
        {
            waker.wake();
        }
    }

    /// Makes a stream pull no more inputs, and end once the tasks in flight have.
    pub fn stop(&mut self) {
        if let Kind::Lazy(stream) = &self.kind {
            stream.stop();
        }
    }
}

impl State {
    /// Tasks begin in the order of their positions.
    fn begin(&mut self) {
        self.tasks.push_back(TaskState::Running(None));
        self.steps.push_back(BatchStep::Begin);
    }

    fn poll_task(&mut self, position: u64, context: &Context) -> Poll<Result<(), Thrown>> {
        let task = &mut self.tasks[(position - self.first) as usize];
        let TaskState::Settled(outcome) = *task else {
            *task = TaskState::Running(Some(context.waker().clone()));
            return Poll::Pending;
        };
        *task = TaskState::Ended;
        while self.tasks.pop_front_if(|task| matches!(task, TaskState::Ended)).is_some() {
            self.first += 1;
        }
        Poll::Ready(outcome)
    }
}

impl BatchWindow {
    fn poll(&mut self) -> Option<BatchStep> {
        let context = &mut Context::from_waker(&self.waker);
        let next = loop {
            self.yielded.0.store(false, Ordering::Relaxed);
            let next = match &mut self.kind {
                Kind::Eager(batch) => batch.poll_unpin(context).map(|done| done.map(|()| BatchStep::End)),
                Kind::Lazy(stream) => stream
                    .poll_next_unpin(context)
                    .map(|next| next.map_or(Ok(BatchStep::End), |next| next.map(|_| BatchStep::Deliver))),
            };
            match next {
                Poll::Ready(next) => break next,
                Poll::Pending if self.yielded.0.load(Ordering::Relaxed) => {}
                Poll::Pending => return None,
            }
        };
        Some(next.unwrap_or_else(|thrown| {
            self.thrown = thrown.position as f64;
            BatchStep::Throw
        }))
    }
}

impl Wake for Yielded {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}
