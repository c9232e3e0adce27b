//! [`Remote`] as a [`Host`]: URLs go to the client, writes are checked, and the rest is passed on.

use std::{ops::Range, sync::Arc, time::Duration};

use swathe_core::{
    CustomHook, CustomReader, Entry, ErrorCode, Host, HostFile, PathStyle, Request, Response, Result, Unit,
    deferred, fail, is_url, out_of_line, paths::split,
};
use swathe_job::secrets::shown;

use crate::{
    access_log::AccessLog, bucket_url::BucketUrl, fence::Fence, ledger::Entered, listing, ranged,
    remote::Remote,
};

/// Whether `path` is a sidecar or the record of a finished box. A run reads those and then replaces them.
fn is_by_product(path: &str) -> bool {
    path.ends_with(".inf") || split(path).1.starts_with(".swathe-")
}

impl<H: Host> Host for Remote<'_, H> {
    type Chunk = H::Chunk;
    type Output = Entered<H::Output>;

    fn path_style(&self) -> PathStyle {
        self.client.host.path_style()
    }

    fn note_input(&self, file: &Entry) -> Result<()> {
        self.ledger.note_input(self.path_style(), file)
    }

    fn note_updated(&self, file: &Entry) {
        self.ledger.note_updated(self.path_style(), file);
    }

    fn note_own_url(&self, url: &str) {
        if self.fence.is_none() {
            self.client.buckets.trust(url);
        }
    }

    fn note_foreign(&self, path: &str) {
        self.ledger.note_foreign(self.path_style(), path);
    }

    fn is_fenced(&self) -> bool {
        self.fence.is_some()
    }

    async fn inspect(&self, path: &str) -> Result<Option<Entry>> {
        if !is_url(path) {
            let found = self.client.host.inspect(path).await?;
            self.note(|log| log.inspected(path, found.as_ref()));
            // A recipe can spell the path of a download in many ways, which all have one location.
            let is_noted = |path: &str| self.ledger.is_foreign(self.path_style(), path);
            let is_foreign = is_noted(path) || found.as_ref().is_some_and(|entry| is_noted(&entry.location));
            return Ok(found.map(|entry| Entry { is_foreign, ..entry }));
        }
        if BucketUrl::parse(path).is_some_and(|url| url.is_folder()) {
            let (name, location) = (path.to_owned(), path.to_owned());
            return Ok(Some(Entry { name, location, directory: true, ..Entry::default() }));
        }
        let found = match deferred(|| self.url_files.open(&self.client, &self.spool, path)).await {
            Err(error) if error.code == ErrorCode::NotFound => None,
            file => Some(file.map_err(|error| error.in_file(&shown(path)))?.entry.clone()),
        };
        self.note(|log| log.inspected_url(path, found.as_ref()));
        Ok(found)
    }

    async fn list(&self, directory: &Entry) -> Result<Vec<String>> {
        match BucketUrl::parse(&directory.location) {
            Some(folder) => {
                self.note(AccessLog::queried);
                deferred(|| listing::list(&self.client, &folder)).await
            }
            None => {
                let names = self
                    .client
                    .host
                    .list(directory)
                    .await
                    .map(|names| self.ledger.hide(self.path_style(), directory, names));
                names.inspect(|names| self.note(|log| log.listed(directory, names)))
            }
        }
    }

    async fn read(&self, file: &Entry, range: Range<u64>) -> Result<Vec<u8>> {
        match is_url(&file.location) {
            _ if file.is_gunzipped => deferred(|| self.read_gunzipped(file, range)).await,
            true => deferred(|| self.url_files.read(&self.client, &self.spool, &file.location, range))
                .await
                .map_err(|error| error.in_file(&file.name)),
            false => {
                self.note_input(file)?;
                self.client.host.read(file, range).await
            }
        }
    }

    async fn gunzipped(&self, file: &Entry) -> Result<Entry> {
        deferred(|| self.gunzip(file)).await
    }

    async fn read_whole(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        if !is_url(path) {
            self.note(|log| log.read(path));
            let Some(file) = self.client.host.inspect(path).await?.filter(|file| !file.directory) else {
                return Ok(None);
            };
            if !is_by_product(path) {
                self.note_input(&file)?;
            }
            return HostFile(self.client.host, &file).whole(limit).await.map(Some);
        }
        let whole = deferred(async || {
            let url = self.client.resolve(path)?;
            let attempt =
                async || ranged::whole(&self.client, &url, self.client.get_all(&url).await?, limit).await;
            self.client.transport.retry(&url, attempt).await
        });
        match whole.await {
            Err(error) if error.code == ErrorCode::NotFound => {
                self.note(|log| log.inspected_url(path, None));
                Ok(None)
            }
            bytes => {
                self.note(AccessLog::queried);
                bytes.map(Some).map_err(|error| error.in_file(&shown(path)))
            }
        }
    }

    async fn create(&self, name: &str, overwrite: bool) -> Result<Self::Output> {
        self.check_writable(name).await?;
        let place = out_of_line(self.ledger.claim(self.client.host, name)).await?;
        Ok(Entered::new(self.client.host.create(name, overwrite).await?, &self.ledger, place))
    }

    async fn write_whole(&self, path: &str, bytes: &[u8]) -> Result<()> {
        self.check_writable(path).await?;
        out_of_line(self.ledger.check_by_product(self.client.host, path)).await?;
        self.client.host.write_whole(path, bytes).await
    }

    async fn create_folder(&self, path: &str) -> Result<()> {
        if path.is_empty() {
            return Ok(());
        }
        let own = split(path.trim_end_matches(['/', '\\'])).1;
        if own == "-" && self.client.host.inspect(path).await?.is_none() {
            fail!(InvalidArgument, "files cannot be printed; give a folder's name in place of `-`");
        }
        self.check_writable(path).await?;
        self.client.host.create_folder(path).await
    }

    async fn open_in_place(&self, path: &str) -> Result<Self::Output> {
        self.check_writable(path).await?;
        self.client.host.open_in_place(path).await.map(Entered::unrecorded)
    }

    async fn rename(&self, from: &str, to: &str, overwrite: bool) -> Result<()> {
        self.check_writable(from).await?;
        self.check_writable(to).await?;
        let place = out_of_line(self.ledger.claim(self.client.host, to)).await?;
        self.ledger.enter(place, self.client.host.rename(from, to, overwrite)).await
    }

    async fn remove(&self, path: &str) -> Result<()> {
        self.check_writable(path).await?;
        let old = self.client.host.inspect(path).await?;
        if old.is_some_and(|old| self.ledger.is_input(self.path_style(), &old)) {
            return Err(ErrorCode::InvalidArgument
                .error("it is an input, and would be removed")
                .in_file(path));
        }
        self.client.host.remove(path).await
    }

    fn runs_programs(&self) -> bool {
        self.client.host.runs_programs()
    }

    async fn execute(&self, program: &str, arguments: &[String]) -> Result<()> {
        if self.fence.is_some() {
            return Err(Fence::refusal("run programs"));
        }
        self.client.host.execute(program, arguments).await
    }

    fn random(&self) -> u32 {
        self.client.host.random()
    }

    fn now(&self) -> Duration {
        self.client.host.now()
    }

    fn configuration(&self) -> Vec<String> {
        [self.config.clone(), self.client.host.configuration()].concat()
    }

    async fn scratch(&self) -> Result<Self::Output> {
        self.client.host.scratch().await.map(Entered::unrecorded)
    }

    async fn request(&self, request: Request) -> Result<Response> {
        self.client.host.request(request).await
    }

    async fn sleep(&self, time: Duration) {
        self.client.host.sleep(time).await;
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.client.host.variable(name)
    }

    fn readers(&self) -> Vec<Arc<dyn CustomReader>> {
        self.client.host.readers()
    }

    fn hooks(&self) -> Vec<Arc<dyn CustomHook>> {
        self.client.host.hooks()
    }

    fn documents(&self, noun: &str) -> Vec<String> {
        self.client.host.documents(noun)
    }

    fn workers(&self) -> usize {
        self.client.host.workers()
    }

    fn limit_workers(&self, most: usize) {
        self.client.host.limit_workers(most);
    }

    fn memory(&self) -> u64 {
        self.memory
    }

    async fn run<U: Unit>(&self, unit: U, input: Vec<u8>) -> Result<(U::Report, Option<H::Chunk>)> {
        self.client.host.run(unit, input).await
    }
}
