//! Ways to tell where a linked file lies without fetching it.

use regex_lite::Regex;
use serde::Deserialize;
use serde_json::Value;
use swathe_core::{ErrorCode, Extent, Host, Result, fail, paths::stem};
use swathe_entries::{context::Context, names::name_of};
use url::Url;

use super::crawl::page_if_any;

#[derive(Deserialize)]
#[serde(tag = "method", rename_all = "lowercase", deny_unknown_fields)]
enum Method {
    Static { bounds: [f64; 4] },
    Filename { regex: String, width: Option<f64>, height: Option<f64> },
    Fgdc { url_template: Option<String> },
}

pub enum LinkBounds {
    Unknown,
    Fixed(Extent),
    /// A name has the groups `w`, `e`, `s` and `n`, or else `x` and `y` for the corner of a tile of this size.
    Named(Regex, Option<[f64; 2]>),
    /// The address of a file's FGDC metadata, with `{stem}` or `{filename}` in it.
    Fgdc(String),
}

impl LinkBounds {
    pub fn new(given: Value) -> Result<Self> {
        if given.is_null() {
            return Ok(Self::Unknown);
        }
        let invalid = |cause: String| ErrorCode::InvalidArgument.error(format!("`footprint`: {cause}"));
        Ok(match serde_json::from_value(given).map_err(|cause| invalid(cause.to_string()))? {
            Method::Static { bounds } => Self::Fixed(
                in_degrees(bounds)
                    .ok_or_else(|| invalid("`bounds` must be west, east, south and north".into()))?,
            ),
            Method::Filename { regex, width, height } => {
                let regex = Regex::new(&regex).map_err(|cause| invalid(cause.to_string()))?;
                let size = width.zip(height).map(Into::into);
                let groups: &[&str] = if size.is_some() { &["x", "y"] } else { &["w", "e", "s", "n"] };
                if !groups.iter().all(|group| regex.capture_names().any(|name| name == Some(group))) {
                    fail!(
                        InvalidArgument,
                        "`footprint`: `regex` needs the groups w, e, s and n, or x and y with `width` and `height`"
                    );
                }
                Self::Named(regex, size)
            }
            Method::Fgdc { url_template } => Self::Fgdc(url_template.unwrap_or("{stem}.txt".into())),
        })
    }

    pub fn is_given(&self) -> bool {
        !matches!(self, Self::Unknown)
    }

    /// The bounds of `file`, which `page` links to.
    pub async fn of<H: Host>(&self, cx: &Context<'_, H>, file: &Url, page: &Url) -> Result<Option<Extent>> {
        Ok(match self {
            Self::Unknown => None,
            Self::Fixed(bounds) => Some(*bounds),
            Self::Named(regex, size) => from_name(regex, *size, &name_of(file.as_str())),
            Self::Fgdc(template) => {
                let name = file.path().rsplit('/').next().unwrap_or_default();
                let address = page.join(&template.replace("{stem}", stem(name)).replace("{filename}", name));
                let Some(address) = address.ok().filter(|address| address.origin() == page.origin()) else {
                    return Ok(None);
                };
                page_if_any(cx, address.as_str()).await?.and_then(|metadata| from_fgdc(&metadata.text))
            }
        })
    }
}

fn from_name(regex: &Regex, size: Option<[f64; 2]>, name: &str) -> Option<Extent> {
    let found = regex.captures(name)?;
    let number = |group| found.name(group)?.as_str().parse::<f64>().ok();
    in_degrees(match size {
        Some([width, height]) => [number("x")?, number("x")? + width, number("y")?, number("y")? + height],
        None => [number("w")?, number("e")?, number("s")?, number("n")?],
    })
}

/// Reads the bounding coordinates of FGDC metadata, in its text or its XML form.
fn from_fgdc(metadata: &str) -> Option<Extent> {
    let metadata = metadata.to_ascii_lowercase();
    let edge = |side: &str| {
        let labels = [format!("{side}_bounding_coordinate:"), format!("<{side}bc>")];
        let (_, rest) = labels.iter().find_map(|label| metadata.split_once(label))?;
        rest.trim_start().split(|c: char| c.is_whitespace() || c == '<').next()?.parse().ok()
    };
    in_degrees([edge("west")?, edge("east")?, edge("south")?, edge("north")?])
}

/// The box, if its edges can be longitudes and latitudes. Its west may exceed its east, across the antimeridian.
pub fn in_degrees(edges @ [west, east, south, north]: [f64; 4]) -> Option<Extent> {
    let fits =
        west.abs() <= 361.0 && east.abs() <= 361.0 && -91.0 <= south && south <= north && north <= 91.0;
    fits.then(|| edges.into())
}
