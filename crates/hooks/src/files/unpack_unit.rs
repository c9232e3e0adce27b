//! Unpacking a small section of an archive in one go.

use serde::{Deserialize, Serialize};
use swathe_core::{Chunk, Result, Unit};
use swathe_formats::archive::{Event, Section, Unpacker};

/// Unpacks a section from all of its bytes.
#[derive(Serialize, Deserialize)]
pub struct UnpackUnit(pub Section);

impl UnpackUnit {
    /// The most bytes that one unit may unpack to.
    pub const MAX_BYTES: u64 = 16 << 20;
}

impl Unit for UnpackUnit {
    const KIND: &'static str = "unpack";
    /// The unpacked events, or `None` if the section proves too large.
    type Report = Option<Vec<Event>>;

    fn run(self, input: Vec<u8>) -> Result<(Self::Report, Option<Chunk>)> {
        let (mut unpacker, mut events) = (Unpacker::new(self.0), Vec::new());
        unpacker.feed(input);
        while !unpacker.step(&mut events)? {
            if unpacker.size() > Self::MAX_BYTES {
                return Ok((None, None));
            }
        }
        unpacker.finish(&mut events)?;
        Ok((Some(events), None))
    }
}
