//! The bracket syntax of WKT.

use swathe_core::{Result, fail};

use super::MAX_LENGTH;
use crate::Unit;

/// Real definitions nest about eight deep.
pub const MAX_DEPTH: usize = 24;

/// `KEYWORD[value, value, CHILD[...], ...]`.
#[derive(Default)]
pub struct WktNode {
    /// The element's keyword, in upper case.
    pub keyword: String,
    /// The texts, numbers and bare words, in order.
    pub values: Vec<String>,
    pub children: Vec<WktNode>,
}

impl WktNode {
    pub fn is(&self, keywords: &[&str]) -> bool {
        keywords.contains(&self.keyword.as_str())
    }

    pub fn all<'a>(&'a self, keywords: &'a [&str]) -> impl Iterator<Item = &'a WktNode> {
        self.children.iter().filter(|child| child.is(keywords))
    }

    pub fn child(&self, keywords: &[&str]) -> Option<&WktNode> {
        self.children.iter().find(|child| child.is(keywords))
    }

    pub fn name(&self) -> &str {
        self.values.first().map_or("", String::as_str)
    }

    pub fn number(&self, index: usize) -> Option<f64> {
        self.values.get(index)?.parse().ok()
    }

    /// This element's own EPSG code. Writers that start from GeoTIFF keys pass on their "no code" values.
    pub fn epsg(&self) -> Option<u32> {
        let id = self.all(&["AUTHORITY", "ID"]).find(|id| id.name().eq_ignore_ascii_case("EPSG"))?;
        id.values.get(1)?.trim().parse().ok().filter(|code| !matches!(code, 0..1024 | 32767 | 65535))
    }

    /// The unit element of the numbered axis, or else of this whole element.
    pub fn unit(&self, axis: usize) -> Option<&WktNode> {
        const UNITS: &[&str] = &["UNIT", "LENGTHUNIT", "ANGLEUNIT", "SCALEUNIT"];
        self.all(&["AXIS"]).nth(axis).and_then(|axis| axis.child(UNITS)).or_else(|| self.child(UNITS))
    }

    pub fn length_unit(&self, axis: usize) -> Option<Result<Unit>> {
        self.unit(axis)
            .map(|unit| Unit::from_name_and_metres(unit.name(), unit.number(1).unwrap_or(f64::NAN)))
    }

    /// The size of this element's angular unit in degrees.
    pub fn degrees_per_unit(&self) -> Option<f64> {
        let degrees = self.unit(0)?.number(1)?.to_degrees();
        // Radians per degree or per grad are always written rounded.
        Some([1.0, 0.9].into_iter().find(|exact| (degrees / exact - 1.0).abs() < 1e-5).unwrap_or(degrees))
    }

    /// The direction of each axis, in lower case.
    pub fn axis_directions(&self) -> impl Iterator<Item = String> {
        self.all(&["AXIS"])
            .filter_map(|axis| axis.values.get(1))
            .map(|direction| direction.to_ascii_lowercase())
    }
}

/// The elements of a text. ESRI writes a compound CRS as two, with a comma between.
pub fn parse(text: &str) -> Result<Vec<WktNode>> {
    if text.len() > MAX_LENGTH {
        fail!(Crs, "WKT of {} bytes is too long", text.len());
    }
    let mut enclosing: Vec<WktNode> = Vec::new();
    let mut current = WktNode::default();
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|c: char| c == ',' || c.is_whitespace());
        if rest.is_empty() {
            break;
        } else if let Some(quoted) = rest.strip_prefix('"') {
            let (value, after) = quotation(quoted)?;
            current.values.push(value);
            rest = after;
        } else if let Some(after) = rest.strip_prefix([']', ')']) {
            let Some(parent) = enclosing.pop() else { fail!(Crs, "the WKT closes a bracket too many") };
            let finished = std::mem::replace(&mut current, parent);
            current.children.push(finished);
            rest = after;
        } else {
            let (word, after) =
                rest.split_at(rest.find([',', '[', ']', '(', ')', '"']).unwrap_or(rest.len()));
            rest = after;
            if let Some(inside) = after.strip_prefix(['[', '(']) {
                if enclosing.len() == MAX_DEPTH {
                    fail!(Crs, "the WKT is nested too deeply");
                }
                let opened = WktNode { keyword: word.trim().to_ascii_uppercase(), ..WktNode::default() };
                enclosing.push(std::mem::replace(&mut current, opened));
                rest = inside;
            } else {
                current.values.push(word.trim().into());
            }
        }
    }
    if !enclosing.is_empty() {
        fail!(Crs, "the WKT is cut short");
    }
    if current.children.is_empty() {
        fail!(Crs, "the text is not WKT");
    }
    Ok(current.children)
}

/// Splits a quoted text from what follows it. `rest` starts after the opening quote, and `""` stands for `"`.
fn quotation(mut rest: &str) -> Result<(String, &str)> {
    let mut value = String::new();
    loop {
        let Some((part, after)) = rest.split_once('"') else { fail!(Crs, "the WKT is cut short") };
        value.push_str(part);
        let Some(more) = after.strip_prefix('"') else { return Ok((value, after)) };
        value.push('"');
        rest = more;
    }
}
