//! A GeoJSON document, and where its members are.

use std::ops::Range;

use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;
use swathe_core::{ErrorCode, Result, fail};
use swathe_formats::features::{Feature, decode_text};

use super::geojson_member::Json;

/// A collection, a feature, a bare geometry, or a list of features, geometries and positions. A member is parsed when
/// it is asked for, since it then takes ten times the memory of its text.
pub struct GeoJson {
    text: String,
    /// Where each member is in the text.
    members: Vec<Range<usize>>,
    vertices: Vec<[f64; 2]>,
    pub crs: Option<String>,
    /// How many features the service that wrote the file had found, of which it may have sent only some.
    pub matched: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Root {
    crs: Value,
    features: Option<Vec<IgnoredAny>>,
    #[serde(rename = "numberMatched")]
    matched: Value,
    /// GeoServer's older name for `matched`.
    #[serde(rename = "totalFeatures")]
    total: Value,
}

impl GeoJson {
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let text = decode_text(bytes);
        let start = text.len() - text.trim_start().len();
        let first = text.as_bytes().get(start);
        let root = if first == Some(&b'{') {
            parse(&text)
        } else {
            parse::<IgnoredAny>(&text).map(|_| Root::default())
        }?;
        let members = match (first, root.features) {
            (Some(b'{'), Some(_)) => {
                let is_features = |key: &Range<usize>| {
                    parse::<String>(&text[key.clone()]).is_ok_and(|key| key == "features")
                };
                let key = spans_within(&text, start).step_by(2).find(is_features);
                let list = key.and_then(|key| Some(key.end + text[key.end..].find('[')?));
                list.into_iter().flat_map(|list| spans_within(&text, list)).collect()
            }
            (Some(b'{'), None) => Vec::from_iter(Some(start..text.len())),
            (Some(b'['), _) => spans_within(&text, start).collect(),
            _ => fail!(Damaged, "not GeoJSON: it has no list of features"),
        };
        let crs = root.crs["properties"]["name"].as_str().map(str::to_owned);
        let matched = root.matched.as_f64().or(root.total.as_f64()).map(|count| count as u64);
        Ok(Self { text, members, vertices: Vec::new(), crs, matched })
    }

    /// Takes the packed form that the npm package sends, because printing and parsing coordinates takes longer than
    /// measuring zones. It is GeoJSON whose rings are `{ "vertices": [start, end] }`, a zero byte, and then every
    /// vertex as two `f64`.
    pub fn packed(bytes: &[u8]) -> Result<Self> {
        let (text, rest) = bytes.split_at(memchr::memchr(0, bytes).unwrap_or(bytes.len()));
        let numbers = rest.get(1..).unwrap_or_default().as_chunks().0.as_chunks::<2>().0;
        let vertices = numbers.iter().map(|vertex| vertex.map(f64::from_le_bytes)).collect();
        Ok(Self { vertices, ..Self::new(text)? })
    }

    pub fn count(&self) -> usize {
        self.members.len()
    }

    pub fn feature(&self, position: usize) -> Result<Feature> {
        let member = parse::<Json>(&self.text[self.members[position].clone()]);
        Ok(member
            .map_err(|error| error.within(format_args!("feature {position}")))?
            .into_feature(&self.vertices))
    }
}

/// Where the items of the list at `start` are, or the keys and values of the object there. `text` must be valid JSON.
///
/// `serde_json`'s `RawValue` would do this, but its feature lets any JSON nest past the parser's limit.
fn spans_within(text: &str, start: usize) -> impl Iterator<Item = Range<usize>> {
    let mut end = start + 1;
    std::iter::from_fn(move || {
        let rest = text[end..].trim_start_matches([' ', '\t', '\r', '\n', ',', ':']);
        let (start, mut values) =
            (text.len() - rest.len(), serde_json::Deserializer::from_str(rest).into_iter());
        let IgnoredAny = values.next()?.ok()?;
        end = start + values.byte_offset();
        Some(start..end)
    })
}

fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(|cause| ErrorCode::Damaged.error(format!("not GeoJSON: {cause}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_are_found_however_the_text_is_laid_out() {
        let point = |x: u8| {
            format!(
                r#"{{"properties":{{"features":["]"]}},"geometry":{{"type":"Point","coordinates":[{x},0]}}}}"#
            )
        };
        let list = format!("[\r\n\t{} ,null,{}]", point(1), point(2));
        for text in [
            format!(r#"{{"name":"features","bbox":[0,1],"n":5,"feat\u0075res" : {list},"z":[[]]}}"#),
            format!("\u{feff} {list}\n"),
        ] {
            let own = GeoJson::new(text.as_bytes()).unwrap();
            let points: Vec<_> = (0..own.count()).map(|at| own.feature(at).unwrap().points).collect();
            assert_eq!(points, [vec![[1.0, 0.0]], vec![], vec![[2.0, 0.0]]]);
        }
        assert_eq!(GeoJson::new(br#"{"features":[ ]}"#).unwrap().count(), 0);
        assert_eq!(GeoJson::new(point(1).as_bytes()).unwrap().count(), 1);
    }
}
