//! What a run has made so far. No later search finds it, and no later box of the region replaces it.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
};

use swathe_core::{Entry, Host, Result, fail};

use crate::paths;

#[derive(Default)]
pub struct Made {
    /// By the location of a file or a folder, the box that made it.
    makers: RefCell<HashMap<String, usize>>,
    /// The box that is running.
    pub current: Cell<usize>,
}

impl Made {
    /// Takes in those of `paths` that exist.
    pub async fn add(&self, host: &impl Host, paths: &[String]) -> Result<()> {
        for path in paths {
            if let Some(entry) = host.inspect(path).await? {
                self.makers.borrow_mut().insert(key(&entry.location), self.current.get());
            }
        }
        Ok(())
    }

    pub fn has(&self, entry: &Entry) -> bool {
        self.makers.borrow().contains_key(&key(&entry.location))
    }

    /// Drops them from the `names` in a folder.
    pub fn hide(&self, folder: &Entry, mut names: Vec<String>) -> Vec<String> {
        let makers = self.makers.borrow();
        if !makers.is_empty() {
            names.retain(|name| !makers.contains_key(&key(&format!("{}/{name}", folder.location))));
        }
        names
    }

    pub async fn check_replaceable(&self, host: &impl Host, path: &str) -> Result<()> {
        if self.current.get() > 0
            && let Some(old) = host.inspect(path).await?
            && self.makers.borrow().get(&key(&old.location)).is_some_and(|&maker| maker != self.current.get())
        {
            fail!(InvalidArgument, "two boxes would write it; put %batch_name% in its name");
        }
        Ok(())
    }
}

/// The same with either separator.
fn key(location: &str) -> String {
    paths::without_dots(location)
}
