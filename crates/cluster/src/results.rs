//! The folder beside a plan, with a checksummed file for each task that is done. A file's name is
//! derived from its task's key. So two workers that do one task write the same bytes to the same
//! name, and a result for other inputs can never be mistaken for it.

use std::collections::HashSet;

use swathe_core::{Entry, ErrorCode, File, Host, HostFile, Output, Result, fail, paths};
use swathe_job::fingerprint::fingerprint;
use swathe_remote::{Entered, Remote};
use swathe_spill::checksummed::{FrameReader, FrameWriter};

use crate::task::PlanTask;

const SIGNATURE: &[u8; 12] = b"SWATHE-SHARE";
const VERSION: u32 = 2;
/// Part of each result's name. Any release can run a plan, but another may cut pieces or round
/// differently, so their results are never mixed.
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

pub struct Results<'a, H: Host> {
    host: &'a Remote<'a, H>,
    folder: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Done,
    Missing,
    /// The task was done for another recipe or other inputs, or by another release.
    Stale,
}

impl<'a, H: Host> Results<'a, H> {
    pub fn beside(host: &'a Remote<'a, H>, plan: &str) -> Self {
        Self { host, folder: format!("{}{}.tasks", paths::split(plan).0, paths::stem(plan)) }
    }

    fn name(task: &PlanTask) -> String {
        format!("{}.{}", task.place(), fingerprint(format!("{RELEASE} {}", task.key).as_bytes()))
    }

    fn path(&self, task: &PlanTask) -> String {
        paths::join(&self.folder, &Self::name(task))
    }

    /// The status of each task, judged by file names alone.
    pub async fn statuses(&self, tasks: &[PlanTask]) -> Result<Vec<Status>> {
        let names = match self.host.inspect(&self.folder).await? {
            Some(folder) => self.host.list(&folder).await?,
            None => Vec::new(),
        };
        let places: HashSet<_> = names.iter().map(|name| paths::stem(name)).collect();
        let names: HashSet<_> = names.iter().collect();
        let status = |task: &PlanTask| match names.contains(&Self::name(task)) {
            true => Status::Done,
            false if places.contains(&*task.place()) => Status::Stale,
            false => Status::Missing,
        };
        Ok(tasks.iter().map(status).collect())
    }

    /// Whether the task's result exists and is undamaged.
    pub async fn is_done(&self, task: &PlanTask) -> Result<bool> {
        let read = async {
            let entry = self.find(task).await?;
            let file = self.file(&entry);
            let mut frames = frames_of(&file, task).await?;
            while !frames.frame().await?.is_empty() {}
            Ok(())
        };
        match read.await {
            Err(swathe_core::Error { code: ErrorCode::NotFound | ErrorCode::Damaged, .. }) => Ok(false),
            read => read.map(|()| true),
        }
    }

    pub async fn find(&self, task: &PlanTask) -> Result<Entry> {
        let path = self.path(task);
        self.host
            .inspect(&path)
            .await?
            .inspect(|result| self.host.note_updated(result))
            .ok_or_else(|| ErrorCode::NotFound.error("no such file").in_file(&path))
    }

    pub fn file<'e>(&'e self, entry: &'e Entry) -> HostFile<'e, Remote<'a, H>> {
        HostFile(self.host, entry)
    }

    /// Commits what `fill` writes, unless it fails.
    pub async fn store<T>(
        &self,
        task: &PlanTask,
        fill: impl AsyncFnOnce(&mut FrameWriter<Entered<H::Output>>) -> Result<T>,
    ) -> Result<T> {
        let path = self.path(task);
        let start = async {
            self.host.create_folder(&self.folder).await?;
            let mut file = FrameWriter::new(self.host.create(&path, true).await?, SIGNATURE, VERSION).await?;
            file.frame(task.key.as_bytes()).await.map(|()| file)
        };
        let mut file = start.await.map_err(|error| error.in_file(&path))?;
        let filled = fill(&mut file).await?;
        let end = async { file.finish().await?.commit().await };
        end.await.map(|()| filled).map_err(|error| error.in_file(&path))
    }
}

/// Checks that `file` is the result of `task`, and returns a reader of the frames that follow its
/// key.
pub async fn frames_of<'a>(file: &'a dyn File, task: &PlanTask) -> Result<FrameReader<'a>> {
    let mut frames = FrameReader::new(file, "its result", "run it again");
    if file.read(0..16).await? != [&SIGNATURE[..], &VERSION.to_le_bytes()].concat()
        || frames.frame().await? != task.key.as_bytes()
    {
        fail!(Damaged, "this is not its result; run it again");
    }
    Ok(frames)
}
