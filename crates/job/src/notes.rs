//! The warnings and skipped files of a run, collected as it goes.

use std::collections::HashMap;

use swathe_core::{Error, ErrorCode, Result, Warning, counted};

use crate::summary::Skipped;

/// Collects warnings and skipped files as a run goes.
#[derive(Clone)]
pub struct Notes {
    pub ignore_failures: bool,
    pub skipped: Vec<Skipped>,
    /// Only in a run that reports on its files: each warning of each file.
    pub by_file: Option<HashMap<String, Vec<String>>>,
    /// What operations have to say of their work.
    pub remarks: Vec<String>,
    /// Whether an operation has looked at points' neighbours.
    pub used_neighbours: bool,
    /// By text, so that a warning which many of a survey's tiles share is given once.
    warnings: HashMap<String, Repeated>,
}

#[derive(Clone)]
struct Repeated {
    warning: Warning,
    /// Its position among the warnings.
    order: usize,
    first_file: String,
    other_files: u64,
}

impl Notes {
    pub fn new(ignore_failures: bool) -> Self {
        Self {
            ignore_failures,
            skipped: Vec::new(),
            by_file: None,
            remarks: Vec::new(),
            used_neighbours: false,
            warnings: HashMap::new(),
        }
    }

    /// For a run that reports on its files. Any fault of a file skips it, and the run goes on even if none is left.
    pub fn for_checking() -> Self {
        Self { by_file: Some(HashMap::new()), ..Self::new(true) }
    }

    pub fn is_checking(&self) -> bool {
        self.by_file.is_some()
    }

    /// Adds a warning that names no setting.
    pub fn warn(&mut self, file: &str, message: &str) {
        self.advise(file, message.to_owned().into());
    }

    /// Adds a warning that may have remedies.
    pub fn advise(&mut self, file: &str, warning: Warning) {
        if let Some(by_file) = &mut self.by_file {
            by_file.entry(file.to_owned()).or_default().push(warning.text.clone());
        }
        let order = self.warnings.len();
        match self.warnings.get_mut(&warning.text) {
            Some(repeated) => {
                repeated.other_files += 1;
                // A reader argument must now reach several files.
                repeated.warning.remedies.iter_mut().for_each(|remedy| remedy.file = None);
            }
            None => {
                let text = warning.text.clone();
                self.warnings
                    .insert(text, Repeated { warning, order, first_file: file.to_owned(), other_files: 0 });
            }
        }
    }

    /// Records a file's own failure under `ignoreFailures`, and returns any other error.
    pub fn skip_or_fail(&mut self, error: Error) -> Result<()> {
        use ErrorCode::{Crs, Damaged, Denied, Io, NoData, NotFound, TooLarge, Unsupported};
        let is_skipped = match error.code {
            Damaged | Denied | Io | NotFound | Unsupported => self.ignore_failures,
            Crs | NoData | TooLarge => self.is_checking(),
            _ => false,
        };
        match (error.code, &error.file) {
            (code, Some(file)) if is_skipped => {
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

    /// `None` if `file` failed and is skipped.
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

    /// Every warning in order, each with the names of its files.
    pub fn all_warnings(&self) -> Vec<Warning> {
        let mut warnings: Vec<_> = self.warnings.values().collect();
        swathe_core::sort::by_key(&mut warnings, |repeated| repeated.order);
        let named = |Repeated { warning, first_file, other_files, .. }: &Repeated| {
            let files = match other_files {
                0 => first_file.clone(),
                _ => format!("{first_file} and {}", counted(*other_files, "other file")),
            };
            warning.clone().within(files)
        };
        warnings.into_iter().map(named).collect()
    }

    /// For a result's `warnings`.
    pub fn warnings(&self) -> Vec<String> {
        Warning::texts(&self.all_warnings())
    }

    /// For a result's `advice`.
    pub fn advice(&self) -> Vec<Warning> {
        Warning::advice(self.all_warnings())
    }
}
