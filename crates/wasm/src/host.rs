//! The core's `Host`, on a JavaScript runtime.

use std::{ops::Range, rc::Rc, sync::Arc, time::Duration};

use js_sys::{Array, ArrayBuffer, Uint8Array};
use swathe_core::{
    CustomHook, CustomReader, Disk, Entry, Host, OutputFile, PathStyle, Request, Response, Result, Unit,
    out_of_line, write_whole,
};
use wasm_bindgen::prelude::*;

use crate::{
    abort::AbortOnDrop,
    blobs::BlobReader,
    convert::{from_js, internal, settled, to_js},
    file::JsFile,
    hook, http, reader,
    session::Session,
};

/// `setTimeout` fires at once if it is asked to wait longer.
const LONGEST_SLEEP: Duration = Duration::from_millis(i32::MAX as u64);

/// The host of one run.
pub struct JsHost {
    session: Session,
    blobs: Rc<BlobReader>,
    http: http::Client,
}

impl JsHost {
    pub fn new(session: Session) -> Self {
        Self { blobs: Rc::default(), http: http::Client::new(session.clone()), session }
    }

    /// A runtime answers a read with the bytes, or with the whole file as a blob for this side to read.
    async fn read_range(&self, location: &str, range: Range<u64>) -> Result<Vec<u8>> {
        let contents = settled(self.session.read(location, range.start as f64, range.end as f64)).await?;
        if !ArrayBuffer::is_view(&contents) {
            return out_of_line(self.blobs.read(contents.unchecked_into(), range)).await;
        }
        let bytes: Uint8Array = contents.unchecked_into();
        let copy = bytes.to_vec();
        self.session.release(&bytes);
        Ok(copy)
    }
}

impl Disk for JsHost {
    type File = JsFile;

    async fn create_new(&self, path: &str, permissions_from: Option<&str>) -> Result<JsFile> {
        JsFile::open(self.session.create_new(path, permissions_from), &self.blobs).await
    }

    async fn is_read_only(&self, folder: &str) -> bool {
        self.session.is_read_only(folder)
    }
}

impl Host for JsHost {
    type Chunk = JsValue;
    type Output = OutputFile<JsFile>;

    fn path_style(&self) -> PathStyle {
        if self.session.is_windows() { PathStyle::Windows } else { PathStyle::Posix }
    }

    async fn inspect(&self, path: &str) -> Result<Option<Entry>> {
        from_js(settled(self.session.inspect(path)).await.map_err(|error| error.in_file(path))?)
    }

    async fn list(&self, directory: &Entry) -> Result<Vec<String>> {
        let names = settled(self.session.list(&directory.location)).await;
        from_js(names.map_err(|error| error.in_file(&directory.name))?)
    }

    async fn read(&self, file: &Entry, range: Range<u64>) -> Result<Vec<u8>> {
        self.read_range(&file.location, range).await.map_err(|error| error.in_file(&file.name))
    }

    async fn create(&self, name: &str, overwrite: bool) -> Result<Self::Output> {
        OutputFile::create(self, name, overwrite).await
    }

    async fn scratch(&self) -> Result<Self::Output> {
        JsFile::open(self.session.scratch(), &self.blobs).await.map(OutputFile::in_place)
    }

    async fn open_in_place(&self, path: &str) -> Result<Self::Output> {
        JsFile::open(self.session.open_in_place(path), &self.blobs).await.map(OutputFile::in_place)
    }

    async fn write_whole(&self, path: &str, bytes: &[u8]) -> Result<()> {
        write_whole(self, path, bytes).await
    }

    async fn create_folder(&self, path: &str) -> Result<()> {
        settled(self.session.create_folder(path)).await.map(drop).map_err(|error| error.in_file(path))
    }

    async fn rename(&self, from: &str, to: &str, overwrite: bool) -> Result<()> {
        settled(self.session.rename(from, to, overwrite)).await.map(drop)
    }

    async fn remove(&self, path: &str) -> Result<()> {
        settled(self.session.remove(path)).await.map(drop).map_err(|error| error.in_file(path))
    }

    fn runs_programs(&self) -> bool {
        self.session.runs_programs()
    }

    async fn execute(&self, program: &str, arguments: &[String]) -> Result<()> {
        let kill = AbortOnDrop::new(&self.session);
        settled(self.session.execute(program, to_js(&arguments), &kill.signal())).await.map(drop)
    }

    fn random(&self) -> u32 {
        (js_sys::Math::random() * f64::from(u32::MAX)) as u32
    }

    fn now(&self) -> Duration {
        Duration::from_millis(js_sys::Date::now() as u64)
    }

    async fn request(&self, request: Request) -> Result<Response> {
        out_of_line(self.http.exchange(&request)).await
    }

    async fn sleep(&self, time: Duration) {
        gloo_timers::future::sleep(time.min(LONGEST_SLEEP)).await;
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.session.variable(name).filter(|value| !value.is_empty())
    }

    fn readers(&self) -> Vec<Arc<dyn CustomReader>> {
        reader::registered(&self.session)
    }

    fn hooks(&self) -> Vec<Arc<dyn CustomHook>> {
        hook::registered(&self.session)
    }

    fn documents(&self, noun: &str) -> Vec<String> {
        self.session.documents(noun)
    }

    fn workers(&self) -> usize {
        self.session.workers()
    }

    fn limit_workers(&self, most: usize) {
        self.session.limit_workers(most);
    }

    async fn run<U: Unit>(&self, unit: U, input: Vec<u8>) -> Result<(U::Report, Option<JsValue>)> {
        let unit = postcard::to_stdvec(&unit).map_err(internal)?;
        let running = self.session.run(U::KIND, unit[..].into(), &input);
        drop(input);
        let reply: Array = settled(running).await?.unchecked_into();
        let report = reply.get(0).unchecked_into::<Uint8Array>().to_vec();
        let report = postcard::from_bytes::<Result<U::Report>>(&report).map_err(internal)??;
        Ok((report, Some(reply.get(1)).filter(JsValue::is_object)))
    }
}
