//! One error type for every crate, with a code that scripts can rely on.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Remedy, RemedyKind};

/// The result of anything in Swathe that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong. The snake-case names are stable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorCode {
    /// An option, hook or argument is unknown or has a bad value.
    InvalidArgument,
    /// A region cannot be parsed or is reversed.
    InvalidRegion,
    /// An input does not exist.
    NotFound,
    /// A server refused access.
    Denied,
    /// Reading or writing failed.
    Io,
    /// An input is cut short or contradicts itself.
    Damaged,
    /// An input is in a format, or uses a feature, that Swathe does not read.
    Unsupported,
    /// A coordinate reference system is unknown or missing, or the sources' systems do not fit together.
    Crs,
    /// A stated limit of size or memory was passed.
    TooLarge,
    /// No point reached the result.
    NoData,
    /// The output exists and `overwrite` is not set.
    OutputExists,
    /// A custom hook threw, or gave back something that cannot be used.
    HookFailed,
    /// The run was cancelled.
    Cancelled,
    /// A fault in Swathe itself.
    Internal,
}

impl ErrorCode {
    /// An error of this kind. The message states the cause. A setting that cures it is a [`Remedy`].
    pub fn error(self, message: impl Into<String>) -> Error {
        Error { code: self, message: message.into(), file: None, remedies: Vec::new() }
    }
}

/// A failure, its cause and the file it concerns.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    /// The kind of failure.
    pub code: ErrorCode,
    /// The cause, without the file's name or the remedies.
    pub message: String,
    /// The input or output concerned.
    pub file: Option<String>,
    /// Settings, any one of which gets past the failure.
    #[serde(default)]
    pub remedies: Vec<Remedy>,
}

impl Error {
    /// Names the file, unless the error already names one.
    #[must_use]
    pub fn in_file(mut self, file: &str) -> Self {
        let file = self.file.get_or_insert_with(|| file.to_owned());
        for remedy in self.remedies.iter_mut().filter(|remedy| remedy.kind == RemedyKind::ReaderArgument) {
            remedy.file.get_or_insert_with(|| file.clone());
        }
        self
    }

    /// Adds a remedy.
    #[must_use]
    pub fn with(mut self, remedy: Remedy) -> Self {
        self.remedies.push(remedy);
        match self.file.clone() {
            Some(file) => self.in_file(&file),
            None => self,
        }
    }

    /// The cause and then the remedies, with the names that JavaScript and recipes use.
    pub fn advice(&self) -> String {
        Remedy::advise(&self.message, &self.remedies, |remedy| {
            let is_switch = remedy.is_switch() && remedy.kind != RemedyKind::ReaderArgument;
            let setting =
                if is_switch || remedy.value.is_none() { remedy.name.clone() } else { remedy.assignment() };
            match remedy.file.as_ref().filter(|&file| Some(file) != self.file.as_ref()) {
                Some(file) => format!("`{setting}` for {file}"),
                None => format!("`{setting}`"),
            }
        })
    }

    /// Puts `context` ahead of the cause.
    #[must_use]
    pub fn within(mut self, context: impl fmt::Display) -> Self {
        self.message = format!("{context}: {}", self.message);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => write!(f, "{file}: {}", self.advice()),
            None => f.write_str(&self.advice()),
        }
    }
}

impl std::error::Error for Error {}

/// Returns early with an [`Error`]: `fail!(Damaged, "chunk {index} is cut short")`. Remedies come first, in
/// brackets: `fail!(OutputExists, [Remedy::option("overwrite", "replace it")], "it already exists")`.
#[macro_export]
macro_rules! fail {
    ($code:ident, [$($remedy:expr),+ $(,)?], $($message:tt)+) => {
        return Err($crate::ErrorCode::$code.error(format!($($message)+))$(.with($remedy))+)
    };
    ($code:ident, $($message:tt)+) => {
        return Err($crate::ErrorCode::$code.error(format!($($message)+)))
    };
}

/// The error for a name that is not among `known`, with the nearest match.
pub fn unknown_name<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    let known: Vec<&str> = known.into_iter().collect();
    let likeness = |other: &str| strsim::jaro_winkler(&name.to_lowercase(), &other.to_lowercase());
    let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let with_that_word: Vec<_> =
        known.iter().filter(|other| other.split(['_', '-']).any(|word| word == name)).collect();
    let hint = match nearest {
        Some(nearest) if likeness(nearest) > 0.75 => format!("did you mean `{nearest}`?"),
        _ if let [only] = with_that_word[..] => format!("did you mean `{only}`?"),
        _ => format!("the choices are {}", known.join(", ")),
    };
    ErrorCode::InvalidArgument.error(format!("unknown {what} `{name}`; {hint}"))
}
