//! The engine's view of hooks that users write.

mod points;

use std::sync::Arc;

use swathe_core::{CustomHook, Declaration, Error, ErrorCode, Host};

pub use self::points::Handover;

#[derive(Clone)]
pub struct Custom {
    pub hook: Arc<dyn CustomHook>,
    pub declared: Declaration,
}

impl Custom {
    /// The host's custom hooks, newest first, since the newest hook of a name is the one that is
    /// used.
    pub fn all(host: &impl Host) -> Vec<Self> {
        host.hooks().into_iter().rev().map(|hook| Self { declared: hook.declaration(), hook }).collect()
    }

    pub fn find(host: &impl Host, name: &str) -> Option<Self> {
        Self::all(host).into_iter().find(|custom| custom.declared.name == name)
    }
}

/// Marks an error as a hook's failure, so that ignoring failures does not skip it as a bad input.
pub fn failure(error: Error) -> Error {
    let code = if error.code == ErrorCode::Cancelled { error.code } else { ErrorCode::HookFailed };
    Error { code, ..error }
}
