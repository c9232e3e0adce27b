//! Hooks written in JavaScript: `callHook` in `pkg/src/hook-call.ts`.

use std::sync::Arc;

use js_sys::Array;
use swathe_core::{Arguments, Chunk, CustomHook, Declaration, HookContext, HookFuture};
use wasm_bindgen::prelude::*;

use crate::{
    host::{Session, settled},
    internal,
    reader::import,
    to_json,
    worker::export,
};

struct JsHook {
    session: Session,
    index: usize,
    declared: Declaration,
}

pub fn registered(session: &Session) -> Vec<Arc<dyn CustomHook>> {
    let all: Vec<Declaration> = serde_json::from_str(&session.hooks()).unwrap_or_default();
    let hook = |(index, declared)| Box::new(JsHook { session: session.clone(), index, declared });
    all.into_iter().enumerate().map(|each| Arc::from(hook(each) as Box<dyn CustomHook>)).collect()
}

impl CustomHook for JsHook {
    fn declaration(&self) -> Declaration {
        self.declared.clone()
    }

    fn entries<'a>(&'a self, entries: &'a mut Vec<Arguments>, context: &'a HookContext) -> HookFuture<'a> {
        Box::pin(async move {
            let calling = self.session.call_hook(self.index, &to_json(context), to_json(entries).into());
            let reply = settled(calling).await?.as_string().unwrap_or_default();
            *entries = serde_json::from_str(&reply).map_err(internal)?;
            Ok(())
        })
    }

    fn points<'a>(&'a self, chunk: &'a mut Chunk, context: &'a HookContext) -> HookFuture<'a> {
        Box::pin(async move {
            let calling =
                self.session.call_hook(self.index, &to_json(context), export(std::mem::take(chunk)));
            let reply: Array = settled(calling).await?.unchecked_into();
            let described = serde_json::from_str(&reply.shift().as_string().unwrap_or_default());
            *chunk = import(described.map_err(internal)?, reply);
            Ok(())
        })
    }
}
