//! The items of a list of hooks or modules, and the ways that a reference to a list can change them.

use serde_json::Value;
use swathe_core::{Arguments, Result, fail};
use swathe_hooks::call::{canonical, canonical_argument};
use swathe_job::{
    options::{DESCRIPTIVE, check_names, parse_arguments, text_of},
    secrets::shown,
};

/// One item in a list of hooks or modules, however it was written.
#[derive(Clone, Default, PartialEq)]
pub struct Member {
    /// The key that gave the name, such as `name`, `preset` or `module`. Empty if the item was
    /// plain text.
    pub kind: String,
    pub name: String,
    pub args: Arguments,
    /// The item's other keys.
    pub keys: Arguments,
    /// A module's own hooks, once they are expanded.
    pub hooks: Vec<Member>,
}

impl Member {
    /// Parses an item. One of the keys `kinds` must give its name, and it may have `args` and the
    /// keys `others`.
    pub fn parse(noun: &str, value: &Value, kinds: &[&str], others: &[&str]) -> Result<Self> {
        let mut keys = match value {
            Value::String(name) => return Ok(Self { name: name.clone(), ..Self::default() }),
            Value::Object(keys) => keys.clone(),
            _ => fail!(InvalidArgument, "a {noun} is a name or a mapping, not {value}"),
        };
        keys.retain(|_, value| !value.is_null());
        let known = [kinds, others, &["args", "id", "description"], &DESCRIPTIVE[2..]].concat();
        check_names(
            &format!("key of a {noun}"),
            &keys,
            &known.iter().map(|&key| key.to_owned()).collect::<Vec<_>>(),
        )?;
        let named: Vec<_> =
            kinds.iter().filter_map(|&kind| Some((kind, text_of(&keys.shift_remove(kind)?)))).collect();
        let [(kind, name)] = &named[..] else {
            fail!(InvalidArgument, "a {noun} needs one of the keys {}", kinds.join(", "))
        };
        let args = keys.shift_remove("args").map_or_else(|| Ok(Arguments::new()), |args| mapping(&args));
        Ok(Self {
            kind: (*kind).to_owned(),
            name: name.clone(),
            args: args.map_err(|error| error.within(shown(name)))?,
            keys,
            hooks: Vec::new(),
        })
    }

    /// Splits a name such as `checksum:algo=md5` into the name and arguments. Arguments that were
    /// given separately win.
    pub fn split_name(&mut self) -> Result<()> {
        if let Some((name, inline)) = self.name.split_once(':') {
            let inline = parse_arguments(inline).map_err(|error| error.within(name))?;
            (self.name, self.args) =
                (name.trim().to_owned(), inline.into_iter().chain(std::mem::take(&mut self.args)).collect());
        }
        Ok(())
    }

    /// The list under `key`, if there is one.
    pub fn list(&self, key: &str) -> Result<&[Value]> {
        match self.keys.get(key) {
            None => Ok(&[]),
            Some(Value::Array(items)) => Ok(items),
            Some(_) => fail!(InvalidArgument, "{}: `{key}` must be a list", shown(&self.name)),
        }
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || canonical(name) == Some(&self.name)
    }

    pub fn has_id(&self, id: &str) -> bool {
        self.keys.get("id").is_some_and(|own| text_of(own) == id)
    }

    pub fn answers_to(&self, name_or_id: &str) -> bool {
        self.is_called(name_or_id) || self.has_id(name_or_id)
    }

    /// Fails on the keys that only a reference to a bundle or a preset can have.
    pub fn check_is_no_reference(&self) -> Result<()> {
        match ["select", "overrides"].into_iter().find(|key| self.keys.contains_key(*key)) {
            Some(key) => {
                fail!(InvalidArgument, "{}: only a bundle or a preset takes `{key}`", shown(&self.name))
            }
            None => Ok(()),
        }
    }

    /// Applies `changes` to the arguments. Mappings are merged key by key, and anything else is
    /// replaced.
    pub fn merge(&mut self, changes: &Arguments) {
        fn merge(old: &mut Value, new: &Value) {
            match (old, new) {
                (Value::Object(old), Value::Object(new)) => {
                    new.iter().for_each(|(key, new)| merge(old.entry(key).or_insert(Value::Null), new))
                }
                (old, new) => *old = new.clone(),
            }
        }
        for (key, value) in changes {
            merge(self.args.entry(canonical_argument(&self.name, key)).or_insert(Value::Null), value);
        }
    }

    /// The value at `path`, which is a key of the item, an argument, or a dotted path.
    fn field(&self, path: &str) -> Option<Value> {
        let mut whole = self.keys.clone();
        whole.extend([
            (self.kind.clone(), self.name.clone().into()),
            ("args".to_owned(), self.args.clone().into()),
        ]);
        let dotted = Value::Object(whole).pointer(&format!("/{}", path.replace('.', "/"))).cloned();
        dotted.or_else(|| self.args.get(path).cloned())
    }

    /// Keeps the `members` that match this reference's `select`, and those that lack the field it
    /// tests.
    pub fn select(&self, members: &mut Vec<Self>) -> Result<()> {
        for (path, wanted) in self.keys.get("select").map(mapping).transpose()?.unwrap_or_default() {
            let texts = |value: &Value| {
                value
                    .as_array()
                    .map_or_else(|| vec![text_of(value)], |items| items.iter().map(text_of).collect())
            };
            if members.iter().all(|member| member.field(&path).is_none()) {
                fail!(InvalidArgument, "`select` names `{path}`, which no member has");
            }
            members.retain(|member| {
                member
                    .field(&path)
                    .is_none_or(|own| texts(&own).iter().any(|own| texts(&wanted).contains(own)))
            });
        }
        Ok(())
    }

    /// Applies this reference's `overrides` for the list named `plural`. Each must match exactly
    /// one of `members`.
    pub fn override_in(&self, plural: &str, members: &mut [Self]) -> Result<()> {
        let overrides = Self {
            keys: self.keys.get("overrides").map(mapping).transpose()?.unwrap_or_default(),
            ..self.clone()
        };
        check_names("key of `overrides`", &overrides.keys, &[plural.to_owned()])?;
        overrides.override_list(plural, members)
    }

    fn override_list(&self, plural: &str, members: &mut [Self]) -> Result<()> {
        for change in self.list(plural)? {
            let change = Self::parse("override", change, &["id", "name", "module"], &["hooks"])?;
            let is_meant = |member: &&mut Self| match change.kind.as_str() {
                "id" => member.has_id(&change.name),
                _ => member.is_called(&change.name),
            };
            match &mut members.iter_mut().filter(is_meant).collect::<Vec<_>>()[..] {
                [only] => {
                    only.merge(&change.args);
                    change.override_list("hooks", &mut only.hooks)?;
                }
                found => fail!(
                    InvalidArgument,
                    "the override of `{}` matches {} {plural}, not one",
                    change.name,
                    found.len()
                ),
            }
        }
        Ok(())
    }
}

/// Names and values from a mapping, from `k=v,k=v`, or from a list of those. In a list, `{name: N, args: A}` is `N: A`.
pub fn mapping(value: &Value) -> Result<Arguments> {
    let item = |item: &Value| match (item["name"].as_str(), item.get("args").or(item.get("value"))) {
        (Some(name), Some(value)) => Ok(Arguments::from_iter([(name.to_owned(), value.clone())])),
        _ if item.is_array() => fail!(InvalidArgument, "arguments must be names and values, not {item}"),
        _ => mapping(item),
    };
    match value {
        Value::Null => Ok(Arguments::new()),
        Value::Object(members) => Ok(members.clone()),
        Value::String(text) if text.contains('=') => parse_arguments(text.trim_start_matches('-')),
        Value::Array(items) => {
            Ok(items.iter().map(item).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
        }
        _ => fail!(InvalidArgument, "its arguments must be names and values, not {value}"),
    }
}
