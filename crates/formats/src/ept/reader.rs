//! The [`Reader`] for EPT.

use futures::{
    StreamExt, TryStreamExt,
    future::LocalBoxFuture,
    stream::{self, LocalBoxStream},
};
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};
use swathe_core::{ErrorCode, Extent, File, Result, Spelling, fail, out_of_line};
use swathe_crs::{Crs, Declared};

use super::{
    schema::{Dimension, Schema},
    tile::{self, MAX_TILE_BYTES, TileEncoding},
};
use crate::{
    Bytes, Count, Decoder, Decoding, Detail, Levels, Metadata, Piece, Query, Reader,
    features::decode_text,
    las::{BYTES_PER_POINT, LasFile},
    octree::{self, Entry, Key, Octree, Walk},
    rounding::Rounding,
};

/// The limit on `ept.json`. Real ones have a few kilobytes.
const MAX_DESCRIPTION_BYTES: u64 = 4 << 20;
/// The limit on a hierarchy file, about a million nodes. Entwine starts a new file long before.
const MAX_PAGE_BYTES: u64 = 32 << 20;

/// Entwine Point Tiles, named by their `ept.json`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EptArgs {
    /// Reads only as many levels of the octree as give this point spacing, in the unit of x and y. Default: all levels.
    pub resolution: Option<Spelling>,
    /// Set `false` to read every node, even outside the region. Use it if points lie outside the nodes that list them.
    pub trust_octree: Option<bool>,
    /// Reads the intact points of damaged tiles, and reports how many were lost.
    pub recover: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct EptJson {
    /// The least x, y and z of the cube, then the greatest.
    bounds: [f64; 6],
    bounds_conforming: Option<[f64; 6]>,
    data_type: String,
    hierarchy_type: Option<String>,
    #[serde(alias = "numPoints")]
    points: u64,
    schema: Vec<Dimension>,
    /// The cells along a node's side.
    #[serde(alias = "ticks")]
    span: f64,
    srs: Option<Srs>,
}

#[derive(Default, Deserialize)]
struct Srs {
    authority: Option<String>,
    horizontal: Option<Spelling>,
    vertical: Option<Spelling>,
    wkt: Option<String>,
}

struct EptReader {
    metadata: Metadata,
    octree: Octree,
    encoding: TileEncoding,
    schema: Schema,
    recover: bool,
}

/// Reads `ept.json` and, if the tiles are LAZ, the root tile.
pub async fn open(file: &dyn File, args: EptArgs) -> Result<Box<dyn Reader>> {
    let resolution = octree::resolution(args.resolution.as_ref())?;
    if file.size() > MAX_DESCRIPTION_BYTES {
        fail!(
            TooLarge,
            "it has {} bytes, and the limit for ept.json is {MAX_DESCRIPTION_BYTES}",
            file.size()
        );
    }
    let description: EptJson = parse("not an EPT description", &file.read(0..file.size()).await?)?;
    if let Some(kind) = description.hierarchy_type.filter(|kind| kind != "json") {
        fail!(Unsupported, "hierarchyType `{kind}` is not supported, only json");
    }
    let (encoding, schema) =
        (TileEncoding::named(&description.data_type)?, Schema::new(&description.schema)?);
    let by_axis = |bounds: [f64; 6]| [0, 3, 1, 4, 2, 5].map(|at| bounds[at]);
    let root = Extent::from(by_axis(description.bounds));
    let bounds = by_axis(description.bounds_conforming.unwrap_or(description.bounds));
    let size = root.edges().into_iter().map(f64::abs).fold(0.0, f64::max);
    let step = ["x", "y"].map(|axis| schema.step(axis, size));
    let mut octree = Octree::new(root, (root.east - root.west) / description.span, step, resolution)?;
    octree.is_trusted = args.trust_octree != Some(false);

    let mut declared = description.srs.unwrap_or_default().declared();
    let mut warnings = std::mem::take(&mut declared.warnings);
    warnings.extend(octree.compare(bounds.into()));
    // A LAZ tile has flags, such as `withheld`, that the schema may leave out.
    let root_tile = if encoding == TileEncoding::Laszip { root_tile(file).await? } else { None };
    let columns = match &root_tile {
        Some(tile) => tile.metadata().columns,
        None => schema.columns.iter().map(|column| (column.name.clone(), column.number())).collect(),
    };
    let count = if resolution.is_some() { Count::About } else { Count::Stated }(description.points);
    let format = format!("EPT {}", description.data_type);
    let metadata = Metadata { format, declared, count, bounds: Some(bounds), columns, warnings };
    Ok(Box::new(EptReader { metadata, octree, encoding, schema, recover: args.recover }))
}

/// Opens the root tile. A damaged tile gives `None` here, and is reported when its points are read.
async fn root_tile(file: &dyn File) -> Result<Option<LasFile>> {
    match file.read_member(&TileEncoding::Laszip.path(Key::default()), MAX_TILE_BYTES).await? {
        Some(tile) => Ok(LasFile::open(&tile, true).await.ok()),
        None => Ok(None),
    }
}

fn parse<T: DeserializeOwned>(context: &str, json: &[u8]) -> Result<T> {
    serde_json::from_str(&decode_text(json))
        .map_err(|cause| ErrorCode::Damaged.error(format!("{context}: {cause}")))
}

async fn read_page(file: &dyn File, top: Key) -> Result<Vec<Entry<()>>> {
    let path = format!("ept-hierarchy/{top}.json");
    let Some(json) = file.read_member(&path, MAX_PAGE_BYTES).await? else {
        fail!(Damaged, "{path} is missing")
    };
    let entry = |(name, count): (String, Value)| {
        let numbers: Option<Vec<i64>> = name.split('-').map(|number| number.parse().ok()).collect();
        match (numbers.and_then(|numbers| numbers.try_into().ok()), count.as_i64()) {
            (Some(numbers), Some(count)) => Entry::new(Key::new(numbers)?, count, ()),
            _ => fail!(Damaged, "{path} has an entry that is not a node and its count"),
        }
    };
    parse::<Map<String, Value>>(&path, &json)?.into_iter().map(entry).collect()
}

impl Srs {
    /// The CRS from the WKT if that is usable, or else from the EPSG codes.
    fn declared(self) -> Declared {
        let stated = Declared::from_las(self.wkt.as_deref(), None, true);
        let code = |code: Option<Spelling>| code.map(|code| code.to_string()).filter(|code| !code.is_empty());
        let vertical = code(self.vertical).map(|code| format!("+{code}")).unwrap_or_default();
        let authority = self.authority.unwrap_or_else(|| "EPSG".to_owned());
        let codes = code(self.horizontal).map(|horizontal| format!("{authority}:{horizontal}{vertical}"));
        if stated.crs.is_some() && (vertical.is_empty() || stated.heights.datum.is_some()) {
            return stated;
        }
        // Some trees have a PROJ string where the WKT should be.
        match codes.into_iter().chain(self.wkt).find(|text| !text.is_empty()).map(|text| Crs::parse(&text)) {
            Some(Ok(crs)) => crs.into(),
            Some(Err(error)) if stated.warnings.is_empty() => {
                Declared { warnings: vec![format!("the codes in `srs` cannot be used: {error}")], ..stated }
            }
            _ => stated,
        }
    }
}

impl Reader for EptReader {
    fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    fn decoder(&self, columns: &[String]) -> Result<Decoder> {
        let Self { encoding, recover, .. } = *self;
        let (schema, columns) = (self.schema.clone(), columns.to_vec());
        Decoder::new(DECODING.kind, &tile::Decoder { encoding, schema, columns, recover })
    }

    fn rounding(&self, name: &str) -> Rounding {
        self.schema
            .columns
            .iter()
            .find(|column| column.name == name)
            .map_or(Rounding::NONE, |it| it.rounding())
    }

    fn reads_everything(&self, query: &Query) -> bool {
        self.octree.gives_all(query)
    }

    fn levels<'a>(
        &'a self,
        file: &'a dyn File,
        query: &'a Query,
        wanted: f64,
    ) -> LocalBoxFuture<'a, Result<Option<Levels>>> {
        let walk = Walk::new(self.octree, query, ());
        Box::pin(
            async move { walk.levels(async |key, ()| read_page(file, key).await, wanted).await.map(Some) },
        )
    }

    fn pieces<'a>(&'a self, file: &'a dyn File, query: &'a Query) -> LocalBoxStream<'a, Result<Piece>> {
        let piece = move |Entry { key, points, .. }| {
            let points: u64 = points.unwrap_or(0);
            Ok(Piece {
                bytes: Bytes::Beside { name: self.encoding.path(key), may_be_missing: self.recover },
                memory: points.min(MAX_TILE_BYTES) * (BYTES_PER_POINT + self.schema.record_length as u64),
                span: None,
                detail: Detail::new(&self.octree.claim(key, points, query))?,
            })
        };
        let is_needed = move |node: &Entry<()>| self.octree.is_in_part(node.key, query);
        let next = move |mut walk: Walk<'a, ()>| {
            out_of_line(async move {
                let nodes = walk.next(async |key, ()| read_page(file, key).await).await?;
                Ok(nodes.map(|nodes| (stream::iter(nodes.into_iter().filter(is_needed).map(piece)), walk)))
            })
        };
        stream::try_unfold(Walk::new(self.octree, query, ()), next).try_flatten().boxed_local()
    }
}

/// Decodes the tiles of an EPT.
pub const DECODING: Decoding = Decoding {
    kind: "ept",
    decode: |settings, detail, bytes| settings.get::<tile::Decoder>()?.decode(detail, bytes),
};
