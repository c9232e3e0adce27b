//! The variable-length records, before and after the points, that say how to read a file.

use std::ops::Range;

use swathe_core::{File, Result, fail};
use swathe_crs::GeoKeys;

use super::{Header, array, text};

/// The limit on records. Real files have at most a few hundred.
const MAX_RECORDS: u32 = 100_000;
/// The limit on the payloads that are read. The largest real ones are a few kilobytes of WKT.
const MAX_PAYLOAD: u64 = 1 << 20;
const READ_AHEAD: u64 = 16 << 10;
/// The bytes before an extended record's payload.
pub const EVLR_HEAD: u64 = 60;

/// The payloads that reading needs. If a record is repeated the last one counts, since appended records supersede.
#[derive(Default)]
pub struct Records {
    pub laszip: Option<Vec<u8>>,
    pub wkt: Option<String>,
    pub keys: Option<GeoKeys>,
    /// Some producers spread the descriptions over several records; here they are joined.
    pub extra_bytes: Vec<u8>,
    pub listed: Vec<Listed>,
}

/// The identity and position of one variable-length record.
#[derive(Clone)]
pub struct Listed {
    pub user: String,
    pub number: u16,
    pub extended: bool,
    /// The bytes of the record's header and payload.
    pub place: Range<u64>,
}

#[derive(Clone, Copy)]
enum VlrKind {
    Laszip,
    Wkt,
    KeyDirectory,
    KeyDoubles,
    KeyAscii,
    ExtraBytes,
}

impl Records {
    pub async fn read(
        file: &dyn File,
        header: &Header,
        recover: bool,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let mut records = Self::default();
        match records.walk(file, header.length..header.points_start, header.vlr_count, false).await {
            Err(error) if recover && error.code == swathe_core::ErrorCode::Damaged => {
                warnings.push(error.message)
            }
            result => result?,
        }
        if header.evlr_count > 0 {
            // An offset that was never written must not be read as a record.
            let start = if header.evlr_start < header.points_start { file.size() } else { header.evlr_start };
            match records.walk(file, start..file.size(), header.evlr_count, true).await {
                Err(error) if error.code == swathe_core::ErrorCode::Damaged => {
                    warnings.push(format!("{}; a CRS kept there is lost", error.message));
                }
                result => result?,
            }
        }
        Ok(records)
    }

    async fn walk(&mut self, file: &dyn File, area: Range<u64>, count: u32, extended: bool) -> Result<()> {
        let (name, head_length) =
            if extended { ("extended record", EVLR_HEAD) } else { ("variable-length record", 54) };
        if count > MAX_RECORDS {
            fail!(Damaged, "the header claims {count} {name}s, and the limit is {MAX_RECORDS}");
        }
        let (mut at, mut block_start, mut block) = (area.start, area.start, Vec::new());
        let mut kept = 0;
        for number in 1..=count {
            let room = area.end.saturating_sub(at);
            if room < head_length {
                fail!(Damaged, "{name} {number} of {count} is missing");
            }
            if at + head_length > block_start + block.len() as u64 {
                (block_start, block) = (at, file.read(at..at + room.min(READ_AHEAD)).await?);
            }
            let rest = &block[(at - block_start) as usize..];
            let length = match extended {
                true => u64::from_le_bytes(array(rest, 20)),
                false => u16::from_le_bytes(array(rest, 20)).into(),
            };
            if length > room - head_length {
                fail!(Damaged, "{name} {number} of {count} is cut short");
            }
            let (user, id) = (text(&rest[2..18]), u16::from_le_bytes(array(rest, 18)));
            let kind = kind(&user, id);
            self.listed.push(Listed { user, number: id, extended, place: at..at + head_length + length });
            at += head_length;
            if let Some(kind) = kind {
                kept += length;
                if kept > MAX_PAYLOAD {
                    fail!(Damaged, "{name} {number} of {count} claims an absurd {length} bytes");
                }
                match rest[head_length as usize..].get(..length as usize) {
                    Some(payload) => self.keep(kind, payload),
                    None => self.keep(kind, &file.read(at..at + length).await?),
                }
            }
            at += length;
        }
        Ok(())
    }

    fn keep(&mut self, kind: VlrKind, payload: &[u8]) {
        let blank = || GeoKeys { directory: Vec::new(), doubles: Vec::new(), ascii: String::new() };
        match kind {
            _ if payload.is_empty() => {}
            VlrKind::Laszip => self.laszip = Some(payload.to_vec()),
            VlrKind::Wkt => self.wkt = Some(text(payload)),
            VlrKind::KeyDirectory => {
                let words = payload.as_chunks().0.iter().copied().map(u16::from_le_bytes);
                self.keys.get_or_insert_with(blank).directory = words.collect();
            }
            VlrKind::KeyDoubles => {
                let doubles = payload.as_chunks().0.iter().copied().map(f64::from_le_bytes);
                self.keys.get_or_insert_with(blank).doubles = doubles.collect();
            }
            // Keys point into this text by byte offset, so each byte must stay one byte.
            VlrKind::KeyAscii => {
                let characters =
                    payload.iter().map(|&byte| if byte.is_ascii() { char::from(byte) } else { '?' });
                self.keys.get_or_insert_with(blank).ascii = characters.collect();
            }
            VlrKind::ExtraBytes => self.extra_bytes.extend_from_slice(payload),
        }
    }
}

fn kind(user: &str, record: u16) -> Option<VlrKind> {
    match (user, record) {
        ("laszip encoded", 22204) => Some(VlrKind::Laszip),
        ("LASF_Projection" | "liblas", 2112) => Some(VlrKind::Wkt),
        ("LASF_Projection", 34735) => Some(VlrKind::KeyDirectory),
        ("LASF_Projection", 34736) => Some(VlrKind::KeyDoubles),
        ("LASF_Projection", 34737) => Some(VlrKind::KeyAscii),
        ("LASF_Spec", 4) => Some(VlrKind::ExtraBytes),
        _ => None,
    }
}
