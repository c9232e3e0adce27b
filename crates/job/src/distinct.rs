//! A list with no repeats.

use std::collections::HashSet;

/// Texts in the order that they first came, without repeats.
#[derive(Default)]
pub struct Distinct {
    pub list: Vec<String>,
    seen: HashSet<String>,
}

impl Extend<String> for Distinct {
    fn extend<I: IntoIterator<Item = String>>(&mut self, texts: I) {
        self.list.extend(texts.into_iter().filter(|text| self.seen.insert(text.clone())));
    }
}

impl FromIterator<String> for Distinct {
    fn from_iter<I: IntoIterator<Item = String>>(texts: I) -> Self {
        let mut all = Self::default();
        all.extend(texts);
        all
    }
}
