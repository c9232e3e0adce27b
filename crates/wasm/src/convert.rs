//! Converts values, errors and promises between Rust and JavaScript.

use js_sys::{Object, Promise, Reflect};
use serde::{Serialize, Serializer, de::DeserializeOwned};
use serde_json::{Value, json};
use swathe_core::{Error, ErrorCode, Result};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

/// The plain JavaScript value that equals the JSON which the native command prints for `value`.
#[inline(never)]
pub fn to_js(value: &impl Serialize) -> JsValue {
    json_to_js(&json!(value))
}

/// `to_js`, for a value that is JSON already.
#[inline(never)]
pub fn json_to_js(value: &Value) -> JsValue {
    LikeParsed(value).serialize(&serde_wasm_bindgen::Serializer::json_compatible()).unwrap_throw()
}

/// Reads a value that the package's own TypeScript made, so a mismatch is a fault in Swathe.
pub fn from_js<T: DeserializeOwned>(value: JsValue) -> Result<T> {
    serde_wasm_bindgen::from_value(value).map_err(internal)
}

/// Serialises to what `JSON.parse` would give.
struct LikeParsed<'a>(&'a Value);

impl Serialize for LikeParsed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(value) => serializer.serialize_bool(*value),
            // As an integer, a number past 2^53 would be refused. A damaged header can state one.
            Value::Number(number) => serializer.serialize_f64(number.as_f64().unwrap_or(f64::NAN)),
            Value::String(text) => serializer.serialize_str(text),
            Value::Array(items) => serializer.collect_seq(items.iter().map(LikeParsed)),
            // A file may have a column of this name, and assigning to the key would replace the object's prototype.
            Value::Object(fields) if fields.contains_key("__proto__") => {
                let entries: Vec<_> = fields.iter().collect();
                serde_wasm_bindgen::preserve::serialize(&object_from(&entries), serializer)
            }
            Value::Object(fields) => {
                serializer.collect_map(fields.iter().map(|(key, value)| (key, LikeParsed(value))))
            }
        }
    }
}

/// An object from pairs of a key and a value.
pub fn object_from(entries: &[(impl Serialize, impl Serialize)]) -> Object {
    Object::from_entries(&to_js(&entries)).unwrap_throw()
}

/// An error as `CoreFailure` in `pkg/src/error.ts`.
pub fn thrown(error: Error) -> JsValue {
    json_to_js(&json!({ "error": error, "advice": error.advice() }))
}

pub fn internal(cause: impl std::fmt::Display) -> Error {
    ErrorCode::Internal.error(cause.to_string())
}

/// Awaits a promise, and turns a rejection into an error.
pub async fn settled(promise: Promise) -> Result<JsValue> {
    JsFuture::from(promise).await.map_err(|reason| error_from(&reason))
}

/// A JavaScript error keeps its code if that is one of Swathe's. Any other counts as failed IO.
pub fn error_from(reason: &JsValue) -> Error {
    let code = serde_json::from_value(text_field(reason, "code").into()).unwrap_or(ErrorCode::Io);
    code.error(message_of(reason))
}

/// The message of anything that JavaScript can throw.
pub fn message_of(reason: &JsValue) -> String {
    text_field(reason, "message").or_else(|| reason.as_string()).unwrap_or_else(|| format!("{reason:?}"))
}

/// A property that is set, of a value that need not be an object.
pub fn field(value: &JsValue, name: &str) -> Option<JsValue> {
    Reflect::get(value, &name.into()).ok().filter(|found| !found.is_null_or_undefined())
}

/// `field`, if the property is a string.
pub fn text_field(value: &JsValue, name: &str) -> Option<String> {
    field(value, name)?.as_string()
}
