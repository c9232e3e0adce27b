//! Patterns with wildcards, which match in any letter case.

use glob::{MatchOptions, Pattern};
use serde_json::Value;
use swathe_core::{Arguments, ErrorCode, Result};

use super::template::{TemplateScope, members, plain};

pub fn pattern(text: &str) -> Result<Pattern> {
    Pattern::new(text).map_err(|cause| ErrorCode::InvalidArgument.error(format!("`{text}`: {cause}")))
}

/// The patterns in the template of one or of a list. Those whose placeholders have no value are left out.
pub fn patterns(scope: &TemplateScope, template: &Value) -> Result<Vec<Pattern>> {
    members(&scope.fill(template)?).iter().flat_map(members).map(|text| pattern(&plain(text))).collect()
}

pub fn fits(patterns: &[Pattern], name: &str) -> bool {
    let any_case = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
    patterns.iter().any(|pattern| pattern.matches_with(name, any_case))
}

/// Whether every condition of `like` holds, and none of `unlike`. A condition's key lists values, with commas between
/// them, and it holds if one of them fits one of its patterns. A missing value is empty text.
pub fn allow(scope: &TemplateScope, like: &Arguments, unlike: &Arguments) -> Result<bool> {
    for (conditions, must_hold) in [(like, true), (unlike, false)] {
        for (expressions, template) in conditions {
            let (wanted, mut holds) = (patterns(scope, template)?, false);
            for expression in expressions.split(',') {
                let value = scope.evaluate(expression.trim())?;
                holds |= fits(&wanted, if value.is_null() { String::new() } else { plain(&value) }.trim());
            }
            if !wanted.is_empty() && holds != must_hold {
                return Ok(false);
            }
        }
    }
    Ok(true)
}
