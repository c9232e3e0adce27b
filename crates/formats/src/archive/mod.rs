//! Zip, tar and gzip files, as sections that each unpack in one pass and on their own.

mod tar;
mod unpacker;
mod zip;

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use swathe_core::{File, Grouped, Result, fail};

pub use self::unpacker::Unpacker;
use crate::inflate::{Compression, GZIP_SIGNATURE};

/// The limit on members, since each becomes an entry that is held in memory.
const MAX_MEMBERS: u64 = 250_000;

/// A kind of archive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Zip or zip64.
    Zip,
    /// Tar, plain or gzipped.
    Tar,
    /// One file, gzipped.
    Gzip,
}

/// A byte range that unpacks on its own: one member of a zip, or a whole tar or gzip file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Section {
    /// The section's bytes in the archive.
    pub range: Range<u64>,
    /// The name of the section's only member. None for a tar, which names its members itself.
    pub name: Option<String>,
    /// The unpacked size and CRC-32, if the archive's directory states them.
    pub promised: Option<(u64, u32)>,
    compression: Compression,
}

/// What an archive holds.
pub struct Contents {
    /// The sections that may hold a wanted member.
    pub sections: Vec<Section>,
    /// The names of links, which are in no section.
    pub links: Vec<String>,
}

/// One step in unpacking a section.
#[derive(Serialize, Deserialize)]
pub enum Event {
    /// A new member begins, with this name. The previous member has ended.
    Member(String),
    /// More bytes of the current member.
    Bytes(ByteBuf),
    /// The name of a link or a device.
    Link(String),
}

impl Kind {
    /// The kind of archive that a file name's extension indicates.
    pub fn of(name: &str) -> Option<Self> {
        let endings = [
            (".zip", Self::Zip),
            (".tar", Self::Tar),
            (".tgz", Self::Tar),
            (".tar.gz", Self::Tar),
            (".gz", Self::Gzip),
        ];
        let name = name.to_ascii_lowercase();
        endings.into_iter().find(|(ending, _)| name.ends_with(ending)).map(|(_, kind)| kind)
    }

    /// Lists the archive's sections. `was_decoded` means that a server sent a gzip file as `Content-Encoding: gzip`, so
    /// that it arrived already inflated.
    pub async fn contents(
        self,
        file: &dyn File,
        name: &str,
        was_decoded: bool,
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> Result<Contents> {
        if self == Self::Zip {
            return zip::contents(file, is_wanted).await;
        }
        let is_gzip = file.read(0..file.size().min(2)).await? == GZIP_SIGNATURE;
        if self == Self::Gzip && !is_gzip && !was_decoded {
            fail!(Damaged, "it is not a gzip file");
        }
        let section = Section {
            range: 0..file.size(),
            name: name.rsplit_once('.').filter(|_| self == Self::Gzip).map(|(stem, _)| stem.to_owned()),
            promised: None,
            compression: if is_gzip { Compression::Gzip } else { Compression::None },
        };
        let is_wanted = section.name.as_deref().is_none_or(is_wanted);
        Ok(Contents { sections: is_wanted.then_some(section).into_iter().collect(), links: Vec::new() })
    }
}

fn check_count(members: u64) -> Result<()> {
    if members > MAX_MEMBERS {
        fail!(TooLarge, "the limit for an archive is {} members", Grouped(MAX_MEMBERS));
    }
    Ok(())
}
