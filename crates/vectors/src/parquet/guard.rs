//! Checks the lengths within a page that the `parquet` crate trusts. A damaged one would make it panic or allocate
//! gigabytes, and in WebAssembly neither can be caught.

use ::parquet::{
    basic::{Encoding, Type as Physical},
    column::page::Page,
    schema::types::ColumnDescriptor,
};

use crate::cursor::Cursor;

/// A length that no page has, and that a 32-bit offset can take without overflowing.
const ENDLESS: [u8; 4] = i32::MAX.to_le_bytes();
const MAX_BLOCK_VALUES: u64 = 1 << 20;

/// Makes a page's `contents` safe to decode. None if they are damaged.
pub fn guard(page: &mut Page, contents: &mut Vec<u8>, column: &ColumnDescriptor) -> Option<()> {
    let (count, mut rest) = (u64::from(page.num_values()), Cursor(contents));
    let encoding = match page {
        // The crate makes room for a dictionary's values before it reads them.
        Page::DictionaryPage { .. } if count > contents.len() as u64 => return None,
        Page::DictionaryPage { .. } => &mut Encoding::PLAIN,
        Page::DataPageV2 { def_levels_byte_len, rep_levels_byte_len, encoding, .. } => {
            rest.take(def_levels_byte_len.checked_add(*rep_levels_byte_len)? as usize).ok()?;
            encoding
        }
        Page::DataPage { def_level_encoding, rep_level_encoding, encoding, .. } => {
            for (most, encoding) in
                [(column.max_rep_level(), rep_level_encoding), (column.max_def_level(), def_level_encoding)]
            {
                match most {
                    0 => continue,
                    _ if *encoding == Encoding::RLE => rest.prefixed().ok()?,
                    _ => rest.take((count * u64::from(most.ilog2() + 1)).div_ceil(8) as usize).ok()?,
                };
            }
            encoding
        }
    };
    let start = contents.len() - rest.0.len();
    let stated = match *encoding {
        Encoding::DELTA_BINARY_PACKED => Some(delta_header(&mut rest)?[2]),
        Encoding::DELTA_LENGTH_BYTE_ARRAY => Some(pass_deltas(&mut rest, count)?),
        Encoding::DELTA_BYTE_ARRAY => {
            let (prefixes, suffixes) = (pass_deltas(&mut rest, count)?, pass_deltas(&mut rest, count)?);
            Some((prefixes == suffixes).then_some(prefixes)?)
        }
        _ => None,
    };
    // The crate gives the first of no deltas if it is asked for one, whereas it finds plain values missing.
    if stated == Some(0) {
        *encoding = Encoding::PLAIN;
        contents.truncate(start);
    }
    if *encoding == Encoding::PLAIN && column.physical_type() == Physical::BYTE_ARRAY {
        // The crate checks that an array fits, but not that its length does. So the last is followed by one that cannot.
        let (mut arrays, mut end) = (Cursor(&contents[start..]), start);
        while let Ok(array) = arrays.prefixed() {
            end += 4 + array.len();
        }
        contents.truncate(end);
        contents.reserve_exact(ENDLESS.len());
        contents.extend(ENDLESS);
    }
    Some(())
}

fn varint(cursor: &mut Cursor) -> Option<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = cursor.byte().ok()?;
        value |= u64::from(byte & 127) << shift;
        if byte < 128 {
            return Some(value);
        }
    }
    None
}

/// The values in a block, its miniblocks, and the values in all.
fn delta_header(cursor: &mut Cursor) -> Option<[u64; 3]> {
    let [block, miniblocks, count, _first] =
        [varint(cursor)?, varint(cursor)?, varint(cursor)?, varint(cursor)?];
    (block <= MAX_BLOCK_VALUES && (1..=block).contains(&miniblocks)).then_some([block, miniblocks, count])
}

/// Moves past a run of at most `most` deltas, and returns how many it has.
fn pass_deltas(cursor: &mut Cursor, most: u64) -> Option<u64> {
    let [block, miniblocks, count] = delta_header(cursor).filter(|&[.., count]| count <= most)?;
    let (each, mut left) = (block / miniblocks, count.saturating_sub(1));
    while left > 0 {
        varint(cursor)?;
        for &width in cursor.take(miniblocks as usize).ok()? {
            cursor.take(if left > 0 { (u64::from(width) * each / 8) as usize } else { 0 }).ok()?;
            left = left.saturating_sub(each);
        }
    }
    Some(count)
}
