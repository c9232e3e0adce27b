//! Numbers as people and spreadsheets write them.

use serde::{Deserialize, Serialize};
use swathe_core::{Error, ErrorCode, Remedy};

/// Up to this many digits, an integer and a power of ten are exact in `f64`, so their quotient rounds correctly.
const EXACT_DIGITS: usize = 15;
const POWERS_OF_TEN: [f64; EXACT_DIGITS + 1] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

const ABSENT: [&str; 10] = ["", "nan", "-nan", "na", "n/a", "null", "none", "inf", "-inf", "infinity"];
const SPREADSHEET_ERRORS: [&str; 7] = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"];

/// How a file writes its numbers.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Notation {
    /// The decimal mark.
    pub mark: u8,
    /// Whether the user, or a number such as `1,234.5`, settles what `1,234` means.
    pub is_settled: bool,
    /// Whether some of the file's numbers can only be read with this mark.
    pub is_proven: bool,
}

impl Notation {
    /// Chooses the decimal mark that more of `fields` require. A tie goes to the point.
    pub fn detect<'a>(fields: impl Iterator<Item = &'a [u8]>) -> Self {
        let needs = |field, own, other| i64::from(read(field, own).is_some() && read(field, other).is_none());
        let (mut lead, mut has_both) = (0, false);
        for field in fields {
            let own = needs(field, b',', b'.') - needs(field, b'.', b',');
            has_both |= own != 0 && field.contains(&b'.') && field.contains(&b',');
            lead += own;
        }
        Self {
            mark: if lead > 0 { b',' } else { b'.' },
            is_settled: has_both && lead != 0,
            is_proven: lead != 0,
        }
    }

    /// The field's value, if it is a finite number with only one meaning.
    pub fn parse(self, field: &[u8]) -> Option<f64> {
        read(field, self.mark)
            .filter(|&(_, is_certain)| is_certain || self.is_settled)
            .map(|(value, _)| value)
    }

    /// Rewrites a number with a decimal point and no other separators. None if it is already so, or is no number.
    pub fn respelled(self, field: &[u8]) -> Option<Vec<u8>> {
        let is_plain =
            |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'-' || (*byte, self.mark) == (b'.', b'.');
        if field.iter().all(is_plain) || field[0] == b'+' && field[1..].iter().all(is_plain) {
            return None;
        }
        self.parse(field).and_then(|_| plain(field, self.mark)).map(|(text, _)| text.into_bytes())
    }

    /// The error for a field that [`parse`](Self::parse) refused. Its message continues a sentence such as "z ...".
    pub fn not_a_number(self, field: &[u8]) -> Error {
        let (shown, error) = (shown(field), |cause: String| ErrorCode::Damaged.error(cause));
        let decimal = |mark: &str| {
            Remedy::reader("decimal", format!("take the {mark} for the decimal mark")).value(mark)
        };
        let [ours, theirs] = if self.mark == b'.' { ["point", "comma"] } else { ["comma", "point"] };
        if field.is_empty() {
            error("is empty".into())
        } else if read(field, self.mark).is_some() {
            let error = error(format!("is `{shown}`, which can be read in two ways")).with(decimal(ours));
            if self.is_proven { error } else { error.with(decimal(theirs)) }
        } else if is_number(field) {
            let error = error(format!("is `{shown}`, but the decimal mark is a {ours}"));
            if self.is_proven { error } else { error.with(decimal(theirs)) }
        } else {
            error(format!("is `{shown}`, which is not a number"))
        }
    }
}

/// The finite number that starts at `start`, and where it ends.
#[inline(always)]
pub fn leading(text: &[u8], start: usize, mark: u8) -> Option<(f64, usize)> {
    let is_negative = text.get(start) == Some(&b'-');
    let first = start + usize::from(is_negative);
    let (mut at, mut mantissa) = (first, 0_u64);
    let mut take_digits = |at: &mut usize| {
        let from = *at;
        while let Some(digit @ 0..10) = text.get(*at).map(|&byte| u64::from(byte).wrapping_sub(48)) {
            mantissa = mantissa.wrapping_mul(10).wrapping_add(digit);
            *at += 1;
        }
        *at - from
    };
    let (whole, mut decimals) = (take_digits(&mut at), 0);
    if text.get(at) == Some(&mark) {
        at += 1;
        decimals = take_digits(&mut at);
    }
    if (1..=EXACT_DIGITS).contains(&(whole + decimals)) && !matches!(text.get(at), Some(b'e' | b'E')) {
        let size = mantissa as i64 as f64 / POWERS_OF_TEN[decimals];
        return Some((if is_negative { -size } else { size }, at));
    }
    if mark == b'.' { leading_in_any_form(text, start) } else { None }
}

#[inline(never)]
fn leading_in_any_form(text: &[u8], start: usize) -> Option<(f64, usize)> {
    let (value, length) = fast_float2::parse_partial::<f64, _>(text.get(start..)?).ok()?;
    value.is_finite().then_some((value, start + length))
}

/// A whole field's value, and whether it is certain: the lone separator of `1,234` may be a decimal mark.
fn read(field: &[u8], mark: u8) -> Option<(f64, bool)> {
    if let Some((value, _)) = leading(field, 0, mark).filter(|&(_, end)| end == field.len()) {
        return Some((value, true));
    }
    let (text, is_certain) = plain(field, mark)?;
    let (value, _) = leading_in_any_form(text.as_bytes(), 0).filter(|&(_, end)| end == text.len())?;
    Some((value, is_certain))
}

/// A field with a point for its `mark` and without its thousands separators, and whether those are certain.
fn plain(field: &[u8], mark: u8) -> Option<(String, bool)> {
    if !field.last()?.is_ascii_digit() || field[0].is_ascii_alphabetic() {
        return None;
    }
    let text = str::from_utf8(field).ok()?.replace('\u{2212}', "-");
    let (mark, other) = if mark == b'.' { ('.', ',') } else { (',', '.') };
    let (whole, rest) = text.split_at(text.find(mark).unwrap_or(text.len()));
    let gaps = [other, ' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}'];
    let groups: Vec<&str> = whole.trim_start_matches(['-', '+']).split(gaps).collect();
    let is_grouped = groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit()))
        && (1..=3).contains(&groups[0].len())
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    if groups.len() > 1 && !is_grouped {
        return None;
    }
    let plain = whole.replace(gaps, "") + &rest.replacen(mark, ".", 1);
    Some((plain, !(rest.is_empty() && groups.len() == 2 && whole.contains([other, ' ']))))
}

/// Whether the field is a number under either decimal mark.
pub fn is_number(field: &[u8]) -> bool {
    read(field, b'.').is_some() || read(field, b',').is_some()
}

/// Whether the field stands for a missing number, as `NaN` or an empty field does.
pub fn is_absent(field: &[u8]) -> bool {
    ABSENT.iter().any(|word| field.eq_ignore_ascii_case(word.as_bytes())) || is_spreadsheet_error(field)
}

/// Whether `text` begins with a spreadsheet's error value, such as `#N/A`, which is not a comment.
pub fn is_spreadsheet_error(text: &[u8]) -> bool {
    SPREADSHEET_ERRORS.iter().any(|error| text.starts_with(error.as_bytes()))
}

/// The start of a field or line, fit for a message.
pub fn shown(text: &[u8]) -> String {
    const MOST: usize = 60;
    let start = String::from_utf8_lossy(&text[..text.len().min(MOST)]);
    start.replace('\t', " ").replace(char::is_control, "\u{fffd}")
        + if text.len() > MOST { "..." } else { "" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_equal_the_standard_library_s_to_the_bit() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50_000 {
            let mut text: String = (0..random.usize(1..22)).map(|_| random.digit(10)).collect();
            text.insert(random.usize(..text.len()), '.');
            text.insert_str(0, ["", "-", "+"][random.usize(..3)]);
            text += ["", "", "", "e-7", "E+12"][random.usize(..5)];
            let want = text.parse::<f64>().unwrap().to_bits();
            for (mark, text) in [(b',', text.replace('.', ",")), (b'.', text)] {
                let got = Notation { mark, is_settled: false, is_proven: false }.parse(text.as_bytes());
                assert_eq!(got.map(f64::to_bits), Some(want), "{text}");
            }
        }
    }

    #[test]
    fn thousands_are_read_only_where_they_are_certain() {
        let point =
            |text: &str| Notation { mark: b'.', is_settled: false, is_proven: false }.parse(text.as_bytes());
        assert_eq!(point("-1,234.5"), Some(-1234.5));
        assert_eq!(point("1,234,567"), Some(1_234_567.0));
        assert_eq!(point("\u{2212}1'234"), Some(-1234.0));
        for text in ["1,234", "1 234", "12,34.5", "0,123.4", "1.2.3", "1e999", "nan", "-", ".", "1e", "0x10"]
        {
            assert_eq!(point(text), None, "{text}");
        }
    }
}
