//! Splitting a line into fields.
//!
//! CSV libraries know neither runs of blanks nor comments after values, and they let a stray quote swallow the
//! lines below it.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memchr2};
use serde::{Deserialize, Serialize};

use super::number::{is_number, is_spreadsheet_error};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const COMMENT_MARKS: &[u8] = b"#/%>";
const TOTALS: [&str; 7] = ["total", "totals", "subtotal", "grand total", "sum", "mean", "average"];
/// What DOS programs put after the last line.
const END_OF_FILE: u8 = 0x1a;

/// The byte between fields.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delimiter(pub u8);

/// Where a comment may start.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Comments {
    Anywhere,
    AfterNumbers,
    Nowhere,
}

/// One line, or several that a quoted field joins.
#[derive(Clone, Default)]
pub struct Record<'a> {
    /// The text without its line end, and without the mark that begins a comment.
    pub text: &'a [u8],
    /// The fields, without quotes or padding. A comment has none.
    pub fields: Vec<&'a [u8]>,
    pub is_comment: bool,
    /// Whether a `#` within the last field was taken for the start of a comment.
    pub has_remark: bool,
}

impl<'a> Record<'a> {
    /// The field at `at`, which is empty if the line is too short.
    pub fn field(&self, at: usize) -> &'a [u8] {
        self.fields.get(at).copied().unwrap_or_default()
    }

    /// Whether the record is a single whole number, like the count that begins each scan of a PTS file.
    pub fn is_count(&self) -> bool {
        self.filled() == 1 && self.fields[0].iter().all(u8::is_ascii_digit)
    }

    /// For a comment that was split as a row: whether text follows its mark with no blank, as in `#12`.
    pub fn has_joined_mark(&self) -> bool {
        let after = self.text.iter().find(|byte| !COMMENT_MARKS.contains(byte));
        after.is_some_and(|byte| !byte.is_ascii_whitespace())
    }

    /// Whether the record is a spreadsheet's row of totals.
    pub fn is_total(&self) -> bool {
        let label = self.fields.first().map(|label| label.strip_suffix(b":").unwrap_or(label));
        label.is_some_and(|label| TOTALS.iter().any(|word| label.eq_ignore_ascii_case(word.as_bytes())))
    }

    /// The number of fields up to the last that holds anything.
    pub fn filled(&self) -> usize {
        self.fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1)
    }
}

impl Delimiter {
    /// Any run of spaces and tabs.
    pub const BLANKS: Self = Self(b' ');
    /// The delimiters that detection tries. If two fit a file equally well, the earlier wins.
    pub const USUAL: [Self; 5] = [Self(b';'), Self(b'|'), Self(b','), Self(b'\t'), Self::BLANKS];

    pub fn ends_field(self, byte: u8) -> bool {
        byte == self.0 || matches!(byte, b'\n' | b'\r') || (self == Self::BLANKS && byte == b'\t')
    }

    #[inline(always)]
    pub fn skip_padding(self, text: &[u8], mut at: usize) -> usize {
        while text.get(at).is_some_and(|&byte| byte == b' ' || (byte == b'\t' && self.0 != b'\t')) {
            at += 1;
        }
        at
    }

    /// Reads the record that starts at `at`, and returns where the next one starts.
    pub fn split<'a>(self, text: &'a [u8], at: usize, record: &mut Record<'a>) -> usize {
        self.read(text, at, record, Comments::Anywhere)
    }

    /// Like [`split`](Self::split), but reads fields even if the line starts like a comment.
    pub fn split_as_row<'a>(self, text: &'a [u8], at: usize, record: &mut Record<'a>) -> usize {
        self.read(text, at, record, Comments::AfterNumbers)
    }

    /// Like [`split`](Self::split), but treats `#` as an ordinary character everywhere.
    pub fn split_whole<'a>(self, text: &'a [u8], at: usize, record: &mut Record<'a>) -> usize {
        self.read(text, at, record, Comments::Nowhere)
    }

    fn read<'a>(self, text: &'a [u8], mut at: usize, record: &mut Record<'a>, comments: Comments) -> usize {
        at += if text[at..].starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        at = self.skip_padding(text, at);
        record.fields.clear();
        record.has_remark = false;
        record.is_comment = comments == Comments::Anywhere && is_comment(&text[at..]);
        if record.is_comment {
            at += text[at..].iter().take_while(|byte| COMMENT_MARKS.contains(byte)).count();
        }
        let last = if record.is_comment { at } else { self.take_fields(text, at, record, comments) };
        let end = memchr2(b'\n', b'\r', &text[last..]).map_or(text.len(), |length| last + length);
        record.text = &text[at..end];
        text.len().min(end + if text[end..].starts_with(b"\r\n") { 2 } else { 1 })
    }

    /// Returns where the last field ends.
    fn take_fields<'a>(
        self,
        text: &'a [u8],
        mut at: usize,
        record: &mut Record<'a>,
        comments: Comments,
    ) -> usize {
        let fields = &mut record.fields;
        let is_line_end = |at: usize| matches!(text.get(at), None | Some(b'\n' | b'\r'));
        loop {
            at = self.skip_padding(text, at);
            if self == Self::BLANKS && (is_line_end(at) || is_remark(fields.last().copied(), &text[at..])) {
                return at;
            }
            if let Some((inside, end)) = self.quoted(text, at) {
                fields.push(inside.trim_ascii());
                at = end;
            } else {
                let field = &text[at..];
                let field =
                    &field[..field.iter().position(|&byte| self.ends_field(byte)).unwrap_or(field.len())];
                if let Some(hash) = memchr(b'#', field)
                    && comments != Comments::Nowhere
                    && is_remark(Some(field[..hash].trim_ascii()), &field[hash..])
                {
                    fields.push(field[..hash].trim_ascii());
                    record.has_remark = true;
                    return at;
                }
                fields.push(field.trim_ascii());
                at += field.len();
            }
            if is_line_end(at) {
                return at;
            }
            at += usize::from(self != Self::BLANKS);
        }
    }

    /// What the quotes at `open` enclose, and where their field ends. Any other quote is an ordinary character.
    fn quoted(self, text: &[u8], open: usize) -> Option<(&[u8], usize)> {
        let rest = text[open..].strip_prefix(b"\"")?;
        let mut length = memchr(b'"', rest)?;
        while rest.get(length + 1) == Some(&b'"') {
            length += 2 + memchr(b'"', &rest[length + 2..])?;
        }
        let (inside, after) = (&rest[..length], open + length + 2);
        let end = if self == Self::BLANKS { after } else { self.skip_padding(text, after) };
        let is_point = |line: &[u8]| {
            let fields = line.split(|&byte| self.ends_field(byte));
            fields.filter(|field| is_number(field.trim_ascii())).count() >= 3
        };
        let hides_points = memchr2(b'\n', b'\r', inside).is_some()
            && inside.split(|byte| matches!(byte, b'\n' | b'\r')).any(is_point);
        (text.get(end).is_none_or(|&byte| self.ends_field(byte)) && !hides_points).then_some((inside, end))
    }
}

/// Replaces each doubled quote with one. A field with a lone quote was never quoted, and is left unchanged.
pub fn unescaped(field: &[u8]) -> Cow<'_, [u8]> {
    if !field.contains(&b'"') {
        return field.into();
    }
    let (mut plain, mut bytes) = (Vec::new(), field.iter());
    while let Some(&byte) = bytes.next() {
        if byte == b'"' && bytes.next() != Some(&b'"') {
            return field.into();
        }
        plain.push(byte);
    }
    plain.into()
}

/// Whether the line that starts `text` is a comment, or one of GMT's segment headers.
#[inline(always)]
pub fn is_comment(text: &[u8]) -> bool {
    match text {
        [b'#', ..] => !is_spreadsheet_error(text),
        [b'%' | END_OF_FILE, ..] | [b'/', b'/', ..] | [b'>', b' ' | b'\t' | b'\r' | b'\n', ..] => true,
        _ => false,
    }
}

/// Whether `text` begins with the label of a spreadsheet's row of sums.
pub fn starts_with_total(text: &[u8]) -> bool {
    let starts = |word: &[u8]| text.get(..word.len()).is_some_and(|own| own.eq_ignore_ascii_case(word));
    text.first().is_some_and(|&byte| byte > b'9') && TOTALS.iter().any(|word| starts(word.as_bytes()))
}

/// Within a line, `#` starts a comment only after a number. That spares names such as `Well #3`.
fn is_remark(before: Option<&[u8]>, text: &[u8]) -> bool {
    text.starts_with(b"#") && !is_spreadsheet_error(text) && before.is_some_and(is_number)
}

/// Counts LF, CRLF and CR.
pub fn count_line_ends(text: &[u8]) -> u64 {
    let mut count = memchr_iter(b'\n', text).count() + usize::from(text.ends_with(b"\r"));
    if memchr(b'\r', text).is_some() {
        // Sums of single bytes vectorise.
        for (bytes, next) in text.chunks(128).zip(text[1..].chunks(128)) {
            let lone =
                bytes.iter().zip(next).map(|(&byte, &next)| u8::from((byte == b'\r') & (next != b'\n')));
            count += usize::from(lone.fold(0, u8::wrapping_add));
        }
    }
    count as u64
}
