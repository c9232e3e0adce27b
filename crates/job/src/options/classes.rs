//! A user's choice of point classes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use swathe_core::{Result, Spelling};

/// A user's choice of classes.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "Option<Spelling>")]
#[schemars(inline)]
pub enum Classes {
    /// No choice was made.
    #[default]
    Unstated,
    /// `all`, or null as in Fetchez.
    All,
    /// These classes.
    Only(Vec<u8>),
}

impl Classes {
    /// The classes, if only some were chosen.
    pub fn listed(&self) -> Option<&[u8]> {
        if let Self::Only(classes) = self { Some(classes) } else { None }
    }
}

impl TryFrom<Option<Spelling>> for Classes {
    type Error = String;

    fn try_from(spelling: Option<Spelling>) -> Result<Self, String> {
        let class = |item: &String| {
            item.parse().map_err(|_| format!("`{item}` is not `all` or a class from 0 to 255"))
        };
        match spelling {
            Some(list) if !list.to_string().eq_ignore_ascii_case("all") => {
                list.items().iter().map(class).collect::<Result<_, _>>().map(Self::Only)
            }
            _ => Ok(Self::All),
        }
    }
}

impl<const N: usize> From<[u8; N]> for Classes {
    fn from(classes: [u8; N]) -> Self {
        Self::Only(classes.into())
    }
}

/// `Unstated` has no spelling: it is written as null, which the writer must then leave out.
impl Serialize for Classes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Unstated => serializer.serialize_none(),
            Self::All => serializer.serialize_str("all"),
            Self::Only(classes) => classes.serialize(serializer),
        }
    }
}
