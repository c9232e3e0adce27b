//! Readers written in JavaScript: `ReaderCall` in `pkg/src/reader-call.ts`.
//!
//! Their reads come back here to be served, so that they get ranges, retries and checks like any other.

use std::sync::Arc;

use futures::{
    FutureExt, StreamExt,
    future::LocalBoxFuture,
    stream::{self, LocalBoxStream},
};
use js_sys::{Array, Promise, Uint8Array};
use serde::Deserialize;
use serde_json::json;
use swathe_core::{Arguments, Chunk, CustomReader, File, NumberType, Outline, Result};
use wasm_bindgen::prelude::*;

use crate::{
    host::{Session, settled},
    internal,
};

#[wasm_bindgen]
extern "C" {
    pub type ReaderCall;
    /// Gives `[step, ...columns]`: JSON text, then the bytes of a chunk's columns.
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

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Step {
    Read(u64, u64),
    Chunk(Vec<(String, NumberType)>),
    Outline(Outline),
    Done,
}

struct Call<'a>(ReaderCall, &'a dyn File);

pub fn registered(session: &Session) -> Vec<Arc<dyn CustomReader>> {
    let descriptions: Vec<Description> = serde_json::from_str(&session.readers()).unwrap_or_default();
    let reader = |(index, description)| Box::new(JsReader { session: session.clone(), index, description });
    descriptions
        .into_iter()
        .enumerate()
        .map(|each| Arc::from(reader(each) as Box<dyn CustomReader>))
        .collect()
}

/// From the names and types of columns, and their bytes.
pub fn import(described: Vec<(String, NumberType)>, arrays: Array) -> Chunk {
    let mut chunk = Chunk::default();
    for ((name, number), array) in described.into_iter().zip(arrays) {
        let bytes = array.unchecked_into::<Uint8Array>().to_vec();
        chunk.length = chunk.length.max(bytes.len() / number.size());
        chunk.columns.push((name, number.gather(&bytes, number.size(), 0)));
    }
    chunk
}

impl JsReader {
    fn call<'a>(&self, method: &str, file: &'a dyn File, args: &Arguments) -> Call<'a> {
        let request = json!({ "method": method, "name": file.name(), "path": file.location(), "size": file.size(), "args": args });
        Call(self.session.call_reader(self.index, &request.to_string()), file)
    }
}

impl Call<'_> {
    /// Serves reads until the reader has something else to say.
    async fn next(&self) -> Result<(Step, Array)> {
        loop {
            let reply: Array = settled(self.0.next()).await?.unchecked_into();
            match serde_json::from_str(&reply.shift().as_string().unwrap_or_default()).map_err(internal)? {
                Step::Read(start, end) => self.0.answer(self.1.read(start..end).await?[..].into()),
                step => return Ok((step, reply)),
            }
        }
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        self.0.end();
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
            let (Step::Chunk(described), arrays) = call.next().await? else { return Ok(None) };
            Ok(Some((import(described, arrays), call)))
        };
        stream::try_unfold(self.call("chunks", file, args), next).boxed_local()
    }

    fn outline<'a>(&'a self, file: &'a dyn File, args: &'a Arguments) -> LocalBoxFuture<'a, Result<Outline>> {
        let outlining = async move {
            match self.call("outline", file, args).next().await?.0 {
                Step::Outline(outline) => Ok(outline),
                _ => Ok(Outline::default()),
            }
        };
        outlining.boxed_local()
    }
}
