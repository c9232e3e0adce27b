//! The words of SQL, for filters and for SQLite's definitions of tables.

#[derive(Debug, PartialEq)]
pub enum Token {
    /// A keyword, or a bare name.
    Word(String),
    /// A name in double quotes, backticks or brackets.
    Name(String),
    /// Text in single quotes.
    Text(String),
    Number(String),
    Symbol(String),
}

impl Token {
    pub fn text(&self) -> &str {
        let (Self::Word(text)
        | Self::Name(text)
        | Self::Text(text)
        | Self::Number(text)
        | Self::Symbol(text)) = self;
        text
    }

    /// Whether this is that keyword or symbol.
    pub fn is(&self, word: &str) -> bool {
        matches!(self, Self::Word(text) | Self::Symbol(text) if text.eq_ignore_ascii_case(word))
    }
}

/// Whether a token goes on from one character to the next.
type GoesOn<'a> = &'a dyn Fn(char, char) -> bool;

/// None if a quote is never closed.
pub fn tokens(text: &str) -> Option<Vec<Token>> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let after = |end: &str| rest.split_once(end).unwrap_or_default().1;
        let is_number = rest.trim_start_matches(['-', '+', '.']).starts_with(|c: char| c.is_ascii_digit());
        rest = if rest.starts_with("--") {
            after("\n")
        } else if rest.starts_with("/*") {
            after("*/")
        } else if let '\'' | '"' | '`' | '[' = first {
            let (text, rest) = quoted(&rest[1..], if first == '[' { ']' } else { first })?;
            tokens.push(if first == '\'' { Token::Text(text) } else { Token::Name(text) });
            rest
        } else {
            let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | ':' | '$');
            let mut previous = ' ';
            let (token, goes_on): (fn(_) -> _, GoesOn) = match first {
                _ if is_number => (Token::Number, &|before, c| {
                    is_word(c) || c == '.' || matches!((before, c), ('e' | 'E', '-' | '+'))
                }),
                _ if is_word(first) => (Token::Word, &|_, c| is_word(c)),
                _ => (Token::Symbol, &|before, c| "<>=!".contains(before) && "<>=".contains(c)),
            };
            let ends = |&(at, c): &(usize, char)| !goes_on(std::mem::replace(&mut previous, c), c) && at > 0;
            let (own, rest) = rest.split_at(rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at));
            tokens.push(token(own.to_owned()));
            rest
        }
        .trim_start();
    }
    Some(tokens)
}

/// The text up to a closing `quote`, within which a doubled quote is one, and then what follows.
fn quoted(mut rest: &str, quote: char) -> Option<(String, &str)> {
    let mut text = String::new();
    loop {
        let (own, after) = rest.split_once(quote)?;
        text += own;
        match after.strip_prefix(quote) {
            Some(after) => rest = after,
            None => return Some((text, after)),
        }
        text.push(quote);
    }
}
