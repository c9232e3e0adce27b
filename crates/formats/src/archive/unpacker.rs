//! Unpacks a section into its members' bytes, in bounded memory.

use swathe_core::{Result, fail};

use super::{Event, Section, tar::Tar};
use crate::inflate::Inflater;

const STEP_BYTES: u64 = 1 << 20;
/// The first step is short, so that a small file does not pay for a large buffer.
const FIRST_STEP_BYTES: u64 = 32 << 10;

/// Unpacks one section, whose bytes it is fed in order.
pub struct Unpacker {
    section: Section,
    inflater: Inflater,
    tar: Option<Tar>,
    has_begun: bool,
    size: u64,
    crc: u32,
}

impl Unpacker {
    /// An unpacker that has been fed nothing yet.
    pub fn new(section: Section) -> Self {
        let (inflater, tar) = (Inflater::new(section.compression), section.name.is_none().then(Tar::new));
        Self { section, inflater, tar, has_begun: false, size: 0, crc: 0 }
    }

    /// Supplies the next bytes. Call this only after [`step`](Self::step) has asked for more.
    pub fn feed(&mut self, input: Vec<u8>) {
        self.inflater.feed(input);
    }

    /// How many bytes have been inflated so far.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Unpacks about a megabyte into `events`. Returns whether more input is needed.
    pub fn step(&mut self, events: &mut Vec<Event>) -> Result<bool> {
        self.try_step(events).map_err(|error| self.naming_member(error))
    }

    fn try_step(&mut self, events: &mut Vec<Event>) -> Result<bool> {
        self.begin(events);
        let promised = self.section.promised.map(|(size, _)| size);
        let most =
            promised.map_or(self.size.max(FIRST_STEP_BYTES), |size| (size - self.size).saturating_add(1));
        let mut bytes = Vec::new();
        let needs_feeding = self.inflater.inflate(&mut bytes, most.min(STEP_BYTES) as usize)?;
        self.size += bytes.len() as u64;
        if let Some(promised) = promised {
            if self.size > promised {
                fail!(Damaged, "it is longer than the archive says");
            }
            self.crc = zlib_rs::crc32::crc32(self.crc, &bytes);
        }
        match &mut self.tar {
            Some(tar) => tar.split(&bytes, events)?,
            None => events.push(Event::Bytes(bytes.into())),
        }
        Ok(needs_feeding)
    }

    /// Checks the whole section. Until this has passed, no member can be trusted.
    pub fn finish(&mut self, events: &mut Vec<Event>) -> Result<()> {
        self.begin(events);
        let check = || {
            self.inflater.finish()?;
            if self.section.promised.is_some_and(|promised| promised != (self.size, self.crc)) {
                fail!(Damaged, "its size or CRC is not the one that the archive gives");
            }
            self.tar.as_ref().map_or(Ok(()), Tar::finish)
        };
        check().map_err(|error| self.naming_member(error))
    }

    fn begin(&mut self, events: &mut Vec<Event>) {
        if !std::mem::replace(&mut self.has_begun, true) {
            events.extend(self.section.name.clone().map(Event::Member));
        }
    }

    fn naming_member(&self, error: swathe_core::Error) -> swathe_core::Error {
        self.section.name.iter().fold(error, |error, name| error.within(format_args!("member `{name}`")))
    }
}
