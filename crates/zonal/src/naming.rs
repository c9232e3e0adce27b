//! Chooses the property that best names the areas.

use std::collections::HashSet;

use serde_json::Value;
use swathe_formats::features::Feature;

/// The `label` that asks for [`naming_property`].
pub const AUTO: &str = "auto";
/// How many features are looked at.
const SAMPLE: usize = 1000;

pub fn is_name(value: &Value) -> bool {
    value.is_number() || value.as_str().is_some_and(|text| !text.trim().is_empty())
}

/// A property called `name` or the like. Failing that, and if the features have no ids, one whose values are all
/// different.
pub fn naming_property(features: &[Feature]) -> Option<String> {
    let features = &features[..features.len().min(SAMPLE)];
    let has_ids = features.iter().any(|feature| !feature.id.is_null());
    let rank = |key: &String| {
        let values: Vec<_> = features
            .iter()
            .filter_map(|feature| feature.properties.get(key))
            .filter(|own| is_name(own))
            .collect();
        let distinct = values.iter().map(ToString::to_string).collect::<HashSet<_>>().len();
        let (lower, tells_apart) = (key.to_lowercase(), distinct == features.len());
        let is_text = values.iter().all(|value| value.is_string());
        let reasons = [
            lower == "name" && distinct > 0,
            tells_apart && ["name", "label", "title"].iter().any(|word| lower.contains(word)),
            tells_apart && !has_ids && is_text,
            tells_apart && !has_ids && lower.ends_with("id"),
        ];
        reasons.iter().position(|&holds| holds)
    };
    let keys = features.iter().map(|feature| &feature.properties).find(|own| !own.is_empty())?.keys();
    keys.filter_map(|key| Some((rank(key)?, key))).min_by_key(|&(rank, _)| rank).map(|(_, key)| key.clone())
}
