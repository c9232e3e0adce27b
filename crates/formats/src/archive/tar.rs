//! Splitting a tar stream into its members.

use swathe_core::{ErrorCode, Result, fail};
use tar_core::{
    EntryType,
    parse::{ParseEvent, Parser},
};

use super::{Event, check_count};

const RECORD_BYTES: u64 = 512;
/// The limit on a member's headers, including a long name and attributes.
const MAX_HEADER_BYTES: usize = 256 << 10;

pub struct Tar {
    parser: Parser,
    header: Vec<u8>,
    /// The length at which `header` is worth parsing.
    needed: usize,
    /// The bytes of the current member that are still to come. The `padding` after them is skipped.
    data: u64,
    padding: u64,
    members: u64,
}

impl Tar {
    pub fn new() -> Self {
        let (parser, needed) = (Parser::with_defaults(), RECORD_BYTES as usize);
        Self { parser, header: Vec::new(), needed, data: 0, padding: 0, members: 0 }
    }

    pub fn split(&mut self, mut bytes: &[u8], events: &mut Vec<Event>) -> Result<()> {
        while !bytes.is_empty() && !self.parser.is_done() {
            let wanted = [self.data, self.padding].into_iter().find(|left| *left > 0);
            let length = wanted.unwrap_or((self.needed - self.header.len()) as u64).min(bytes.len() as u64);
            let part;
            (part, bytes) = bytes.split_at(length as usize);
            if self.data > 0 {
                self.data -= length;
                events.push(Event::Bytes(part.to_vec().into()));
            } else if self.padding > 0 {
                self.padding -= length;
            } else {
                self.header.extend_from_slice(part);
                if self.header.len() == self.needed {
                    self.parse_header(events)?;
                }
            }
        }
        Ok(())
    }

    fn parse_header(&mut self, events: &mut Vec<Event>) -> Result<()> {
        let damaged = |cause| ErrorCode::Damaged.error(format!("not a tar file, or a damaged one ({cause})"));
        match self.parser.parse(&self.header).map_err(damaged)? {
            ParseEvent::NeedData { min_bytes } => {
                self.needed = min_bytes.max(self.header.len() + 1);
                if self.needed > MAX_HEADER_BYTES {
                    fail!(TooLarge, "the limit for a member's header is {MAX_HEADER_BYTES} bytes");
                }
                return Ok(());
            }
            ParseEvent::Entry { entry, .. } => {
                let name = entry.path_lossy().into_owned();
                // The oldest tars mark a folder only by its slash.
                let is_folder = entry.is_dir() || name.ends_with('/');
                let is_file = !is_folder && (entry.is_file() || entry.entry_type == EntryType::Continuous);
                let Some(padded) = entry.size.checked_next_multiple_of(RECORD_BYTES) else {
                    fail!(Damaged, "member `{name}` has an impossible size");
                };
                self.data = if is_file { entry.size } else { 0 };
                self.padding = padded - self.data;
                if !is_folder {
                    events.push(if is_file { Event::Member(name) } else { Event::Link(name) });
                }
            }
            ParseEvent::SparseEntry { entry, .. } => {
                fail!(Unsupported, "member `{}` is a sparse file", entry.path_lossy())
            }
            ParseEvent::GlobalExtensions { .. } | ParseEvent::End { .. } => {}
        }
        self.header.clear();
        (self.needed, self.members) = (RECORD_BYTES as usize, self.members + 1);
        check_count(self.members)
    }

    /// Checks for the closing record of zeros, without which the tar may have been cut between two members.
    pub fn finish(&self) -> Result<()> {
        let is_closed =
            self.header.len() >= RECORD_BYTES as usize && self.header.iter().all(|byte| *byte == 0);
        if !self.parser.is_done() && !is_closed {
            fail!(Damaged, "the tar file is cut short");
        }
        Ok(())
    }
}
