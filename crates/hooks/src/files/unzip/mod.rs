//! The `unzip` hook.

mod names;
mod staging;

use std::{cell::RefCell, collections::HashSet};

use futures::{StreamExt, stream};
use glob::Pattern;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{
    Entry, File, HookStage, Host, HostFile, Limits, Result, Spelling, Task, counted, fail, is_in_memory,
    ordered, paths, yield_now,
};
use swathe_entries::{context::Context, item::Item};
use swathe_formats::archive::{Event, Kind, Section, Unpacker};
use swathe_job::{notes::Notes, options::size_in_bytes, target::make_durable};
use swathe_remote::Remote;

use self::{
    names::{Names, Queue},
    staging::Staging,
};
use super::unpack_unit::UnpackUnit;
use crate::entry_hook::{Effect, EntryHook, Needs, ON_FILES};

/// By default an archive may unpack to this many times its size, within these bounds.
const MAX_RATIO: u64 = 200;
const MAX_BYTES: [u64; 2] = [1 << 30, 256 << 30];
/// An archive up to this size is read once, whole.
const SMALL_BYTES: u64 = 128 << 10;
/// A section smaller than this is unpacked on the driver, which is quicker than sending it to a
/// worker.
const WORKER_BYTES: u64 = 32 << 10;
/// The compression ratio that is assumed for a section that does not state its size.
const LIKELY_RATIO: u64 = 4;
/// How often unpacking is tried. If another run unpacks the same archive meanwhile, the next round
/// compares its files.
const MAX_ROUNDS: usize = 5;
const BLOCK_BYTES: u64 = 1 << 20;

/// Unpacks zip, tar, tar.gz, tgz and gz files beside themselves. Their members take their place as entries, with `src_fn`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct UnzipArgs {
    /// Takes only the members whose name holds one of these, or whose name or path matches one as a glob. In text, commas separate them.
    pub members: Option<Spelling>,
    /// Deletes each archive once all of them are unpacked.
    pub remove: bool,
    /// Replaces files that exist. Without it, one that differs from its member is an error.
    pub overwrite: bool,
    /// The most that an archive may unpack to, such as `500G`. Default: 200 times its size, but at least `1G` and at most `256G`.
    pub max_size: Option<Spelling>,
}

/// The settings of one use of the hook.
struct Unzipper<'a, H: Host> {
    host: &'a Remote<'a, H>,
    notes: &'a RefCell<Notes>,
    patterns: Vec<(String, Option<Pattern>)>,
    overwrite: bool,
    max_size: Option<u64>,
    /// The paths of all the archives to unpack.
    archives: HashSet<String>,
}

impl UnzipArgs {
    fn max_size(&self) -> Result<Option<u64>> {
        self.max_size.as_ref().map(|size| size_in_bytes("max_size", size)).transpose()
    }

    fn patterns(&self) -> Vec<(String, Option<Pattern>)> {
        let texts = self.members.iter().flat_map(|members| members.parted_at(&[',']));
        texts.map(|text| (text.clone(), Pattern::new(&text).ok())).collect()
    }
}

impl EntryHook for UnzipArgs {
    const NAMES: &'static [&'static str] = &["unzip", "extract"];
    const STAGES: &'static [HookStage] = ON_FILES;
    const NEEDS: Needs = Needs::Files;
    const EFFECT: Effect = Effect::Unpacks;

    fn check(&self, _: &impl Host) -> Result<()> {
        self.max_size().map(drop)
    }

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let archives = items.iter().filter(|item| Kind::of(item.name()).is_some());
        let job = Unzipper {
            host: cx.host,
            notes: &cx.notes,
            patterns: self.patterns(),
            overwrite: self.overwrite || cx.options.overwrite,
            max_size: self.max_size()?,
            archives: archives.map(|item| item.path().to_owned()).collect(),
        };
        // An in-memory archive has no file to remove, and a file on disk with its name must be left
        // alone.
        let in_memory: Vec<_> = items
            .iter()
            .filter(|item| is_in_memory(item.location()))
            .map(|item| item.path().to_owned())
            .collect();
        let queue = Queue::default();
        let unpack = async |item: &mut Item| {
            let Some(kind) = Kind::of(item.name()) else { return Ok(None) };
            let mut names = Names::new(&cx.unpacked, item.path(), queue.join());
            names.folder_number = is_in_memory(item.location()).then(|| cx.host.random());
            let members = async { job.unpack(item, &cx.open(item).await?, kind, &mut names).await }.await;
            names.end_turn().await;
            Ok(Some(members?.iter().map(|path| member(item, path)).collect()))
        };
        cx.each_within(Limits { tasks: job.window(), bytes: u64::MAX }, items, unpack).await?;

        // A search of the folder also finds members that an earlier run unpacked, and those
        // duplicates are dropped.
        let is_member = |item: &Item| item.text("src_fn").is_some_and(|from| job.archives.contains(from));
        let members: HashSet<_> =
            items.iter().filter(|item| is_member(item)).map(|item| item.path().to_owned()).collect();
        items.retain(|item| is_member(item) || !members.contains(item.path()));

        if !self.remove {
            return Ok(());
        }
        // Members are not synced when they are written, so they must be before their archive is
        // deleted.
        for path in &members {
            make_durable(cx.host, path).await.map_err(|error| error.in_file(path))?;
        }
        let mut removed: HashSet<_> = in_memory.iter().map(String::as_str).collect();
        for archive in items.iter().filter(|item| is_member(item)).filter_map(|item| item.text("src_fn")) {
            if !members.contains(archive) && removed.insert(archive) {
                cx.host.inspect(archive).await?.iter().for_each(|archive| cx.host.note_updated(archive));
                cx.host.remove(archive).await.map_err(|error| error.in_file(archive))?;
            }
        }
        Ok(())
    }
}

fn member(archive: &Item, path: &str) -> Item {
    let mut item = archive.derive(path);
    item.set("status", 0);
    item
}

impl<H: Host> Unzipper<'_, H> {
    /// How many sections are unpacked at once, in all the archives together.
    fn window(&self) -> usize {
        2 * self.host.workers() + 1
    }

    fn is_wanted(&self, path: &str) -> bool {
        let name = paths::split(path).1;
        let matches = |(text, glob): &(String, Option<Pattern>)| {
            name.contains(text) || glob.as_ref().is_some_and(|glob| glob.matches(name) || glob.matches(path))
        };
        // macOS stores a file's attributes in `._NAME`, which has the same extension as the data.
        !name.starts_with("._") && (self.patterns.is_empty() || self.patterns.iter().any(matches))
    }

    /// Unpacks one archive and returns its members' paths. No member is put in place until the
    /// whole archive has proved sound.
    async fn unpack(
        &self,
        item: &Item,
        entry: &Entry,
        kind: Kind,
        names: &mut Names<'_>,
    ) -> Result<Vec<String>> {
        let (on_disk, in_memory) = (HostFile(self.host, entry), entry.size <= SMALL_BYTES);
        let bytes = on_disk.read(0..if in_memory { entry.size } else { 0 }).await?;
        let file: &dyn File = if in_memory { &bytes } else { &on_disk };
        let was_decoded = item.fields.contains_key("content_encoding");
        let contents = kind.contents(file, item.name(), was_decoded, &|name| self.is_wanted(name)).await?;

        let limit =
            self.max_size.unwrap_or(entry.size.saturating_mul(MAX_RATIO).clamp(MAX_BYTES[0], MAX_BYTES[1]));
        let promised = contents.sections.iter().filter_map(|section| section.promised);
        check_size(promised.fold(0, |sum, (size, _)| size.saturating_add(sum)), limit)?;
        if kind != Kind::Tar {
            for name in contents.sections.iter().filter_map(|section| section.name.as_ref()) {
                names.claim(name).await?;
            }
            names.end_turn().await;
        }

        let warn = |message: &str| self.notes.borrow_mut().warn(item.path(), message);
        for _ in 0..MAX_ROUNDS {
            let mut staging = Staging::new(self, item.path(), entry, names, limit).await?;
            self.stage(file, &contents.sections, &mut staging).await?;
            let links = [&contents.links[..], &staging.links].concat();
            let Some(members) = staging.commit().await? else { continue };
            if let Some(first) = links.first() {
                warn(&format!("{} not unpacked, such as `{first}`", counted(links.len() as u64, "link")));
            }
            if members.is_empty() {
                warn(if self.patterns.is_empty() { "it holds no file" } else { "no member matches" });
            }
            return Ok(members);
        }
        fail!(OutputExists, "something else keeps taking its members' names")
    }

    async fn stage(
        &self,
        file: &dyn File,
        sections: &[Section],
        staging: &mut Staging<'_, '_, H>,
    ) -> Result<()> {
        let tasks = sections.iter().map(|section| Task {
            bytes: 0,
            future: async move { (section, self.in_worker(file, section).await) },
        });
        let limits = Limits { tasks: self.window() / self.archives.len(), bytes: u64::MAX };
        let mut sections = ordered(stream::iter(tasks), limits);
        while let Some((section, events)) = sections.next().await {
            match events? {
                Some(events) => staging.take(events).await?,
                None => stream_section(file, section, staging).await?,
            }
        }
        Ok(())
    }

    /// Unpacks a section in a worker. `None` if it is too small to be worth sending, or too large
    /// to hold.
    async fn in_worker(&self, file: &dyn File, section: &Section) -> Result<Option<Vec<Event>>> {
        let packed = section.range.end - section.range.start;
        let size = section.promised.map_or(packed.saturating_mul(LIKELY_RATIO), |(size, _)| size.max(packed));
        if !(WORKER_BYTES..=UnpackUnit::MAX_BYTES).contains(&size) {
            return Ok(None);
        }
        Ok(self.host.run(UnpackUnit(section.clone()), file.read(section.range.clone()).await?).await?.0)
    }
}

/// Unpacks a section block by block on the driver, since an inflater's state cannot be sent to a
/// worker.
async fn stream_section<H: Host>(
    file: &dyn File,
    section: &Section,
    staging: &mut Staging<'_, '_, H>,
) -> Result<()> {
    let (mut unpacker, mut events, range) = (Unpacker::new(section.clone()), Vec::new(), &section.range);
    for start in range.clone().step_by(BLOCK_BYTES as usize) {
        unpacker.feed(file.read(start..range.end.min(start + BLOCK_BYTES)).await?);
        let mut needs_feeding = false;
        while !needs_feeding {
            needs_feeding = unpacker.step(&mut events)?;
            // Bytes outside any member, such as a tar's padding, count towards the limit too.
            check_size(unpacker.size(), staging.limit)?;
            staging.take(std::mem::take(&mut events)).await?;
        }
        if start + BLOCK_BYTES < range.end {
            yield_now().await;
        }
    }
    unpacker.finish(&mut events)?;
    staging.take(events).await
}

fn check_size(size: u64, limit: u64) -> Result<()> {
    if size > limit {
        fail!(
            TooLarge,
            "it unpacks to more than the limit of {}; `max_size` raises it",
            counted(limit, "byte")
        );
    }
    Ok(())
}
