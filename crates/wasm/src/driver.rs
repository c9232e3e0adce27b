//! A job in progress, which JavaScript polls.
//!
//! A future spawned on the microtask queue would turn a trap into an uncaught exception. Polled from
//! a call, it lets the caller catch the trap and drop the instance.

use std::{
    cell::RefCell,
    collections::HashMap,
    sync::Arc,
    task::{Context, Poll, Wake, Waker},
};

use futures::{FutureExt, future::LocalBoxFuture};
use swathe_cluster::split;
use swathe_core::{ErrorCode, Result, deferred, out_of_line};
use swathe_job::job::Job;
use swathe_products::{index::index, info::info, windows::read_raster};
use swathe_recipes::{
    catalog::{catalog, recipe_schema},
    recipe::{explain, export},
    stages::run,
};
use swathe_zonal::answer_zonal;
use wasm_bindgen::prelude::*;

use crate::{
    host::{JsHost, Session, Watcher},
    memory::keep_headroom,
    thrown, to_json,
};

thread_local! {
    /// A waker has to be `Send` and a JavaScript object is not, so wakers hold a key to this.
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
    job: LocalBoxFuture<'static, Result<String>>,
}

#[wasm_bindgen]
impl Driver {
    /// `action` is that of `Request` in `pkg/src/engine.ts`.
    #[wasm_bindgen(constructor)]
    pub fn new(session: Session, action: String, job: String) -> Self {
        let key = SESSIONS.with_borrow_mut(|sessions| {
            let key = sessions.keys().max().map_or(0, |key| key + 1);
            sessions.insert(key, session.clone());
            key
        });
        let streams = action == "stream";
        let (mut watcher, host) = (Watcher { session: session.clone(), streams }, JsHost(session));
        let job = match (serde_json::from_str::<Job>(&job), action.as_str()) {
            (Err(cause), _) => {
                out_of_line(async move { Err(ErrorCode::InvalidArgument.error(cause.to_string())) })
            }
            (Ok(job), "info" | "scan") => {
                out_of_line(
                    async move { Ok(to_json(&info(&host, &job, action == "scan", &mut watcher).await?)) },
                )
            }
            (Ok(job), "index") => {
                out_of_line(async move { Ok(to_json(&deferred(|| index(&host, &job, &mut watcher)).await?)) })
            }
            (Ok(job), "windows") => out_of_line(async move {
                Ok(to_json(&deferred(|| read_raster(&host, &job, &mut watcher)).await?))
            }),
            (Ok(job), "explain") => {
                out_of_line(async move { Ok(to_json(&deferred(|| explain(&host, &job)).await?)) })
            }
            (Ok(_), "schema") => out_of_line(deferred(async || Ok(to_json(&recipe_schema())))),
            (Ok(job), action) if let Some(path) = action.strip_prefix("export ").map(String::from) => {
                out_of_line(async move { Ok(to_json(&deferred(|| export(&host, &job, &path)).await?)) })
            }
            (Ok(job), action) if let Some(kind) = action.strip_prefix("catalog ") => {
                let kind = serde_json::from_value(kind.into())
                    .map_err(|cause| ErrorCode::InvalidArgument.error(cause.to_string()));
                out_of_line(async move { Ok(to_json(&catalog(&host, kind?, &job.options).await?)) })
            }
            (Ok(job), action) if let Some(step) = action.strip_prefix("split ").map(String::from) => {
                out_of_line(deferred(async move || {
                    let step = serde_json::from_str(&step)
                        .map_err(|cause| ErrorCode::InvalidArgument.error(cause.to_string()))?;
                    Ok(to_json(&split(&host, &step, &job, &mut watcher).await?))
                }))
            }
            (Ok(job), _) if action.starts_with("zonal") => out_of_line(async move {
                let question = action.trim_start_matches("zonal ");
                Ok(deferred(|| answer_zonal(&host, question, &job, &mut watcher)).await?.to_string())
            }),
            (Ok(job), _) => out_of_line(async move { Ok(to_json(&run(&host, &job, &mut watcher).await?)) }),
        };
        Self { key, waker: Arc::new(SessionWaker(key)).into(), job }
    }

    /// Does what can be done now. Returns the result once there is one, and throws an error and its advice as JSON text.
    pub fn poll(&mut self) -> Result<Option<String>, String> {
        keep_headroom();
        match self.job.poll_unpin(&mut Context::from_waker(&self.waker)) {
            Poll::Ready(result) => {
                result.map(Some).map_err(swathe_job::secrets::redacted_error).map_err(thrown)
            }
            Poll::Pending => Ok(None),
        }
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        SESSIONS.with_borrow_mut(|sessions| sessions.remove(&self.key));
    }
}
