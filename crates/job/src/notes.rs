//! The warnings and skipped files of a run, collected as it goes.

use std::collections::HashMap;

use swathe_core::{Error, ErrorCode, Result, counted};

use crate::summary::Skipped;

/// Collects warnings and skipped files as a run goes.
#[derive(Clone)]
pub struct Notes {
    pub ignore_failures: bool,
    pub skipped: Vec<Skipped>,
    /// By message: its place in the order, the first file and how many more. A survey's tiles share their oddities.
    warnings: HashMap<String, (usize, String, u64)>,
}

impl Notes {
    pub fn new(ignore_failures: bool) -> Self {
        Self { ignore_failures, skipped: Vec::new(), warnings: HashMap::new() }
    }

    pub fn warn(&mut self, file: &str, message: &str) {
        let next = self.warnings.len();
        let entry = self.warnings.entry(message.to_owned());
        entry.and_modify(|(_, _, more)| *more += 1).or_insert((next, file.to_owned(), 0));
    }

    /// Records a file's own failure if the user chose to go on; any other error comes back.
    pub fn skip_or_fail(&mut self, error: Error) -> Result<()> {
        use ErrorCode::{Damaged, Denied, Io, NotFound, Unsupported};
        match (error.code, &error.file) {
            (code @ (Damaged | Denied | Io | NotFound | Unsupported), Some(file)) if self.ignore_failures => {
                self.skipped.push(Skipped {
                    file: file.clone(),
                    code,
                    reason: error.message,
                    remedies: error.remedies,
                });
                Ok(())
            }
            _ => Err(error),
        }
    }

    /// None if `file` failed and is passed over.
    pub fn unless_skipped<T>(&mut self, result: Result<T>, file: &str) -> Result<Option<T>> {
        result.map(Some).or_else(|error| self.skip_or_fail(error.in_file(file)).map(|()| None))
    }

    pub fn has_skipped(&self, file: &str) -> bool {
        self.skipped.iter().any(|skipped| skipped.file == file)
    }

    /// The error for a run that has no file left.
    pub fn nothing_read(&self) -> Error {
        match self.skipped.first() {
            Some(first) => Error {
                file: None,
                ..first.error().within(format_args!("no input could be read; {}", first.file))
            },
            None => ErrorCode::InvalidArgument.error("no input was given"),
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut warnings: Vec<_> = self.warnings.iter().collect();
        warnings.sort_by_key(|(_, (place, ..))| place);
        let line = |(message, (_, file, more)): (_, &(_, String, u64))| match more {
            0 => format!("{file}: {message}"),
            _ => format!("{file} and {}: {message}", counted(*more, "other file")),
        };
        warnings.into_iter().map(line).collect()
    }
}
