//! Hooks that users write, as the pipeline sees them.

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
    /// The latest first, since of two with one name it is the one that is used.
    pub fn all(host: &impl Host) -> Vec<Self> {
        host.hooks().into_iter().rev().map(|hook| Self { declared: hook.declaration(), hook }).collect()
    }

    pub fn find(host: &impl Host, name: &str) -> Option<Self> {
        Self::all(host).into_iter().find(|custom| custom.declared.name == name)
    }
}

/// Whatever its code was, it is not an input's fault, and so not one that ignoring failures passes over.
pub fn failure(error: Error) -> Error {
    let code = if error.code == ErrorCode::Cancelled { error.code } else { ErrorCode::HookFailed };
    Error { code, ..error }
}
