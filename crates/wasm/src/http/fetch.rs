//! One call of `fetch`, whether that is the browser's, the user's, or Node's `http` in its guise.

use futures::{StreamExt, stream};
use js_sys::{Reflect, Uint8Array};
use swathe_core::{Error, ErrorCode, Request, Response, Result};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{ReadableStreamDefaultReader, ReadableStreamReadResult, RequestInit};

use crate::{
    abort::AbortOnDrop,
    convert::{error_from, field, message_of, object_from, text_field},
    session::Session,
};

/// Parts of the codes that Node gives to failures of TLS, which a retry would not cure.
const TLS_CODES: [&str; 4] = ["CERT", "SSL", "TLS", "SIGNATURE"];

/// A reply whose body is still to be read. Dropping it ends the exchange.
pub struct Reply {
    pub response: web_sys::Response,
    /// Lower-case names, and values.
    pub headers: Vec<(String, String)>,
    abort: AbortOnDrop,
}

/// The method, headers and body of `request`.
pub fn init_for(request: &Request) -> RequestInit {
    let init = RequestInit::new();
    init.set_method(if request.body.is_some() { "POST" } else { "GET" });
    // Making a `Headers` would make Node load all of its `fetch`.
    init.set_headers(&object_from(&request.headers));
    init.set_body(&request.body.as_deref().map_or(JsValue::NULL, JsValue::from));
    init
}

/// Fails with whatever JavaScript threw.
pub async fn fetch(
    session: &Session,
    url: &str,
    init: &RequestInit,
    proxy: Option<&str>,
) -> Result<Reply, JsValue> {
    let abort = AbortOnDrop::new(session);
    init.set_signal(Some(&abort.signal()));
    let response = JsFuture::from(session.fetch(url, init, proxy)).await?;
    let headers = field(&response, "headers").ok_or("`fetch` did not return a Response")?;
    Ok(Reply {
        headers: serde_wasm_bindgen::from_value(headers)?,
        response: response.unchecked_into(),
        abort,
    })
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(other, _)| other == name).map(|(_, value)| value.as_str())
    }

    pub fn into_response(self) -> Result<Response> {
        let Self { response, headers, abort } = self;
        let unreadable = |thrown| failure("cannot read the reply", &thrown);
        let reader = response.body().map(|body| reader_of(&body)).transpose().map_err(unreadable)?;
        let body = stream::try_unfold((reader, abort), move |(reader, abort)| async move {
            let Some(block) = next_block(reader.as_ref()).await.map_err(unreadable)? else {
                // Aborting a complete reply would close a connection that can be used again.
                abort.disarm();
                return Ok(None);
            };
            Ok(Some((block, (reader, abort))))
        });
        Ok(Response { status: response.status(), headers, body: body.boxed_local() })
    }
}

/// A user's `fetch` may give a body that is no web stream, and `get_reader` would then throw through wasm.
fn reader_of(body: &JsValue) -> Result<ReadableStreamDefaultReader, JsValue> {
    let get_reader = field(body, "getReader").ok_or("its body is not a ReadableStream")?;
    Ok(Reflect::apply(get_reader.unchecked_ref::<js_sys::Function>(), body, &js_sys::Array::new())?
        .unchecked_into())
}

async fn next_block(reader: Option<&ReadableStreamDefaultReader>) -> Result<Option<Vec<u8>>, JsValue> {
    let Some(reader) = reader else { return Ok(None) };
    let result: ReadableStreamReadResult = JsFuture::from(reader.read()).await?.unchecked_into();
    let block = result.get_value();
    Ok(block.is_object().then(|| block.unchecked_into::<Uint8Array>().to_vec()))
}

/// The error for a request that got no reply.
pub fn unreachable(request: &Request, thrown: &JsValue) -> Error {
    match request.proxy {
        Some(_) => failure("cannot reach the server through the proxy", thrown),
        None => failure("cannot reach the server", thrown),
    }
}

fn failure(context: &str, thrown: &JsValue) -> Error {
    if text_field(thrown, "name").as_deref() == Some("SwatheError") {
        return error_from(thrown);
    }
    let cause = field(thrown, "cause").unwrap_or_else(|| thrown.clone());
    let (code, message) = (text_field(&cause, "code").unwrap_or_default(), message_of(&cause));
    let kind =
        if TLS_CODES.iter().any(|part| code.contains(part)) { ErrorCode::Denied } else { ErrorCode::Io };
    let reason = Some(before_any_url(&message)).filter(|reason| !reason.is_empty()).unwrap_or(&code);
    kind.error(format!("{context}: {reason}"))
}

/// A message may repeat the request's URL, with its credentials.
fn before_any_url(message: &str) -> &str {
    let Some((through_scheme, _)) = message.split_once("://") else { return message };
    through_scheme.trim_end_matches(|letter: char| !letter.is_whitespace()).trim_end()
}
