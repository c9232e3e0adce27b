//! Coordinates with a hemisphere or in degrees, minutes and seconds: `124.1W`, `N 44 36.3`, `44°36'18"S`.

/// Forms of the degree sign. A Latin-1 sign that is read as UTF-8 becomes the replacement character.
const DEGREE_SIGNS: [char; 4] = ['°', 'º', '˚', char::REPLACEMENT_CHARACTER];
const SEPARATORS: [char; 9] = [' ', ':', 'd', '\'', '"', '’', '”', '′', '″'];

/// East, west, north or south, as a word or its first letter.
#[derive(Clone, Copy)]
pub struct Hemisphere {
    /// 0 for x and 1 for y.
    pub axis: usize,
    pub sign: f64,
}

pub struct Angle {
    /// The angle with any sign written before it. The hemisphere's sign is not yet applied.
    pub degrees: f64,
    pub hemisphere: Option<Hemisphere>,
}

impl Hemisphere {
    pub fn parse(field: &[u8]) -> Option<Self> {
        let sides = [("east", 0, 1.0), ("west", 0, -1.0), ("north", 1, 1.0), ("south", 1, -1.0)];
        let is_it = |word: &[u8]| field.eq_ignore_ascii_case(&word[..1]) || field.eq_ignore_ascii_case(word);
        sides.into_iter().find(|(word, ..)| is_it(word.as_bytes())).map(|(_, axis, sign)| Self { axis, sign })
    }
}

impl Angle {
    /// Parses an angle. None for a plain number, which has neither a hemisphere nor a degree sign.
    pub fn parse(field: &[u8]) -> Option<Self> {
        let ((first, after), (last, before)) = (field.split_at_checked(1)?, field.split_last()?);
        let (hemisphere, rest) = match (Hemisphere::parse(first), Hemisphere::parse(&[*last])) {
            (Some(_), Some(_)) => return None,
            (Some(hemisphere), None) => (Some(hemisphere), after),
            (None, Some(hemisphere)) => (Some(hemisphere), before),
            (None, None) => (None, field),
        };
        let text = String::from_utf8_lossy(rest.trim_ascii());
        if hemisphere.is_none() && !text.contains(DEGREE_SIGNS) {
            return None;
        }
        let (sign, text) = text.strip_prefix(['-', '\u{2212}']).map_or((1.0, &*text), |size| (-1.0, size));
        // Charts have `44-36-18N`, whereas `N1-2` is a name.
        let has_dashes = last.is_ascii_alphabetic();
        let parts =
            text.split(|c| DEGREE_SIGNS.contains(&c) || SEPARATORS.contains(&c) || (has_dashes && c == '-'));
        let parts: Vec<&str> = parts.filter(|part| !part.is_empty()).collect();
        if !(1..=3).contains(&parts.len()) || !text.starts_with(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let mut seconds = 0.0;
        for (index, part) in parts.iter().enumerate() {
            let is_last = index + 1 == parts.len();
            let is_plain =
                part.bytes().all(|byte| byte.is_ascii_digit() || (is_last && b".,".contains(&byte)));
            let value: f64 = part.replace(',', ".").parse().ok().filter(|_| is_plain)?;
            // The comma in `500,000E` may be a thousands separator.
            let limit = match index {
                0 if part.contains(',') || !is_last => 360.0_f64.next_up(),
                0 => f64::MAX,
                _ => 60.0_f64.next_up(),
            };
            seconds = (value < limit).then_some(seconds * 60.0 + value)?;
        }
        let degrees = sign * seconds / [1.0, 60.0, 3600.0][parts.len() - 1];
        Some(Self { degrees, hemisphere })
    }

    /// Whether a field is clearly an angle, and not as likely to be a name such as `S1`.
    pub fn is_evident(field: &[u8]) -> bool {
        field.get(1..).is_some_and(|rest| !rest.iter().all(u8::is_ascii_digit))
            && Self::parse(field).is_some()
    }
}
