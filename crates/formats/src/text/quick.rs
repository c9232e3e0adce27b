//! The fast path for ordinary lines. It parses as it scans, and leaves any unusual line to the full decoder.

use super::{
    MAX_LINE_BYTES,
    dialect::Dialect,
    fields::{Delimiter, is_comment, starts_with_total},
    number::leading,
    spelled::lost_of,
};
use crate::texts::Lost;

/// Lines per call. A WebAssembly engine switches to optimised code only between calls, and optimises a small function
/// sooner.
const BATCH_LINES: usize = 1024;
const ANY_DIALECT: u8 = 0;

/// One of a line's fields, and its values so far.
#[derive(Clone, Default)]
pub struct Slot {
    pub role: FieldRole,
    pub values: Vec<f64>,
    /// The worst loss so far in reading this field as a number.
    pub lost: Option<Lost>,
}

/// What a field must hold. If one field has two roles, the later variant applies.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum FieldRole {
    #[default]
    Unused,
    /// Anything; what is not a number becomes NaN.
    Extra,
    /// A number, or none.
    Optional,
    /// A whole number from 0 to 255, or none.
    Byte,
    Coordinate,
}

impl FieldRole {
    pub fn of(name: &str) -> Self {
        match name {
            "x" | "y" | "z" => Self::Coordinate,
            "classification" | "withheld" => Self::Byte,
            "w" | "u" => Self::Optional,
            _ => Self::Extra,
        }
    }
}

/// Reads plain lines from `at` on into `slots`, one slot for each field. Returns where it stopped and how many lines it
/// read. The line that stopped it may have left values in some slots.
pub fn read_lines(dialect: &Dialect, text: &[u8], mut at: usize, slots: &mut [Slot]) -> (usize, usize) {
    let (delimiter, mark) = (dialect.delimiter, dialect.notation.mark);
    let batch = match (delimiter.0, mark) {
        (b',', b'.') => batch::<b','>,
        (b',', _) => return (at, 0),
        (b' ', b'.') => batch::<b' '>,
        _ => batch::<ANY_DIALECT>,
    };
    let (mut total, mut count) = (0, BATCH_LINES);
    while count == BATCH_LINES {
        (at, count) = batch(text, at, slots, delimiter, mark);
        total += count;
    }
    (at, total)
}

/// The usual delimiters each get a loop with their bytes, and the decimal point, as constants.
#[inline(never)]
fn batch<const DIALECT: u8>(
    text: &[u8],
    mut at: usize,
    slots: &mut [Slot],
    delimiter: Delimiter,
    mark: u8,
) -> (usize, usize) {
    let (delimiter, mark) =
        if DIALECT == ANY_DIALECT { (delimiter, mark) } else { (Delimiter(DIALECT), b'.') };
    for count in 0..BATCH_LINES {
        match line(text, at, slots, delimiter, mark) {
            Some(next) if next - at <= MAX_LINE_BYTES => at = next,
            _ => return (at, count),
        }
    }
    (at, BATCH_LINES)
}

/// Returns where the next line starts.
#[inline(always)]
fn line(text: &[u8], mut at: usize, slots: &mut [Slot], delimiter: Delimiter, mark: u8) -> Option<usize> {
    if slots.first()?.role == FieldRole::Unused {
        let line = text.get(delimiter.skip_padding(text, at)..)?;
        // A byte-order mark may hide a comment.
        if is_comment(line)
            || starts_with_total(line.strip_prefix(b"\"").unwrap_or(line))
            || line.starts_with(b"\xef")
        {
            return None;
        }
    }
    let mut left = slots.len();
    for slot in slots {
        let mut is_quoted = false;
        // Padding and quotes sort below all that can begin a number.
        if *text.get(at)? <= b'"' {
            at = delimiter.skip_padding(text, at);
            is_quoted = *text.get(at)? == b'"';
            at += usize::from(is_quoted);
        }
        if slot.role == FieldRole::Unused {
            at = skip(text, at, delimiter, is_quoted)?;
        } else {
            let value;
            (value, at) = match leading(text, at, mark) {
                Some(number) if slot.role == FieldRole::Coordinate => number,
                Some((value, end)) if slot.role == FieldRole::Extra => {
                    if let lost @ Some(_) = lost_of(text.get(at..end)?, value) {
                        slot.lost = slot.lost.max(lost);
                    }
                    (value, end)
                }
                Some((value, _)) if slot.role == FieldRole::Byte && f64::from(value as u8) != value => {
                    return None;
                }
                Some(number) => number,
                // Unless the field is empty, the test for its end fails.
                None if slot.role != FieldRole::Coordinate && delimiter != Delimiter::BLANKS => {
                    (f64::NAN, at)
                }
                None => return None,
            };
            slot.values.push(value);
        }
        if is_quoted {
            at = (*text.get(at)? == b'"').then_some(at + 1)?;
        }
        left -= 1;
        if left > 0 {
            let byte = *text.get(at)?;
            at = (byte == delimiter.0 || (delimiter == Delimiter::BLANKS && byte == b'\t'))
                .then_some(at + 1)?;
        }
    }
    if *text.get(at)? == b'\n' {
        return Some(at + 1);
    }
    at = delimiter.skip_padding(text, at);
    match text.get(at..)? {
        [b'\r', b'\n', ..] => Some(at + 2),
        [b'\r' | b'\n', ..] => Some(at + 1),
        _ => None,
    }
}

/// Returns where a field that is not needed ends.
#[inline(always)]
fn skip(text: &[u8], start: usize, delimiter: Delimiter, is_quoted: bool) -> Option<usize> {
    let mut rest = text.get(start..)?.iter();
    if is_quoted {
        return Some(start + rest.position(|byte| matches!(byte, b'"' | b'\n' | b'\r'))?);
    }
    let length = rest.position(|&byte| delimiter.ends_field(byte) || byte == b'#')?;
    (length > 0 || delimiter != Delimiter::BLANKS).then_some(start + length)
}
