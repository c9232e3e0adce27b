//! The records of ISO 8211, each of which is a directory of tagged fields.

use swathe_core::{Error, ErrorCode, Result};

const LEADER_BYTES: usize = 24;

/// A record's fields in order, each as its tag and its bytes without their terminator.
pub struct Record<'a>(Vec<(&'a [u8], &'a [u8])>);

impl<'a> Record<'a> {
    /// Takes the record that `bytes` start with.
    pub fn take(bytes: &mut &'a [u8]) -> Result<Self> {
        Self::parse(bytes).ok_or_else(damaged)
    }

    fn parse(bytes: &mut &'a [u8]) -> Option<Self> {
        let leader = bytes.get(..LEADER_BYTES).filter(|leader| matches!(leader[6], b'L' | b'D'))?;
        let start = number(&leader[12..17])?;
        let [length_digits, position_digits, tag_bytes] = [20, 21, 23].map(|at| number(&leader[at..=at]));
        let (length_digits, tag_bytes) = (length_digits?, tag_bytes.filter(|&bytes| bytes > 0)?);
        let (directory, area) = (bytes.get(LEADER_BYTES..start.checked_sub(1)?)?, bytes.get(start..)?);
        let (mut fields, mut end) = (Vec::new(), 0);
        for entry in directory.chunks_exact(tag_bytes + length_digits + position_digits?) {
            let (tag, digits) = entry.split_at(tag_bytes);
            let (length, position) = (number(&digits[..length_digits])?, number(&digits[length_digits..])?);
            if position < end {
                return None;
            }
            fields.push((tag, area.get(position..)?.get(..length)?.split_last()?.1));
            end = position + length;
        }
        // A record of over 99,999 bytes states no length.
        *bytes = bytes.get(number(&leader[..5])?.max(start + end)..)?;
        Some(Self(fields))
    }

    pub fn all(&self, tag: &'static [u8]) -> impl Iterator<Item = &'a [u8]> {
        self.0.iter().filter(move |(own, _)| *own == tag).map(|&(_, bytes)| bytes)
    }

    pub fn first(&self, tag: &'static [u8]) -> Option<&'a [u8]> {
        self.all(tag).next()
    }

    /// The repeated items of `N` bytes in the fields of one tag.
    pub fn items<const N: usize>(&self, tag: &'static [u8]) -> Result<Vec<[u8; N]>> {
        let mut items = Vec::new();
        for field in self.all(tag) {
            let (whole, []) = field.as_chunks() else { return Err(damaged()) };
            items.extend(whole);
        }
        Ok(items)
    }
}

fn damaged() -> Error {
    ErrorCode::Damaged.error("a record is cut short or damaged")
}

pub fn number(digits: &[u8]) -> Option<usize> {
    str::from_utf8(digits).ok()?.trim().parse().ok()
}
