//! Hooks written in JavaScript: see `pkg/src/hook-call.ts`.

use std::sync::Arc;

use swathe_core::{Arguments, Chunk, CustomHook, Declaration, HookContext, HookFuture};

use crate::{
    columns::{chunk_to_js, unpack_chunk},
    convert::{from_js, internal, settled, to_js},
    session::Session,
};

struct JsHook {
    session: Session,
    index: usize,
    declared: Declaration,
}

pub fn registered(session: &Session) -> Vec<Arc<dyn CustomHook>> {
    let all: Vec<Declaration> = from_js(session.hooks()).unwrap_or_default();
    let hook = |(index, declared)| Box::new(JsHook { session: session.clone(), index, declared });
    all.into_iter().enumerate().map(|each| Arc::from(hook(each) as Box<dyn CustomHook>)).collect()
}

impl CustomHook for JsHook {
    fn declaration(&self) -> Declaration {
        self.declared.clone()
    }

    fn entries<'a>(&'a self, entries: &'a mut Vec<Arguments>, context: &'a HookContext) -> HookFuture<'a> {
        Box::pin(async move {
            let calling = self.session.call_entries_hook(self.index, to_js(context), to_js(entries));
            let reply = settled(calling).await?.as_string().unwrap_or_default();
            *entries = serde_json::from_str(&reply).map_err(internal)?;
            Ok(())
        })
    }

    fn points<'a>(&'a self, chunk: &'a mut Chunk, context: &'a HookContext) -> HookFuture<'a> {
        Box::pin(async move {
            let input = chunk_to_js(std::mem::take(chunk));
            let calling = self.session.call_stream_hook(self.index, to_js(context), input);
            *chunk = unpack_chunk(from_js(settled(calling).await?)?);
            Ok(())
        })
    }
}
