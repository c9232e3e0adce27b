//! Running another program.

use std::{
    io::stderr,
    process::{Child, Command, Stdio},
    time::Duration,
};

use futures_timer::Delay;
use swathe_core::{Result, fail};

use crate::io_error::io_error;

const FIRST_WAIT: Duration = Duration::from_micros(500);
const LONGEST_WAIT: Duration = Duration::from_millis(50);

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}

/// Polls the child, because a thread that blocked on it would keep a cancellation from killing it.
pub async fn execute(program: &str, arguments: &[String]) -> Result<()> {
    let child = Command::new(program).args(arguments).stdin(Stdio::null()).stdout(stderr()).spawn();
    let (mut running, mut wait) = (Running(child.map_err(|cause| io_error("start it", &cause))?), FIRST_WAIT);
    loop {
        Delay::new(wait).await;
        wait = wait.mul_f32(1.2).min(LONGEST_WAIT);
        match running
            .0
            .try_wait()
            .map_err(|cause| io_error("wait for it", &cause))?
            .map(|status| status.code())
        {
            None => {}
            Some(Some(0)) => return Ok(()),
            Some(Some(code)) => fail!(Io, "it exited with status {code}"),
            Some(None) => fail!(Io, "it was ended by a signal"),
        }
    }
}
