//! A job in progress, which JavaScript polls.
//!
//! A future spawned on the microtask queue would turn a trap into an uncaught exception. A future that
//! is polled from a call lets the caller catch the trap and drop the instance.

use std::{
    cell::RefCell,
    collections::HashMap,
    sync::Arc,
    task::{Context, Poll, Wake, Waker},
};

use futures::{FutureExt, future::LocalBoxFuture};
use serde_json::Value;
use swathe_core::{ErrorCode, Result, seams};
use swathe_job::secrets::redacted_error;
use wasm_bindgen::prelude::*;

use crate::{
    action::Action,
    convert::{from_js, internal, json_to_js, thrown},
    memory::keep_headroom,
    session::Session,
};

thread_local! {
    /// A waker has to be `Send` and a JavaScript object is not, so a waker holds its session's key in this map.
    static SESSIONS: RefCell<HashMap<u32, Session>> = RefCell::default();
}

struct SessionWaker(u32);

impl Wake for SessionWaker {
    fn wake(self: Arc<Self>) {
        SESSIONS.with_borrow(|sessions| sessions.get(&self.0).map(Session::wake));
    }
}

/// A job in progress. Freeing it cancels the job.
#[wasm_bindgen]
pub struct Driver {
    key: u32,
    waker: Waker,
    work: LocalBoxFuture<'static, Result<Value>>,
    result: Value,
}

#[wasm_bindgen]
impl Driver {
    /// Prepares to do an `Action` with a job, which is given as JSON text. Nothing happens until the first poll.
    #[wasm_bindgen(constructor)]
    pub fn new(session: Session, action: JsValue, job: &str) -> Result<Self, JsValue> {
        let invalid = |cause: serde_json::Error| {
            thrown(redacted_error(ErrorCode::InvalidArgument.error(cause.to_string())))
        };
        let action: Action = serde_json::from_value(from_js(action).map_err(thrown)?).map_err(invalid)?;
        let job = serde_json::from_str(job).map_err(invalid)?;
        let key = SESSIONS.with_borrow_mut(|sessions| {
            let key = sessions.keys().max().map_or(0, |key| key + 1);
            sessions.insert(key, session.clone());
            key
        });
        let waker = Arc::new(SessionWaker(key)).into();
        Ok(Self { key, waker, work: action.start(job, session), result: Value::Null })
    }

    /// Does what can be done now, and returns whether the job is finished. Throws a `CoreFailure` if it fails.
    pub fn poll(&mut self) -> Result<bool, JsValue> {
        keep_headroom();
        let (poll, was_cut_short) =
            seams::watch(|| self.work.poll_unpin(&mut Context::from_waker(&self.waker)));
        // The error at the seam may have been taken for another kind, such as that of a file to skip.
        if was_cut_short {
            return Err(thrown(internal("the driver used a part of Swathe without waiting for it")));
        }
        let Poll::Ready(result) = poll else { return Ok(false) };
        self.result = result.map_err(|error| thrown(redacted_error(error)))?;
        Ok(true)
    }

    /// The result of a finished job.
    #[wasm_bindgen(unchecked_return_type = "unknown")]
    pub fn result(&self) -> JsValue {
        json_to_js(&self.result)
    }

    /// The result as JSON text, for the command line's module. A JavaScript value would lose the difference between
    /// `1` and `1.0`, and the command would then print something other than the native one does.
    #[wasm_bindgen(js_name = resultJson)]
    pub fn result_json(&self) -> String {
        self.result.to_string()
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        SESSIONS.with_borrow_mut(|sessions| sessions.remove(&self.key));
    }
}
