//! Readers written in JavaScript: `ReaderCall` in `pkg/src/reader-call.ts`.
//!
//! Their reads come back here to be served, so that they get ranges, retries and checks like any other.

use std::sync::Arc;

use futures::{
    FutureExt, StreamExt,
    future::LocalBoxFuture,
    stream::{self, LocalBoxStream},
};
use js_sys::{Promise, Uint8Array};
use serde::Deserialize;
use serde_json::json;
use swathe_core::{Arguments, Chunk, CustomReader, File, Outline, Result};
use wasm_bindgen::prelude::*;

use crate::{
    columns::{PackedColumn, unpack_chunk},
    convert::{from_js, json_to_js, settled},
    session::Session,
};

#[wasm_bindgen]
extern "C" {
    type ReaderCall;
    /// Resolves to a `Step`.
    #[wasm_bindgen(method)]
    fn next(this: &ReaderCall) -> Promise;
    #[wasm_bindgen(method)]
    fn answer(this: &ReaderCall, bytes: Uint8Array);
    #[wasm_bindgen(method)]
    fn end(this: &ReaderCall);
}

#[derive(Deserialize)]
struct Description {
    name: String,
    extensions: Vec<String>,
    arguments: Vec<String>,
    origin: String,
    revision: String,
}

struct JsReader {
    session: Session,
    index: usize,
    description: Description,
}

/// What a reader has to say next.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Step {
    Read { start: u64, end: u64 },
    Chunk(Vec<PackedColumn>),
    Outline(Outline),
    Done,
}

/// A call in progress. Dropping it stops the reader.
struct Call<'a> {
    reader: ReaderCall,
    file: &'a dyn File,
}

pub fn registered(session: &Session) -> Vec<Arc<dyn CustomReader>> {
    let descriptions: Vec<Description> = from_js(session.readers()).unwrap_or_default();
    let reader = |(index, description)| Box::new(JsReader { session: session.clone(), index, description });
    descriptions
        .into_iter()
        .enumerate()
        .map(|each| Arc::from(reader(each) as Box<dyn CustomReader>))
        .collect()
}

impl JsReader {
    fn call<'a>(&self, method: &str, file: &'a dyn File, args: &Arguments) -> Call<'a> {
        let (name, path, size) = (file.name(), file.location(), file.size());
        let request = json!({ "method": method, "name": name, "path": path, "size": size, "args": args });
        Call { reader: self.session.call_reader(self.index, json_to_js(&request)).unchecked_into(), file }
    }
}

impl Call<'_> {
    /// Serves reads until the reader has something else to say.
    async fn next(&self) -> Result<Step> {
        loop {
            match from_js(settled(self.reader.next()).await?)? {
                Step::Read { start, end } => self.reader.answer(self.file.read(start..end).await?[..].into()),
                step => return Ok(step),
            }
        }
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        self.reader.end();
    }
}

impl CustomReader for JsReader {
    fn name(&self) -> String {
        self.description.name.clone()
    }

    fn extensions(&self) -> Vec<String> {
        self.description.extensions.clone()
    }

    fn arguments(&self) -> Vec<String> {
        self.description.arguments.clone()
    }

    fn origin(&self) -> String {
        self.description.origin.clone()
    }

    fn revision(&self) -> String {
        self.description.revision.clone()
    }

    fn read_chunks<'a>(
        &'a self,
        file: &'a dyn File,
        args: &'a Arguments,
    ) -> LocalBoxStream<'a, Result<Chunk>> {
        let next = async |call: Call<'a>| {
            let Step::Chunk(columns) = call.next().await? else { return Ok(None) };
            Ok(Some((unpack_chunk(columns), call)))
        };
        stream::try_unfold(self.call("chunks", file, args), next).boxed_local()
    }

    fn outline<'a>(&'a self, file: &'a dyn File, args: &'a Arguments) -> LocalBoxFuture<'a, Result<Outline>> {
        let outlining = async move {
            match self.call("outline", file, args).next().await? {
                Step::Outline(outline) => Ok(outline),
                _ => Ok(Outline::default()),
            }
        };
        outlining.boxed_local()
    }
}
