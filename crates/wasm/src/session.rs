//! Bindings to `Session` in `pkg/src/session.ts`, through which a run reaches its JavaScript runtime.

use js_sys::{Promise, Set, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::{AbortSignal, RequestInit};

#[wasm_bindgen]
extern "C" {
    /// One run's view of its runtime.
    #[derive(Clone)]
    pub type Session;
    #[wasm_bindgen(method)]
    pub fn wake(this: &Session);
    #[wasm_bindgen(method, getter)]
    pub fn controllers(this: &Session) -> Set;
    #[wasm_bindgen(method)]
    pub fn variable(this: &Session, name: &str) -> Option<String>;

    // Files.
    #[wasm_bindgen(method, getter, js_name = isWindows)]
    pub fn is_windows(this: &Session) -> bool;
    #[wasm_bindgen(method)]
    pub fn inspect(this: &Session, path: &str) -> Promise;
    #[wasm_bindgen(method)]
    pub fn list(this: &Session, location: &str) -> Promise;
    #[wasm_bindgen(method)]
    pub fn read(this: &Session, location: &str, start: f64, end: f64) -> Promise;
    #[wasm_bindgen(method)]
    pub fn release(this: &Session, bytes: &Uint8Array);
    #[wasm_bindgen(method, js_name = createNew)]
    pub fn create_new(this: &Session, path: &str, permissions_from: Option<&str>) -> Promise;
    #[wasm_bindgen(method, js_name = openInPlace)]
    pub fn open_in_place(this: &Session, path: &str) -> Promise;
    #[wasm_bindgen(method)]
    pub fn scratch(this: &Session) -> Promise;
    #[wasm_bindgen(method, js_name = createFolder)]
    pub fn create_folder(this: &Session, path: &str) -> Promise;
    #[wasm_bindgen(method, js_name = isReadOnly)]
    pub fn is_read_only(this: &Session, folder: &str) -> bool;
    #[wasm_bindgen(method)]
    pub fn rename(this: &Session, from: &str, to: &str, overwrite: bool) -> Promise;
    #[wasm_bindgen(method)]
    pub fn remove(this: &Session, path: &str) -> Promise;

    // The network, and other programs.
    #[wasm_bindgen(method, getter, js_name = pageOrigin)]
    pub fn page_origin(this: &Session) -> Option<String>;
    #[wasm_bindgen(method)]
    pub fn fetch(this: &Session, url: &str, init: &RequestInit, proxy: Option<&str>) -> Promise;
    #[wasm_bindgen(method, getter, js_name = runsPrograms)]
    pub fn runs_programs(this: &Session) -> bool;
    #[wasm_bindgen(method)]
    pub fn execute(this: &Session, program: &str, words: JsValue, signal: &AbortSignal) -> Promise;

    // Workers.
    #[wasm_bindgen(method, getter)]
    pub fn workers(this: &Session) -> usize;
    #[wasm_bindgen(method, js_name = limitWorkers)]
    pub fn limit_workers(this: &Session, most: usize);
    #[wasm_bindgen(method)]
    pub fn run(this: &Session, kind: &str, unit: Uint8Array, input: &[u8]) -> Promise;

    // The user's readers, hooks and plugins.
    #[wasm_bindgen(method)]
    pub fn readers(this: &Session) -> JsValue;
    #[wasm_bindgen(method, js_name = callReader)]
    pub fn call_reader(this: &Session, index: usize, request: JsValue) -> JsValue;
    #[wasm_bindgen(method)]
    pub fn hooks(this: &Session) -> JsValue;
    #[wasm_bindgen(method, js_name = callEntriesHook)]
    pub fn call_entries_hook(this: &Session, index: usize, call: JsValue, entries: JsValue) -> Promise;
    #[wasm_bindgen(method, js_name = callStreamHook)]
    pub fn call_stream_hook(this: &Session, index: usize, call: JsValue, chunk: JsValue) -> Promise;
    #[wasm_bindgen(method)]
    pub fn documents(this: &Session, noun: &str) -> Vec<String>;

    // What the user sees.
    #[wasm_bindgen(method)]
    pub fn progress(this: &Session, progress: JsValue);
    #[wasm_bindgen(method)]
    pub fn print(this: &Session, line: &str);
    #[wasm_bindgen(method)]
    pub fn confirm(this: &Session, what: &str) -> bool;
    #[wasm_bindgen(method)]
    pub fn deliver(this: &Session, chunk: JsValue, origin: JsValue) -> Promise;
}
