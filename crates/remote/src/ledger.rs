//! The one record of all that a run reads and writes, against which every writer is checked.
//!
//! A file is known by where it is once links are followed, and by its inode. Only hashes of those are kept.

use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
    ops::Range,
    rc::Rc,
};

use swathe_core::{Entry, Error, ErrorCode, Host, Output, PathStyle, Result, fail, is_url, paths};

/// These folders count as inputs with the `ept.json` beside them, though a region reads only some of their files.
const EPT_FOLDERS: [&str; 2] = ["ept-data", "ept-hierarchy"];

#[derive(Default)]
pub struct Ledger {
    inputs: RefCell<HashSet<u64>>,
    /// Files that the run reads in order to replace them.
    updated: RefCell<HashSet<u64>>,
    outputs: RefCell<HashMap<u64, OutputState>>,
    /// Where each output was written, by its path in lower case, since a disk may ignore case on any host.
    spellings: RefCell<HashMap<u64, String>>,
    /// Files and folders that no search finds.
    hidden: RefCell<HashSet<u64>>,
    /// The paths of files that are not the user's own.
    foreign: RefCell<HashSet<u64>>,
    /// The real location of each folder that is written in.
    folders: RefCell<HashMap<String, String>>,
    /// The commands that have made their outputs.
    commands: RefCell<HashSet<u64>>,
    /// The box of the region that is running.
    pub current: Cell<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum OutputState {
    Reserved,
    /// With the number of the box that wrote it.
    WrittenIn(usize),
}

/// A file that is to be written.
pub struct Place {
    name: String,
    location: String,
    key: u64,
    /// The keys of the file, its folder and its inode. It may not be written if any is an input's.
    aliases: Vec<u64>,
}

/// A file that is checked against the ledger once more, and entered in it, as it is put in place.
pub struct Entered<O> {
    file: O,
    claim: Option<Claim>,
}

struct Claim {
    ledger: Rc<Ledger>,
    place: Place,
}

pub fn is_an_input() -> Error {
    ErrorCode::InvalidArgument.error("the output is also an input")
}

pub fn shared_by_boxes(name: &str) -> Error {
    ErrorCode::InvalidArgument.error(format!("two boxes would write {name}; put %batch_name% in its name"))
}

impl Ledger {
    /// Records an input. Fails if the file is also reserved as an output.
    pub fn note_input(&self, style: PathStyle, file: &Entry) -> Result<()> {
        let key = key_of(style, &file.location);
        if is_url(&file.location) || self.updated.borrow().contains(&key) {
            return Ok(());
        }
        let mut inputs = self.inputs.borrow_mut();
        if inputs.insert(key) {
            let (folder, name) = paths::split(&file.location);
            let parts = EPT_FOLDERS.iter().filter(|_| name == "ept.json");
            inputs.extend(parts.map(|part| key_of(style, &paths::join(folder, part))));
        }
        inputs.extend(inode_of(file));
        if self.is_reserved(style, file) { Err(is_an_input().in_file(&file.name)) } else { Ok(()) }
    }

    pub fn note_updated(&self, style: PathStyle, file: &Entry) {
        self.updated.borrow_mut().insert(key_of(style, &file.location));
    }

    pub fn note_foreign(&self, style: PathStyle, path: &str) {
        self.foreign.borrow_mut().insert(key_of(style, path));
    }

    pub fn is_foreign(&self, style: PathStyle, path: &str) -> bool {
        let foreign = self.foreign.borrow();
        !foreign.is_empty() && foreign.contains(&key_of(style, path))
    }

    pub fn is_input(&self, style: PathStyle, file: &Entry) -> bool {
        let (inputs, key) = (self.inputs.borrow(), key_of(style, &file.location));
        !self.updated.borrow().contains(&key)
            && inode_of(file).into_iter().chain([key]).any(|id| inputs.contains(&id))
    }

    /// Whether the file is an output that has not been written yet.
    pub fn is_reserved(&self, style: PathStyle, file: &Entry) -> bool {
        self.outputs.borrow().get(&key_of(style, &file.location)) == Some(&OutputState::Reserved)
    }

    pub fn is_written(&self, style: PathStyle, file: &Entry) -> bool {
        matches!(self.outputs.borrow().get(&key_of(style, &file.location)), Some(OutputState::WrittenIn(_)))
    }

    pub fn note_command(&self, words: &[String]) {
        self.commands.borrow_mut().insert(hash(words));
    }

    pub fn has_run(&self, words: &[String]) -> bool {
        self.commands.borrow().contains(&hash(words))
    }

    /// Records outputs before they are written, so that reading one fails. Returns the indexes of two that are one file.
    pub async fn reserve(&self, host: &impl Host, names: &[String]) -> Result<Option<[usize; 2]>> {
        let mut places = HashMap::new();
        for (index, name) in names.iter().enumerate() {
            let place = self.claim(host, name).await?;
            if let Some(other) = places.insert(place.key, index) {
                return Ok(Some([other, index]));
            }
            self.outputs.borrow_mut().insert(place.key, OutputState::Reserved);
        }
        Ok(None)
    }

    /// Fails if `name` is an input, or has been written in this run.
    pub async fn claim(&self, host: &impl Host, name: &str) -> Result<Place> {
        let place = self.place(host, name).await?;
        self.check(&place).map(|()| place)
    }

    /// Checks a by-product such as a sidecar, which may be written many times but never over an input or an output.
    pub async fn check_by_product(&self, host: &impl Host, name: &str) -> Result<()> {
        let place = self.claim(host, name).await?;
        if self.outputs.borrow().contains_key(&place.key) {
            fail!(InvalidArgument, "two hooks would write {name}");
        }
        Ok(())
    }

    /// Lets the run write a file again.
    pub async fn reopen(&self, host: &impl Host, name: &str) -> Result<()> {
        let place = self.place(host, name).await?;
        self.outputs.borrow_mut().remove(&place.key);
        Ok(())
    }

    /// Runs `action`, which puts a file at `place`, and records that file as written if it succeeds.
    pub async fn enter(&self, place: Place, action: impl Future<Output = Result<()>>) -> Result<()> {
        self.check(&place)?;
        let before = self.outputs.borrow_mut().insert(place.key, OutputState::WrittenIn(self.current.get()));
        let done = action.await;
        match (&done, before) {
            (Ok(()), _) => {
                drop(self.spellings.borrow_mut().insert(caseless(&place.location), place.location))
            }
            (Err(_), Some(before)) => drop(self.outputs.borrow_mut().insert(place.key, before)),
            (Err(_), None) => drop(self.outputs.borrow_mut().remove(&place.key)),
        }
        done
    }

    /// Records the existing files among `names` as written by this run, and hides them from later searches.
    pub async fn note_made(&self, host: &impl Host, names: &[String]) -> Result<()> {
        for name in names {
            if let Some(entry) = host.inspect(name).await? {
                let key = key_of(host.path_style(), &entry.location);
                self.hidden.borrow_mut().insert(key);
                self.outputs.borrow_mut().insert(key, OutputState::WrittenIn(self.current.get()));
            }
        }
        Ok(())
    }

    /// Removes the files that [`note_made`](Self::note_made) recorded from the `names` in a folder.
    pub fn hide(&self, style: PathStyle, folder: &Entry, mut names: Vec<String>) -> Vec<String> {
        let hidden = self.hidden.borrow();
        if !hidden.is_empty() {
            names.retain(|name| !hidden.contains(&key_of(style, &paths::join(&folder.location, name))));
        }
        names
    }

    fn check(&self, place: &Place) -> Result<()> {
        let is_updated = self.updated.borrow().contains(&place.key);
        match self.outputs.borrow().get(&place.key) {
            Some(&OutputState::WrittenIn(own)) if own != self.current.get() => {
                Err(shared_by_boxes(&place.name))
            }
            _ if !is_updated && place.aliases.iter().any(|alias| self.inputs.borrow().contains(alias)) => {
                Err(is_an_input().in_file(&place.name))
            }
            Some(OutputState::WrittenIn(_)) => fail!(InvalidArgument, "two hooks would write {}", place.name),
            _ => Ok(()),
        }
    }

    async fn place(&self, host: &impl Host, name: &str) -> Result<Place> {
        let (style, mut old) = (host.path_style(), host.inspect(name).await?);
        let mut location = match &old {
            Some(old) => old.location.clone(),
            None => self.future_location(host, name).await?,
        };
        if old.is_none() && name.contains("..") {
            old = host.inspect(&location).await?;
            location = old.as_ref().map_or(location, |old| old.location.clone());
        }
        let inode = old.as_ref().and_then(inode_of);
        let other = self.spellings.borrow().get(&caseless(&location)).cloned();
        if let Some(other) = other.filter(|other| inode.is_some() && *other != location)
            && host.inspect(&other).await?.as_ref().and_then(inode_of) == inode
        {
            location = other;
        }
        let (key, folder) = (key_of(style, &location), key_of(style, paths::split(&location).0));
        Ok(Place {
            name: name.to_owned(),
            location,
            key,
            aliases: [key, folder].into_iter().chain(inode).collect(),
        })
    }

    /// The location that a file will have once it exists.
    async fn future_location(&self, host: &impl Host, name: &str) -> Result<String> {
        let path = host.path_style().with_slashes(name);
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let known = self.folders.borrow().get(folder).cloned();
        let resolved = match known {
            Some(known) => known,
            None => paths::resolved(host, folder).await?,
        };
        let location = paths::join(&resolved, name);
        self.folders.borrow_mut().insert(folder.to_owned(), resolved);
        Ok(location)
    }
}

impl<O> Entered<O> {
    pub fn new(file: O, ledger: &Rc<Ledger>, place: Place) -> Self {
        Self { file, claim: Some(Claim { ledger: ledger.clone(), place }) }
    }

    /// For a file that is no output, such as a temporary one.
    pub fn unrecorded(file: O) -> Self {
        Self { file, claim: None }
    }
}

impl<O: Output> Output for Entered<O> {
    async fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.file.write(offset, bytes).await
    }

    async fn read(&mut self, range: Range<u64>) -> Result<Vec<u8>> {
        self.file.read(range).await
    }

    async fn seal(&mut self) -> Result<()> {
        self.file.seal().await
    }

    async fn commit(self) -> Result<()> {
        match self.claim {
            Some(Claim { ledger, place }) => ledger.enter(place, self.file.commit()).await,
            None => self.file.commit().await,
        }
    }
}

/// A key that all paths to one file share, hard links included.
pub fn identity(style: PathStyle, file: &Entry) -> u64 {
    inode_of(file).unwrap_or_else(|| {
        if is_url(&file.location) { hash(&file.location) } else { key_of(style, &file.location) }
    })
}

fn key_of(style: PathStyle, location: &str) -> u64 {
    hash(style.key(location))
}

fn caseless(location: &str) -> u64 {
    key_of(PathStyle::Windows, location)
}

/// The key includes the size and time, since an inode's number is reused once its file is gone.
fn inode_of(file: &Entry) -> Option<u64> {
    file.inode.as_ref().map(|inode| hash((inode, file.size, file.stamp.modified)))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
