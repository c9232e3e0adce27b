//! Decodes UTF-8 and UTF-16. Any use of `encoding_rs` links in its tables for every other encoding, which are too large
//! for the main WebAssembly module.

/// A text file's contents, honouring a byte-order mark. Invalid sequences become U+FFFD.
pub fn decode_text(bytes: &[u8]) -> String {
    match Utf16::from_mark(bytes) {
        Some(utf16) => utf16.decode_all(&bytes[2..]),
        None => String::from_utf8_lossy(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes)).into_owned(),
    }
}

/// The byte order of UTF-16 text.
#[derive(Clone, Copy)]
pub enum Utf16 {
    LittleEndian,
    BigEndian,
}

impl Utf16 {
    /// The order that a byte-order mark at the start of `bytes` states.
    pub fn from_mark(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [0xff, 0xfe, ..] => Some(Self::LittleEndian),
            [0xfe, 0xff, ..] => Some(Self::BigEndian),
            _ => None,
        }
    }

    /// Decodes as far as the last whole character. Also returns the bytes after it, which begin the next character.
    pub fn decode(self, bytes: &[u8]) -> (String, &[u8]) {
        let unit = |&pair: &[u8; 2]| match self {
            Self::LittleEndian => u16::from_le_bytes(pair),
            Self::BigEndian => u16::from_be_bytes(pair),
        };
        let mut pairs = bytes.as_chunks().0;
        if let [whole @ .., last] = pairs
            && (0xd800..0xdc00).contains(&unit(last))
        {
            pairs = whole;
        }
        let mut text = String::with_capacity(pairs.len());
        let characters = char::decode_utf16(pairs.iter().map(unit));
        text.extend(characters.map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER)));
        (text, &bytes[2 * pairs.len()..])
    }

    /// Decodes all of `bytes`. A last character that is cut short becomes U+FFFD.
    pub fn decode_all(self, bytes: &[u8]) -> String {
        let (mut text, unfinished) = self.decode(bytes);
        if !unfinished.is_empty() {
            text.push(char::REPLACEMENT_CHARACTER);
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_encoding_rs_whole_or_in_two_parts() {
        let mut random = fastrand::Rng::with_seed(1);
        let awkward = [0, b'a', 0x80, 0xbf, 0xc3, 0xd8, 0xdb, 0xdc, 0xdf, 0xed, 0xf0];
        for mark in [&b""[..], b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"].repeat(500) {
            let mut bytes = mark.to_vec();
            bytes.extend((0..random.usize(..12)).map(|_| awkward[random.usize(..awkward.len())]));
            let expected = encoding_rs::UTF_8.decode(&bytes).0;
            assert_eq!(decode_text(&bytes), expected, "{bytes:x?}");
            if let Some(utf16) = Utf16::from_mark(&bytes) {
                let (first, second) = bytes[2..].split_at(random.usize(..bytes.len() - 1));
                let (start, unfinished) = utf16.decode(first);
                assert_eq!(start + &utf16.decode_all(&[unfinished, second].concat()), expected, "{bytes:x?}");
            }
        }
    }
}
