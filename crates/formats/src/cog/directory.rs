//! TIFF and BigTIFF image file directories, little-endian.

use std::collections::BTreeMap;

/// Fields by tag, which is the order that TIFF requires.
pub type Directory = BTreeMap<u16, Field>;

const TILE_TABLES: [u16; 2] = [324, 325];

pub enum Field {
    Ascii(String),
    Shorts(Vec<u16>),
    Longs(Vec<u32>),
    Doubles(Vec<f64>),
    /// File offsets: 4 bytes each in TIFF, and 8 in BigTIFF.
    Offsets(Vec<u64>),
}

impl Field {
    /// The TIFF type, the number of values and their bytes.
    fn encode(&self, word: usize) -> (u16, usize, Vec<u8>) {
        match self {
            Self::Ascii(text) => (2, text.len() + 1, [text.as_bytes(), &[0]].concat()),
            Self::Shorts(values) => {
                (3, values.len(), values.iter().flat_map(|value| value.to_le_bytes()).collect())
            }
            Self::Longs(values) => {
                (4, values.len(), values.iter().flat_map(|value| value.to_le_bytes()).collect())
            }
            Self::Doubles(values) => {
                (12, values.len(), values.iter().flat_map(|value| value.to_le_bytes()).collect())
            }
            Self::Offsets(values) => {
                let bytes = values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(word));
                (if word == 8 { 16 } else { 4 }, values.len(), bytes.collect())
            }
        }
    }
}

/// Encodes the file's signature, `note` and the directories. The long tile tables go last, so that a reader's first
/// request finds every directory.
pub fn serialise(directories: &[Directory], note: &str, big: bool) -> Vec<u8> {
    let word = if big { 8 } else { 4 };
    let put =
        |file: &mut Vec<u8>, value: usize, width: usize| file.extend(&(value as u64).to_le_bytes()[..width]);
    let point_here = |file: &mut Vec<u8>, pointer: usize| {
        file.resize(file.len().next_multiple_of(2), 0);
        let here = (file.len() as u64).to_le_bytes();
        file[pointer..][..word].copy_from_slice(&here[..word]);
    };
    let append = |file: &mut Vec<u8>, values: Vec<(usize, Vec<u8>)>| {
        for (pointer, bytes) in values {
            point_here(file, pointer);
            file.extend(bytes);
        }
    };

    let mut file = if big { b"II\x2b\0\x08\0\0\0".to_vec() } else { b"II\x2a\0".to_vec() };
    let mut link = file.len();
    put(&mut file, 0, word);
    file.extend(note.as_bytes());
    let mut tables = Vec::new();
    for directory in directories {
        point_here(&mut file, link);
        put(&mut file, directory.len(), if big { 8 } else { 2 });
        let mut values = Vec::new();
        for (tag, field) in directory {
            let (kind, count, bytes) = field.encode(word);
            file.extend([tag.to_le_bytes(), kind.to_le_bytes()].as_flattened());
            put(&mut file, count, word);
            let slot = file.len();
            put(&mut file, 0, word);
            if bytes.len() <= word {
                file[slot..][..bytes.len()].copy_from_slice(&bytes);
            } else if TILE_TABLES.contains(tag) {
                tables.push((slot, bytes));
            } else {
                values.push((slot, bytes));
            }
        }
        link = file.len();
        put(&mut file, 0, word);
        append(&mut file, values);
    }
    append(&mut file, tables);
    file
}
