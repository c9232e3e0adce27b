//! SQLite's records, and the definitions that name their columns.

use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};

use crate::{
    batch::Cell,
    cursor::Cursor,
    schema::check_fields,
    sql::{Token, tokens},
};

/// A stored value.
#[derive(Clone, Copy)]
pub enum Stored<'a> {
    Null,
    Integer(i64),
    Float(f64),
    Text(&'a [u8]),
    Blob(&'a [u8]),
}

/// One stored column of a table.
#[derive(Clone, Serialize, Deserialize)]
pub struct Definition {
    pub name: String,
    /// The first word of its type, in upper case.
    pub kind: String,
    /// Whether it is another name for the rowid, and is stored as null.
    pub is_rowid: bool,
    /// The value in rows that were written before the column was added.
    default: Literal,
}

#[derive(Clone, Serialize, Deserialize)]
enum Literal {
    Null,
    Integer(i64),
    Float(f64),
    Text(String),
}

/// SQLite's own variable-length integer, which is big-endian.
#[inline]
pub fn varint(cursor: &mut Cursor) -> Result<u64> {
    let mut value = 0;
    for _ in 0..8 {
        let byte = cursor.byte()?;
        value = value << 7 | u64::from(byte & 127);
        if byte < 128 {
            return Ok(value);
        }
    }
    Ok(value << 8 | u64::from(cursor.byte()?))
}

/// Each rowid and record in what `Rows` gave.
pub fn records(bytes: &[u8]) -> impl Iterator<Item = (i64, &[u8])> {
    let mut cursor = Cursor(bytes);
    std::iter::from_fn(move || Some((i64::from_le_bytes(cursor.array().ok()?), cursor.prefixed().ok()?)))
}

/// Puts a record's values in `values`, one for each of `columns`.
pub fn unpack<'a>(
    (rowid, record): (i64, &'a [u8]),
    columns: &'a [Definition],
    values: &mut Vec<Stored<'a>>,
) -> Result<()> {
    let mut types = Cursor(record);
    let mut body = Cursor::at(record, varint(&mut types)?.try_into().unwrap_or(usize::MAX))?;
    types = Cursor(types.take(types.0.len().wrapping_sub(body.0.len()))?);
    values.clear();
    for column in columns {
        let value = match if types.0.is_empty() { None } else { Some(varint(&mut types)?) } {
            None => match &column.default {
                Literal::Null => Stored::Null,
                Literal::Integer(value) => Stored::Integer(*value),
                Literal::Float(value) => Stored::Float(*value),
                Literal::Text(text) => Stored::Text(text.as_bytes()),
            },
            Some(0) => Stored::Null,
            Some(code @ 1..=6) => {
                let bytes = body.take([1, 2, 3, 4, 6, 8][code as usize - 1])?;
                let sign = i64::from(bytes[0] as i8) >> 8;
                Stored::Integer(bytes.iter().fold(sign, |value, &byte| value << 8 | i64::from(byte)))
            }
            Some(7) => Stored::Float(f64::from_be_bytes(body.array()?)),
            Some(code @ (8 | 9)) => Stored::Integer(code as i64 - 8),
            Some(10 | 11) => fail!(Damaged, "a value has a reserved type"),
            Some(code) => {
                let bytes = body.take(((code - 12) / 2).try_into().unwrap_or(usize::MAX))?;
                if code % 2 == 0 { Stored::Blob(bytes) } else { Stored::Text(bytes) }
            }
        };
        values.push(if column.is_rowid { Stored::Integer(rowid) } else { value });
    }
    Ok(())
}

impl<'a> Stored<'a> {
    #[inline]
    pub fn cell(self) -> Cell<'a> {
        match self {
            Self::Null | Self::Blob(_) => Cell::Null,
            Self::Integer(value) => Cell::Integer(value.into()),
            Self::Float(value) => Cell::Float(value),
            Self::Text(bytes) => Cell::of_utf8(bytes),
        }
    }
}

/// The stored columns of a `CREATE TABLE` statement.
pub fn definitions(sql: &str) -> Result<Vec<Definition>> {
    let all = tokens(sql).unwrap_or_default();
    // Each column or constraint. Its words come first, and then whatever it has in brackets.
    let (mut items, mut depth) = (Vec::<[Vec<&Token>; 2]>::new(), 0);
    for token in all.iter().skip_while(|token| !token.is("(")) {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        match (depth, items.last_mut()) {
            (0, _) => break,
            (1, Some([words, _])) if !token.is(",") => words.push(token),
            (2.., Some([_, bracketed])) => bracketed.extend(Some(token).filter(|token| !token.is("("))),
            _ => items.push(Default::default()),
        }
    }
    check_fields(items.len())?;
    let mut columns = Vec::<Definition>::new();
    for [words, bracketed] in &items {
        let has = |word| words.iter().any(|token| token.is(word));
        let Some(name) = words.first() else { continue };
        if ["CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "FOREIGN"].iter().any(|word| name.is(word)) {
            let key =
                bracketed.first().filter(|_| has("PRIMARY") && !bracketed.iter().any(|own| own.is(",")));
            for column in &mut columns {
                let is_key = key.is_some_and(|key| key.text().eq_ignore_ascii_case(&column.name));
                column.is_rowid |= is_key && column.kind == "INTEGER";
            }
        } else if !has("AS") || has("STORED") {
            let kind = words.get(1).map(|token| token.text().to_uppercase()).unwrap_or_default();
            let default = match words.iter().skip_while(|token| !token.is("DEFAULT")).nth(1) {
                Some(Token::Text(text)) => Literal::Text(text.clone()),
                Some(Token::Number(text)) => text
                    .parse()
                    .map(Literal::Integer)
                    .or(text.parse().map(Literal::Float))
                    .unwrap_or(Literal::Null),
                Some(token) if token.is("TRUE") || token.is("FALSE") => {
                    Literal::Integer(token.is("TRUE").into())
                }
                _ => Literal::Null,
            };
            let is_rowid = kind == "INTEGER" && has("PRIMARY") && !has("DESC");
            columns.push(Definition { name: name.text().to_owned(), kind, is_rowid, default });
        }
    }
    if columns.is_empty() {
        fail!(Damaged, "the definition of a table cannot be read");
    }
    Ok(columns)
}
