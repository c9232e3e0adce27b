//! The host that JavaScript lends: `Session` in `pkg/src/session.ts`.

use std::{ops::Range, sync::Arc, time::Duration};

use js_sys::{Array, Promise, Reflect, Uint8Array};
use swathe_core::{
    CustomHook, CustomReader, Entry, Error, ErrorCode, Host, Output, PathStyle, Request, Response, Result,
    Unit,
};
use swathe_job::observer::{ChunkOrigin, Observer, Progress, WindowOrigin};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::{
    hook,
    http::{self, Exchange},
    internal,
    reader::{self, ReaderCall},
    to_json,
};

#[wasm_bindgen]
extern "C" {
    /// One run's view of its runtime.
    #[derive(Clone)]
    pub type Session;
    #[wasm_bindgen(method)]
    pub fn wake(this: &Session);
    #[wasm_bindgen(method, getter)]
    fn workers(this: &Session) -> usize;
    #[wasm_bindgen(method, js_name = limitWorkers)]
    fn limit_workers(this: &Session, most: usize);
    #[wasm_bindgen(method, getter, js_name = isWindows)]
    fn is_windows(this: &Session) -> bool;
    #[wasm_bindgen(method)]
    fn inspect(this: &Session, path: &str) -> Promise;
    #[wasm_bindgen(method)]
    fn list(this: &Session, location: &str) -> Promise;
    #[wasm_bindgen(method)]
    fn read(this: &Session, location: &str, start: f64, end: f64) -> Promise;
    #[wasm_bindgen(method)]
    fn create(this: &Session, name: &str, overwrite: bool) -> Promise;
    #[wasm_bindgen(method, js_name = writeWhole)]
    fn write_whole(this: &Session, path: &str, bytes: Uint8Array) -> Promise;
    #[wasm_bindgen(method)]
    fn request(this: &Session, request: &str) -> Exchange;
    #[wasm_bindgen(method)]
    fn sleep(this: &Session, milliseconds: f64) -> Promise;
    #[wasm_bindgen(method)]
    fn variable(this: &Session, name: &str) -> Option<String>;
    #[wasm_bindgen(method)]
    pub fn readers(this: &Session) -> String;
    #[wasm_bindgen(method, js_name = callReader)]
    pub fn call_reader(this: &Session, index: usize, request: &str) -> ReaderCall;
    #[wasm_bindgen(method)]
    pub fn hooks(this: &Session) -> String;
    #[wasm_bindgen(method, js_name = callHook)]
    pub fn call_hook(this: &Session, index: usize, context: &str, input: JsValue) -> Promise;
    #[wasm_bindgen(method)]
    fn documents(this: &Session, noun: &str) -> Vec<String>;
    #[wasm_bindgen(method)]
    fn confirm(this: &Session, what: &str) -> bool;
    #[wasm_bindgen(method, js_name = createFolder)]
    fn create_folder(this: &Session, path: &str) -> Promise;
    #[wasm_bindgen(method)]
    fn print(this: &Session, line: &str);
    #[wasm_bindgen(method, js_name = openInPlace)]
    fn open_in_place(this: &Session, path: &str) -> Promise;
    #[wasm_bindgen(method)]
    fn rename(this: &Session, from: &str, to: &str, overwrite: bool) -> Promise;
    #[wasm_bindgen(method)]
    fn remove(this: &Session, path: &str) -> Promise;
    #[wasm_bindgen(method, getter, js_name = runsPrograms)]
    fn runs_programs(this: &Session) -> bool;
    #[wasm_bindgen(method)]
    fn execute(this: &Session, program: &str, arguments_json: &str) -> Program;
    #[wasm_bindgen(method)]
    fn scratch(this: &Session) -> Promise;
    #[wasm_bindgen(method)]
    fn run(this: &Session, kind: &str, unit: Uint8Array, input: &[u8]) -> Promise;
    #[wasm_bindgen(method)]
    fn release(this: &Session, bytes: Uint8Array);
    #[wasm_bindgen(method)]
    fn progress(this: &Session, progress: &str);
    #[wasm_bindgen(method)]
    fn deliver(this: &Session, chunk: JsValue, origin: &str) -> Promise;

    /// A file being written. The session discards those that are never committed.
    pub type OutputFile;
    #[wasm_bindgen(method, js_name = write)]
    fn write_at(this: &OutputFile, offset: f64, bytes: Uint8Array) -> Promise;
    #[wasm_bindgen(method, js_name = read)]
    fn read_back(this: &OutputFile, start: f64, end: f64) -> Promise;
    #[wasm_bindgen(method, js_name = commit)]
    fn put_in_place(this: &OutputFile) -> Promise;
    #[wasm_bindgen(method, js_name = seal)]
    fn end_writing(this: &OutputFile) -> Promise;
    #[wasm_bindgen(method)]
    fn abandon(this: &OutputFile);

    /// A program that has been started.
    type Program;
    #[wasm_bindgen(method, getter)]
    fn ended(this: &Program) -> Promise;
    #[wasm_bindgen(method)]
    fn kill(this: &Program);
}

struct Running(Program);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill();
    }
}

/// Awaits a promise. A rejection keeps its code if that is one of ours, and is otherwise failed IO.
pub async fn settled(promise: Promise) -> Result<JsValue> {
    JsFuture::from(promise).await.map_err(|reason| -> Error {
        let text = |name: &str| Reflect::get(&reason, &name.into()).ok()?.as_string();
        let code = serde_json::from_value(text("code").into()).unwrap_or(ErrorCode::Io);
        code.error(text("message").unwrap_or_else(|| format!("{reason:?}")))
    })
}

pub struct JsHost(pub Session);

impl Host for JsHost {
    type Chunk = JsValue;
    type Output = JsOutput;

    fn path_style(&self) -> PathStyle {
        if self.0.is_windows() { PathStyle::Windows } else { PathStyle::Posix }
    }

    async fn inspect(&self, path: &str) -> Result<Option<Entry>> {
        let entry = settled(self.0.inspect(path)).await.map_err(|error| error.in_file(path))?;
        entry.as_string().map(|entry| serde_json::from_str(&entry).map_err(internal)).transpose()
    }

    async fn list(&self, directory: &Entry) -> Result<Vec<String>> {
        let names = settled(self.0.list(&directory.location))
            .await
            .map_err(|error| error.in_file(&directory.name))?;
        Ok(names.unchecked_into::<Array>().iter().filter_map(|name| name.as_string()).collect())
    }

    async fn read(&self, file: &Entry, range: Range<u64>) -> Result<Vec<u8>> {
        let bytes = settled(self.0.read(&file.location, range.start as f64, range.end as f64)).await;
        let bytes: Uint8Array = bytes.map_err(|error| error.in_file(&file.name))?.unchecked_into();
        let copy = bytes.to_vec();
        self.0.release(bytes);
        Ok(copy)
    }

    async fn create(&self, name: &str, overwrite: bool) -> Result<JsOutput> {
        Ok(JsOutput(settled(self.0.create(name, overwrite)).await?.unchecked_into()))
    }

    async fn scratch(&self) -> Result<JsOutput> {
        Ok(JsOutput(settled(self.0.scratch()).await?.unchecked_into()))
    }

    async fn write_whole(&self, path: &str, bytes: &[u8]) -> Result<()> {
        settled(self.0.write_whole(path, bytes.into())).await.map(drop)
    }

    async fn create_folder(&self, path: &str) -> Result<()> {
        settled(self.0.create_folder(path)).await.map(drop).map_err(|error| error.in_file(path))
    }

    async fn open_in_place(&self, path: &str) -> Result<JsOutput> {
        Ok(JsOutput(settled(self.0.open_in_place(path)).await?.unchecked_into()))
    }

    async fn rename(&self, from: &str, to: &str, overwrite: bool) -> Result<()> {
        settled(self.0.rename(from, to, overwrite)).await.map(drop)
    }

    async fn remove(&self, path: &str) -> Result<()> {
        settled(self.0.remove(path)).await.map(drop).map_err(|error| error.in_file(path))
    }

    fn runs_programs(&self) -> bool {
        self.0.runs_programs()
    }

    async fn execute(&self, program: &str, arguments: &[String]) -> Result<()> {
        let running = Running(self.0.execute(program, &to_json(&arguments)));
        settled(running.0.ended()).await.map(drop)
    }

    fn random(&self) -> u32 {
        (js_sys::Math::random() * f64::from(u32::MAX)) as u32
    }

    fn now(&self) -> Duration {
        Duration::from_millis(js_sys::Date::now() as u64)
    }

    async fn request(&self, request: Request) -> Result<Response> {
        http::response(self.0.request(&to_json(&request))).await
    }

    async fn sleep(&self, time: Duration) {
        drop(settled(self.0.sleep(time.as_secs_f64() * 1e3)).await);
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.0.variable(name).filter(|value| !value.is_empty())
    }

    fn readers(&self) -> Vec<Arc<dyn CustomReader>> {
        reader::registered(&self.0)
    }

    fn hooks(&self) -> Vec<Arc<dyn CustomHook>> {
        hook::registered(&self.0)
    }

    fn documents(&self, noun: &str) -> Vec<String> {
        self.0.documents(noun)
    }

    fn workers(&self) -> usize {
        self.0.workers()
    }

    fn limit_workers(&self, most: usize) {
        self.0.limit_workers(most);
    }

    async fn run<U: Unit>(&self, unit: U, input: Vec<u8>) -> Result<(U::Report, Option<JsValue>)> {
        let unit = postcard::to_stdvec(&unit).map_err(internal)?;
        let running = self.0.run(U::KIND, unit[..].into(), &input);
        drop(input);
        let reply: Array = settled(running).await?.unchecked_into();
        let report = reply.get(0).unchecked_into::<Uint8Array>().to_vec();
        let report = postcard::from_bytes::<Result<U::Report>>(&report).map_err(internal)??;
        Ok((report, Some(reply.get(1)).filter(JsValue::is_object)))
    }
}

pub struct JsOutput(OutputFile);

impl Output for JsOutput {
    async fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        settled(self.0.write_at(offset as f64, bytes.into())).await.map(drop)
    }

    async fn read(&mut self, range: Range<u64>) -> Result<Vec<u8>> {
        let bytes = settled(self.0.read_back(range.start as f64, range.end as f64)).await?;
        Ok(bytes.unchecked_into::<Uint8Array>().to_vec())
    }

    async fn seal(&mut self) -> Result<()> {
        settled(self.0.end_writing()).await.map(drop)
    }

    async fn commit(self) -> Result<()> {
        settled(self.0.put_in_place()).await.map(drop)
    }
}

impl Drop for JsOutput {
    fn drop(&mut self) {
        self.0.abandon();
    }
}

pub struct Watcher {
    pub session: Session,
    pub streams: bool,
}

impl Observer<JsValue> for Watcher {
    fn wants_chunks(&self) -> bool {
        self.streams
    }

    fn progress(&mut self, progress: Progress) -> Result<()> {
        self.session.progress(&to_json(&progress));
        Ok(())
    }

    fn print(&mut self, line: &str) -> Result<()> {
        self.session.print(line);
        Ok(())
    }

    fn confirm(&mut self, what: &str) -> bool {
        self.session.confirm(what)
    }

    async fn chunk(&mut self, chunk: JsValue, origin: ChunkOrigin) -> Result<()> {
        settled(self.session.deliver(chunk, &to_json(&origin))).await.map(drop)
    }

    async fn window(&mut self, cells: JsValue, origin: WindowOrigin) -> Result<()> {
        settled(self.session.deliver(cells, &to_json(&origin))).await.map(drop)
    }
}
