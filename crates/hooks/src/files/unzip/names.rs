//! Where each member goes. A path belongs to the first archive, in input order, that has a member of that name.

use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, hash_map::Entry},
};

use futures::channel::oneshot::{Receiver, Sender, channel};
use swathe_core::{Result, fail, paths};

type Owners = RefCell<HashMap<String, (String, String)>>;

/// Archives are unpacked together, but choose their names in turn, so the outcome does not depend on timing.
#[derive(Default)]
pub struct Queue(Cell<Option<Receiver<()>>>);

pub struct Turn {
    before: Option<Receiver<()>>,
    /// Dropping it lets the next archive choose.
    own: Option<Sender<()>>,
}

/// Chooses the paths of one archive's members.
pub struct Names<'a> {
    /// See `Context::unpacked`.
    owners: &'a Owners,
    archive: &'a str,
    turn: Turn,
    /// From each member's name to its path within the archive's folder.
    chosen: HashMap<String, String>,
    /// For an in-memory archive, the random number of a new folder that keeps its members from
    /// other files.
    pub folder_number: Option<u32>,
}

impl Queue {
    pub fn join(&self) -> Turn {
        let (own, next) = channel();
        Turn { before: self.0.replace(Some(next)), own: Some(own) }
    }
}

impl<'a> Names<'a> {
    pub fn new(owners: &'a Owners, archive: &'a str, turn: Turn) -> Self {
        Self { owners, archive, turn, chosen: HashMap::new(), folder_number: None }
    }

    async fn await_turn(&mut self) {
        if let Some(before) = self.turn.before.take() {
            let _ = before.await;
        }
    }

    pub async fn end_turn(&mut self) {
        self.await_turn().await;
        self.turn.own = None;
    }

    pub async fn claim(&mut self, name: &str) -> Result<String> {
        self.await_turn().await;
        let (name, (folder, archive)) = (paths::contained(name)?, paths::split(self.archive));
        if self.chosen.contains_key(&name) {
            fail!(Damaged, "it has two members named `{name}`");
        }
        let owner = (self.archive.to_owned(), name.clone());
        let places = match self.folder_number {
            Some(number) => vec![format!("{archive}.{number:08x}.d/{name}")],
            None => vec![name.clone(), format!("{archive}.d/{name}")],
        };
        for path in places {
            // Many file systems do not tell letter cases apart.
            match self.owners.borrow_mut().entry(format!("{folder}{path}").to_lowercase()) {
                Entry::Occupied(taken) if *taken.get() != owner => continue,
                free => free.insert_entry(owner),
            };
            self.chosen.insert(name, path.clone());
            return Ok(path);
        }
        fail!(Unsupported, "too many members have the name `{name}`, letter case aside")
    }

    /// The path of a member. A tar's names are claimed here as they come, and other archives claim
    /// theirs beforehand.
    pub async fn path_of(&mut self, name: &str) -> Result<String> {
        match self.chosen.get(&paths::contained(name)?) {
            Some(path) if self.turn.own.is_none() => Ok(path.clone()),
            _ => self.claim(name).await,
        }
    }
}
