//! Choosing a value for each entry by what its module, type or path holds.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use swathe_core::{Arguments, ErrorCode, Host, Result};
use swathe_entries::{context::Context, item::Item};
use swathe_job::options::text_of;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Rules {
    /// A mapping, or `a=1/b=2`. An entry gets the value of the first key found, in any letter case, in its module's name, else its type, else its path.
    pub rules: Option<RuleList>,
    /// The one field to look in instead.
    pub match_key: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a mapping, or text such as a=1/b=2")]
#[schemars(inline)]
pub enum RuleList {
    Mapping(Arguments),
    Text(String),
}

impl RuleList {
    pub fn mapping(&self) -> Result<Arguments> {
        let pair = |rule: &str| match rule.split_once('=') {
            Some((key, value)) => Ok((key.trim().to_owned(), value.trim().into())),
            None => Err(ErrorCode::InvalidArgument.error(format!("the rule `{rule}` is not key=value"))),
        };
        match self {
            Self::Mapping(mapping) => Ok(mapping.clone()),
            Self::Text(text) => serde_json::from_str(text).or_else(|_| text.split('/').map(pair).collect()),
        }
    }
}

impl Rules {
    /// The rules as pairs of a lower-case key and a value.
    pub fn pairs(&self) -> Result<Vec<(String, String)>> {
        let mapping = self.rules.as_ref().map(RuleList::mapping).transpose()?.unwrap_or_default();
        Ok(mapping.iter().map(|(key, value)| (key.to_lowercase(), text_of(value))).collect())
    }

    /// Calls `set` with each entry, and the value of any rule that it matches.
    pub fn apply<H: Host>(
        &self,
        cx: &Context<'_, H>,
        items: &mut [Item],
        set: impl Fn(&mut Item, Option<&str>) -> Result<()>,
    ) -> Result<()> {
        let pairs = self.pairs()?;
        for item in items {
            let field = |key: &str| item.fields.get(key).filter(|value| **value != Value::Null).map(text_of);
            let texts = match &self.match_key {
                Some(key) => vec![field(key)],
                None => vec![
                    Some(cx.recipe.modules[item.module].name.clone()),
                    field("data_type"),
                    field("dst_fn"),
                ],
            };
            let rule = |text: String| pairs.iter().find(|(key, _)| text.to_lowercase().contains(key));
            let value = texts.into_iter().flatten().find_map(rule);
            set(item, value.map(|(_, value)| value.as_str()))?;
        }
        Ok(())
    }
}
