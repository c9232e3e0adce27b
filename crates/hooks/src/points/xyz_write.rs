//! The `xyz-write` hook.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{Result, fail};
use swathe_engine::portable::WorkerType;
use swathe_job::target::check_ending;
use swathe_products::write::{Format, TextSettings};

use super::write::WriteOptions;
use crate::chain::{Chain, Hook};

const ENDINGS: [&str; 12] =
    ["xyz", "csv", "txt", "tsv", "text", "ascii", "llz", "xyzi", "xyzrgb", "xyzw", "xyzwu", "points"];

/// Writes a line of text for each point: CSV if the output's name ends in `.csv`, and otherwise XYZ. With no output, it prints them.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct XyzWriteArgs {
    #[serde(flatten)]
    pub common: WriteOptions,
    #[serde(flatten)]
    pub text: TextOptions,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TextOptions {
    /// What separates columns of text: `,`, `;`, `|`, `space` or `tab`. Default: a comma in CSV, a space in XYZ.
    pub delimiter: Option<String>,
    /// Whether the first line of text names the columns. Default: only in CSV.
    pub header: Option<bool>,
    /// The decimals of floating-point columns in text, such as `%.3f`. Default: those that keep the sources' precision.
    pub fmt: Option<String>,
}

impl TextOptions {
    pub fn format(&self, ending: &str) -> Result<Format> {
        let is_csv = ending == "csv";
        let usual = match ending {
            "csv" => ",",
            "tsv" => "tab",
            _ => " ",
        };
        let delimiter = match self.delimiter.as_deref().unwrap_or(usual) {
            " " | "space" => b' ',
            "\t" | "\\t" | "tab" => b'\t',
            mark @ ("," | ";" | "|") => mark.as_bytes()[0],
            other => fail!(
                InvalidArgument,
                "`delimiter` is one of `,`, `;`, `|`, `space` and `tab`, not `{other}`"
            ),
        };
        let digits = |fmt: &str| {
            fmt.strip_prefix("%.")?.strip_suffix('f')?.parse().ok().filter(|digits| *digits <= 15)
        };
        let decimals = match self.fmt.as_deref().map(|fmt| (fmt, digits(fmt))) {
            Some((fmt, None)) => {
                fail!(InvalidArgument, "`fmt` runs from `%.0f` to `%.15f`, and cannot be `{fmt}`")
            }
            given => given.and_then(|(_, decimals)| decimals),
        };
        Ok(Format::Text(TextSettings { is_csv, delimiter, header: self.header.unwrap_or(is_csv), decimals }))
    }
}

impl Hook for XyzWriteArgs {
    const NAMES: &'static [&'static str] =
        &["xyz-write", "xyz_write", "write_xyz", "stream-dump", "stream_dump", "stream-dump-xyz"];
    const WORKER_TYPES: &[WorkerType] = &[];

    fn plan(self, chain: &mut Chain) -> Result<()> {
        let common = self.common.or_printed();
        check_ending(common.name()?, "plain text", &ENDINGS)?;
        let format = self.text.format(&common.ending()?)?;
        common.plan(format, chain)
    }
}
