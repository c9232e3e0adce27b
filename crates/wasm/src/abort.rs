//! Stops a request or a program when the future that waits for it is dropped.

use wasm_bindgen::prelude::*;
use web_sys::{AbortController, AbortSignal};

use crate::session::Session;

/// An `AbortController` that fires on drop. The session knows it too, since nothing is dropped after a trap.
pub struct AbortOnDrop {
    controller: AbortController,
    session: Session,
    is_armed: bool,
}

impl AbortOnDrop {
    pub fn new(session: &Session) -> Self {
        let controller = AbortController::new().unwrap_throw();
        session.controllers().add(&controller);
        Self { controller, session: session.clone(), is_armed: true }
    }

    pub fn signal(&self) -> AbortSignal {
        self.controller.signal()
    }

    /// Drops it without aborting.
    pub fn disarm(mut self) {
        self.is_armed = false;
    }
}

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.session.controllers().delete(&self.controller);
        if self.is_armed {
            self.controller.abort();
        }
    }
}
