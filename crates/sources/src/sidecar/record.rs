//! What an `.inf` file holds.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use swathe_core::{Arguments, Extent, Stamp};
use swathe_crs::Crs;
use swathe_formats::{Query, Span};

/// The version of the sidecar format, stored under the key `swathe`.
const VERSION: u64 = 1;

/// What a full read found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FileContents {
    pub numpts: u64,
    /// The least and greatest x, y and z, in the file's own coordinates.
    pub bounds: Option<[f64; 6]>,
    /// The chunks that hold points, with their west, east, south and north. Empty if the file can only be read whole.
    pub chunks: Vec<(Span, [f64; 4])>,
    /// What the read reported as lost or skipped. The first sidecars did not record it.
    pub losses: Option<Vec<String>>,
}

/// The file that was read, and how.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub size: u64,
    #[serde(flatten)]
    pub stamp: Stamp,
    /// See [`Entry::changed`](swathe_core::Entry::changed).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed: Option<[u64; 2]>,
    /// A hash of the file's first and last bytes.
    pub ends: String,
    pub reader: String,
    /// A hash of a custom reader's revision.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    pub reader_args: Arguments,
}

#[derive(Deserialize)]
pub struct SidecarRecord {
    #[serde(flatten)]
    pub contents: FileContents,
    pub file: Identity,
}

/// What is found at a sidecar's path.
pub enum FoundSidecar {
    /// Nothing, or an unusable sidecar of Swathe's own, which may be replaced.
    Vacancy,
    Ours(Box<SidecarRecord>),
    /// Another program's file, or a later release's sidecar.
    Foreign,
}

impl FileContents {
    pub fn add(&mut self, span: Option<Span>, points: u64, bounds: [f64; 6]) {
        if points > 0 {
            self.numpts += points;
            self.bounds = Some(self.bounds.map_or(bounds, |so_far| widen(so_far, bounds)));
            self.chunks.extend(span.map(|span| (span, Extent::from(bounds).edges())));
        }
    }

    /// About how many points are in the region of `query`.
    pub fn count_within(&self, query: &Query) -> f64 {
        let parts = self.chunks.iter().map(|(_, edges)| query.part_of(&Extent::from(*edges)));
        let part = match self.chunks.len() {
            0 => self.bounds.map_or(0.0, |bounds| query.part_of(&bounds.into())),
            chunks => parts.sum::<f64>() / chunks as f64,
        };
        part * self.numpts as f64
    }
}

/// The least bounds that hold both.
pub fn widen(a: [f64; 6], b: [f64; 6]) -> [f64; 6] {
    std::array::from_fn(|at| if at % 2 == 0 { a[at].min(b[at]) } else { a[at].max(b[at]) })
}

impl FoundSidecar {
    pub fn parse(bytes: &[u8]) -> Self {
        let document: Value = serde_json::from_slice(bytes).unwrap_or_default();
        match document["swathe"].as_u64() {
            Some(VERSION) => {
                SidecarRecord::deserialize(document).map_or(Self::Vacancy, |record| Self::Ours(record.into()))
            }
            // Sidecars are not synced to the disk, so a power cut can leave one blank.
            _ if bytes.iter().all(|&byte| byte == 0) => Self::Vacancy,
            _ => Self::Foreign,
        }
    }
}

/// The text of a sidecar: a line for each key, and for each chunk.
pub fn write(contents: &FileContents, file: &Identity, crs: Option<&Crs>) -> String {
    let named = crs.and_then(|crs| crs.epsg().map(|code| format!("EPSG:{code}")).or_else(|| crs.wkt()));
    let mut keys = vec![
        ("swathe", json!(VERSION)),
        ("numpts", json!(contents.numpts)),
        ("bounds", json!(contents.bounds)),
        ("crs", json!(named)),
        ("file", json!(file)),
        ("losses", json!(contents.losses)),
    ];
    // Fetchez compares these keys with a region in -180 to 180, and would wrongly skip any other file.
    let suits_fetchez =
        |bounds: &[f64; 6]| crs.is_some_and(Crs::is_geographic) && bounds[0] >= -180.0 && bounds[1] <= 180.0;
    if let Some(bounds @ [west, east, south, north, ..]) = contents.bounds.filter(suits_fetchez) {
        let ring = format!("{west} {north}, {east} {north}, {east} {south}, {west} {south}, {west} {north}");
        keys.extend([("minmax", json!(bounds)), ("wkt", json!(format!("POLYGON (({ring}))")))]);
    }
    let keys: String = keys.iter().map(|(key, value)| format!("  \"{key}\": {value},\n")).collect();
    let chunks: Vec<_> = contents.chunks.iter().map(|chunk| format!("\n    {}", json!(chunk))).collect();
    format!("{{\n{keys}  \"chunks\": [{}\n  ]\n}}\n", chunks.join(","))
}
