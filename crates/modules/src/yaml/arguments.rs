//! The arguments that a module's file declares.

use serde::Deserialize;
use serde_json::{Value, json};
use swathe_core::{Arguments, ErrorCode, Result, fail, unknown_name};
use swathe_job::options::from_yaml;

use super::template::{TemplateScope, is_same, members, plain};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Argument {
    description: String,
    default: Value,
    required: bool,
    /// Whether the argument takes several values: a list, or text with `/` or `,` between them.
    list: bool,
    /// The characters that may be between the values of a list, in place of `/` and `,`.
    separators: Option<String>,
    /// Whether the argument is a mapping, which may be given as YAML or JSON text.
    mapping: bool,
    /// Makes the argument a number, no less than this.
    least: Option<f64>,
    /// Whether the argument cannot change a result, and is taken only so that others' recipes run.
    redundant: bool,
    /// The reason for refusing the argument, unless it is false.
    unsupported: Option<String>,
    /// A list of the allowed values, or a mapping from those to the values that templates get.
    choices: Value,
    /// Values that stand for others.
    synonyms: Arguments,
    /// Defaults of other arguments, for when this one is given.
    implies: Arguments,
    /// Arguments that cannot be given together with this one.
    excludes: Vec<String>,
}

pub struct DeclaredArguments(Vec<(String, Argument)>);

impl DeclaredArguments {
    pub fn new(declared: &Arguments) -> Result<Self> {
        let parse = |(name, keys): (&String, &Value)| match Argument::deserialize(keys) {
            Ok(argument) => Ok((name.clone(), argument)),
            Err(cause) => Err(ErrorCode::InvalidArgument.error(format!("argument `{name}`: {cause}"))),
        };
        declared.iter().map(parse).collect::<Result<_>>().map(Self)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(own, _)| own == name)
    }

    /// The JSON Schema of each argument.
    pub fn properties(&self) -> Arguments {
        let property = |(name, argument): &(String, Argument)| {
            let default = Some(&argument.default).filter(|default| !default.is_null());
            let default =
                default.map(|default| format!(" Default: `{}`.", plain(default))).unwrap_or_default();
            let other = if argument.list {
                "array"
            } else if argument.mapping {
                "object"
            } else {
                "boolean"
            };
            let description = match &argument.unsupported {
                Some(reason) => format!("Not supported: {reason}."),
                None => argument.description.trim().to_owned() + &default,
            };
            let mut schema = json!({ "description": description, "type": ["string", "number", other] });
            if argument.redundant {
                schema["x-role"] = "redundant".into();
            }
            (name.clone(), schema)
        };
        self.0.iter().map(property).collect()
    }

    /// The names that templates can use: every argument, with its value, and `today`.
    pub fn scope(&self, given: &Arguments, today: &str) -> Result<TemplateScope> {
        let given = |name: &String| given.get(name).filter(|value| !value.is_null());
        let mut scope =
            TemplateScope(self.0.iter().map(|(name, _)| (name.clone(), json!(given(name)))).collect());
        scope.set("today", today);
        let mut implied = Arguments::new();
        for (name, argument) in self.0.iter().filter(|(name, _)| given(name).is_some()) {
            if let Some(other) =
                argument.excludes.iter().find(|other| given(other).is_some_and(|value| value != false))
            {
                fail!(InvalidArgument, "give `{name}` or `{other}`, not both");
            }
            implied.extend(scope.fill_members(&argument.implies)?);
        }
        for (name, argument) in &self.0 {
            match given(name).or(implied.get(name)).unwrap_or(&argument.default) {
                Value::Null if argument.required => fail!(InvalidArgument, "it needs `{name}`"),
                Value::Null => {}
                value => scope.set(name, argument.value(name, value)?),
            }
        }
        Ok(scope)
    }
}

impl Argument {
    fn value(&self, name: &str, given: &Value) -> Result<Value> {
        if let Some(reason) = self.unsupported.as_ref().filter(|_| !is_same(given, &false.into())) {
            fail!(Unsupported, "`{name}` is not supported: {reason}");
        }
        let number = || plain(given).parse::<f64>().ok().filter(|number| number.is_finite());
        if let Some(least) = self.least.filter(|&least| !number().is_some_and(|number| number >= least)) {
            fail!(InvalidArgument, "`{name}` must be a number, and at least {least}");
        }
        match given {
            Value::Object(_) if self.mapping => Ok(given.clone()),
            _ if self.mapping => match given.as_str().map(from_yaml) {
                // YAML reads `{a:1}`, with no space, as a key that has no value.
                Some(Ok(members)) if !members.keys().any(|key| key.contains(':')) => Ok(members.into()),
                _ => fail!(InvalidArgument, "`{name}` must be a mapping, such as `{{key: value}}`"),
            },
            Value::Object(_) => fail!(InvalidArgument, "`{name}` cannot be a mapping"),
            Value::Array(_) if !self.list => fail!(InvalidArgument, "`{name}` takes one value"),
            _ if !self.list => self.choose(name, given),
            Value::String(text) => {
                let separators = self.separators.as_deref().unwrap_or("/,");
                text.split(|c| separators.contains(c))
                    .map(|item| self.choose(name, &item.trim().into()))
                    .collect()
            }
            Value::Array(items) if items.is_empty() => fail!(InvalidArgument, "`{name}` is an empty list"),
            _ => members(given).iter().map(|item| self.choose(name, item)).collect(),
        }
    }

    fn choose(&self, name: &str, given: &Value) -> Result<Value> {
        let synonym = self.synonyms.iter().find(|(word, _)| word.eq_ignore_ascii_case(&plain(given)));
        let given = synonym.map_or(given, |(_, meaning)| meaning);
        let choices: Vec<(Value, &Value)> = match &self.choices {
            Value::Null => return Ok(given.clone()),
            Value::Object(meanings) => meanings.iter().map(|(key, meaning)| (json!(key), meaning)).collect(),
            list => members(list).iter().map(|choice| (choice.clone(), choice)).collect(),
        };
        let chosen = choices.iter().find(|(choice, _)| is_same(choice, given));
        chosen.map(|&(_, meaning)| meaning.clone()).ok_or_else(|| {
            let known: Vec<_> = choices.iter().map(|(choice, _)| plain(choice)).collect();
            unknown_name(&format!("value of `{name}`,"), &plain(given), known.iter().map(String::as_str))
        })
    }
}
