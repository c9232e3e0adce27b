//! From the text of a condition to a [`Filter`].

use swathe_core::{Result, fail};

use super::{Filter, Operand};
use crate::{
    schema::Schema,
    sql::{Token, tokens},
};

const MAX_DEPTH: usize = 64;
const MAX_BYTES: usize = 1 << 20;
/// Each operator, and whether it holds for less, equal and greater.
const OPERATORS: [(&str, [bool; 3]); 8] = [
    ("=", EQUAL),
    ("==", EQUAL),
    ("!=", [true, false, true]),
    ("<>", [true, false, true]),
    ("<", [true, false, false]),
    ("<=", AT_MOST),
    (">", [false, false, true]),
    (">=", AT_LEAST),
];
const EQUAL: [bool; 3] = [false, true, false];
const AT_MOST: [bool; 3] = [true, true, false];
const AT_LEAST: [bool; 3] = [false, true, true];

struct Parser<'a> {
    rest: &'a [Token],
    schema: &'a Schema,
}

impl Filter {
    pub fn parse(text: &str, schema: &Schema) -> Result<Self> {
        if text.len() > MAX_BYTES {
            fail!(TooLarge, "the filter is longer than the limit of 1 MiB");
        }
        let parse = || {
            let Some(tokens) = tokens(text) else { fail!(InvalidArgument, "a quote is never closed") };
            let mut parser = Parser { rest: &tokens, schema };
            let filter = parser.any(0)?;
            if parser.rest.is_empty() { Ok(filter) } else { parser.expected("AND, OR or the end") }
        };
        parse().map_err(|error| error.within(format_args!("the filter `{text:.80}`")))
    }
}

impl Parser<'_> {
    fn takes(&mut self, word: &str) -> bool {
        let is_next = self.rest.first().is_some_and(|token| token.is(word));
        self.rest = &self.rest[usize::from(is_next)..];
        is_next
    }

    fn expect(&mut self, word: &str) -> Result<()> {
        if self.takes(word) { Ok(()) } else { self.expected(word) }
    }

    fn expected<T>(&self, what: &str) -> Result<T> {
        match self.rest.first() {
            Some(token) => fail!(InvalidArgument, "expected {what} at `{}`", token.text()),
            None => fail!(InvalidArgument, "expected {what} at its end"),
        }
    }

    fn list<T>(&mut self, between: &str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.takes(between) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn any(&mut self, depth: usize) -> Result<Filter> {
        let all = |parser: &mut Self| parser.list("AND", |parser| parser.term(depth)).map(Filter::All);
        self.list("OR", all).map(Filter::Any)
    }

    fn term(&mut self, depth: usize) -> Result<Filter> {
        if depth > MAX_DEPTH {
            fail!(TooLarge, "it is nested more than {MAX_DEPTH} deep");
        }
        if self.takes("NOT") {
            return Ok(Filter::Not(self.term(depth + 1)?.into()));
        }
        if self.takes("(") {
            let inner = self.any(depth + 1)?;
            return self.expect(")").map(|()| inner);
        }
        let left = self.operand()?;
        if let Some((_, allowed)) = OPERATORS.into_iter().find(|(operator, _)| self.takes(operator)) {
            return self.compared(&left, allowed);
        }
        let (is_test_of_null, is_negated) = (self.takes("IS"), self.takes("NOT"));
        let filter = if is_test_of_null {
            self.expect("NULL").map(|()| Filter::IsNull(left))?
        } else if self.takes("IN") {
            self.expect("(")?;
            let choices = self.list(",", |parser| parser.compared(&left, EQUAL))?;
            self.expect(")").map(|()| Filter::Any(choices))?
        } else if self.takes("BETWEEN") {
            let low = self.compared(&left, AT_LEAST)?;
            self.expect("AND")?;
            Filter::All(vec![low, self.compared(&left, AT_MOST)?])
        } else if self.takes("LIKE") || self.takes("ILIKE") {
            let [Token::Text(pattern), rest @ ..] = self.rest else {
                return self.expected("a pattern in single quotes");
            };
            self.rest = rest;
            Filter::Like(left, pattern.to_lowercase().chars().collect())
        } else {
            return self.expected("a comparison, IN, BETWEEN, LIKE or IS NULL");
        };
        Ok(if is_negated { Filter::Not(filter.into()) } else { filter })
    }

    fn compared(&mut self, left: &Operand, allowed: [bool; 3]) -> Result<Filter> {
        let right = self.operand().map_err(|mut error| {
            error.message += if left.is_text() { " (text goes in single quotes)" } else { "" };
            error
        })?;
        if left.is_text() != right.is_text() {
            fail!(
                InvalidArgument,
                "it compares text with a number; text goes in single quotes, and numbers in none"
            );
        }
        Ok(Filter::Compare([left.clone(), right], allowed))
    }

    fn operand(&mut self) -> Result<Operand> {
        if self.rest.first().is_some_and(|token| token.is("NULL")) {
            return self.expected("IS NULL, since nothing equals null,");
        }
        let operand = match self.rest.first() {
            Some(Token::Text(text)) => Operand::Text(text.clone()),
            Some(token) if token.is("TRUE") || token.is("FALSE") => Operand::Integer(token.is("TRUE").into()),
            Some(Token::Number(text)) => match (text.parse(), text.parse()) {
                (Ok(integer), _) => Operand::Integer(integer),
                (_, Ok(float)) => Operand::Float(float),
                _ => return self.expected("a number, or a name in double quotes,"),
            },
            Some(Token::Word(name) | Token::Name(name)) => {
                let column = self.schema.find(name)?;
                Operand::Column(column, self.schema.fields[column].kind)
            }
            _ => return self.expected("a column or a value"),
        };
        self.rest = &self.rest[1..];
        Ok(operand)
    }
}
