//! A member of a zip as a file, in bounded memory. Reads should move forward, since one that goes back unpacks the
//! member again from its start.

use std::ops::Range;

use futures::{FutureExt, future::LocalBoxFuture, lock::Mutex};
use swathe_core::{File, Result, fail};
use swathe_formats::archive::{Event, Section, Unpacker};

const READ_BYTES: u64 = 1 << 20;

/// A read that reaches the member's end checks its CRC.
pub struct Inflating<'a> {
    archive: &'a dyn File,
    section: &'a Section,
    progress: Mutex<Progress>,
}

struct Progress {
    unpacker: Unpacker,
    unread: Range<u64>,
    is_hungry: bool,
    is_finished: bool,
    /// The position in the member of the first of `bytes`.
    start: u64,
    bytes: Vec<u8>,
}

impl Progress {
    fn new(section: &Section) -> Self {
        let (unpacker, unread) = (Unpacker::new(section.clone()), section.range.clone());
        Self { unpacker, unread, is_hungry: true, is_finished: false, start: 0, bytes: Vec::new() }
    }

    async fn step(&mut self, archive: &dyn File) -> Result<()> {
        let mut events = Vec::new();
        if self.is_hungry && self.unread.is_empty() {
            self.is_finished = true;
            return self.unpacker.finish(&mut events);
        }
        if self.is_hungry {
            let end = self.unread.end.min(self.unread.start.saturating_add(READ_BYTES));
            self.unpacker.feed(archive.read(self.unread.start..end).await?);
            self.unread.start = end;
        }
        self.is_hungry = self.unpacker.step(&mut events)?;
        for event in events {
            if let Event::Bytes(more) = event {
                self.bytes.extend_from_slice(&more);
            }
        }
        Ok(())
    }
}

impl<'a> Inflating<'a> {
    pub fn new(archive: &'a dyn File, section: &'a Section) -> Self {
        Self { archive, section, progress: Mutex::new(Progress::new(section)) }
    }

    async fn unpack(&self, range: Range<u64>) -> Result<Vec<u8>> {
        if range.start > range.end || range.end > self.size() {
            fail!(Damaged, "member `{}` is cut short", self.name());
        }
        let mut progress = self.progress.lock().await;
        if range.start < progress.start {
            *progress = Progress::new(self.section);
        }
        loop {
            let passed = (range.start - progress.start).min(progress.bytes.len() as u64);
            progress.bytes.drain(..passed as usize);
            progress.start += passed;
            let is_enough = progress.start + progress.bytes.len() as u64 >= range.end;
            if is_enough && (range.end < self.size() || progress.is_finished) {
                return Ok(progress.bytes[..(range.end - range.start) as usize].to_vec());
            }
            progress.step(self.archive).await?;
        }
    }
}

impl File for Inflating<'_> {
    fn name(&self) -> &str {
        self.section.name.as_deref().unwrap_or_default()
    }

    fn size(&self) -> u64 {
        self.section.promised.map_or(0, |(size, _)| size)
    }

    fn read(&self, range: Range<u64>) -> LocalBoxFuture<'_, Result<Vec<u8>>> {
        self.unpack(range).boxed_local()
    }

    fn read_beside<'a>(&'a self, _: &'a str, _: u64) -> LocalBoxFuture<'a, Result<Option<Vec<u8>>>> {
        std::future::ready(Ok(None)).boxed_local()
    }
}
