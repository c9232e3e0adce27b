//! An HTTP exchange that JavaScript makes: `Exchange` in `pkg/src/http.ts`.

use futures::{StreamExt, stream};
use js_sys::{Promise, Uint8Array};
use swathe_core::{Response, Result};
use wasm_bindgen::prelude::*;

use crate::{host::settled, internal};

#[wasm_bindgen]
extern "C" {
    pub type Exchange;
    #[wasm_bindgen(method)]
    fn head(this: &Exchange) -> Promise;
    #[wasm_bindgen(method)]
    fn next(this: &Exchange) -> Promise;
    #[wasm_bindgen(method)]
    fn end(this: &Exchange);
}

struct Open(Exchange);

impl Drop for Open {
    fn drop(&mut self) {
        self.0.end();
    }
}

pub async fn response(exchange: Exchange) -> Result<Response> {
    let open = Open(exchange);
    let head = settled(open.0.head()).await?.as_string().unwrap_or_default();
    let (status, headers) = serde_json::from_str(&head).map_err(internal)?;
    let body = stream::try_unfold(open, async |open| {
        let block = settled(open.0.next()).await?;
        Ok(block.is_object().then(|| (block.unchecked_into::<Uint8Array>().to_vec(), open)))
    });
    Ok(Response { status, headers, body: body.boxed_local() })
}
