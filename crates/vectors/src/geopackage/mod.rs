//! The feature tables of a GeoPackage, and their R-trees.

mod logs;
mod record;
mod sqlite;

use std::rc::Rc;

use futures::{
    StreamExt, TryStreamExt,
    stream::{self, LocalBoxStream},
};
use serde::{Deserialize, Serialize};
use swathe_core::{Extent, ExtentTree, File, NumberType, Result, fail};

pub use self::{
    record::Stored,
    sqlite::{HEADER_BYTES, INTERIOR, LEAF, SIGNATURE, local_length},
};
use self::{
    record::{Definition, definitions, records, unpack},
    sqlite::Database,
};
use crate::{
    batch::{Batch, Cell},
    cursor::Cursor,
    schema::{Field, Kind, MOST_OF_INDEX, Part, Schema, Selection, extent_of, find_name, stated_crs},
    wkb,
};

const MAX_CATALOGUE_BYTES: usize = 64 << 20;
const CATALOGUE: &str = "CREATE TABLE sqlite_schema (type, name, tbl_name, rootpage, sql)";
const NODES: &str = "CREATE TABLE node (nodeno INTEGER PRIMARY KEY, data)";
/// An id, and then the least and greatest x and y as `f32`.
const NODE_ENTRY_BYTES: usize = 24;

pub struct Table {
    database: Database,
    root: u32,
    /// The root of the table that holds the R-tree's nodes.
    index: Option<u32>,
    pub decoder: Decoder,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Decoder {
    columns: Vec<Definition>,
    geometry: usize,
    /// The column of each field.
    fields: Vec<usize>,
}

/// The tables of a database, each as its name, root page and definition.
struct Catalogue<'a> {
    file: &'a dyn File,
    database: Database,
    tables: Vec<[String; 3]>,
}

impl Catalogue<'_> {
    /// The root and definition of a table. A view's root is 0.
    fn find(&self, name: &str) -> Option<(u32, &str)> {
        let [_, root, sql] = self.tables.iter().find(|[own, ..]| own.eq_ignore_ascii_case(name))?;
        Some((root.parse().ok()?, sql))
    }

    /// Some columns of every row, as text. A missing table has no rows.
    async fn select<const N: usize>(&self, table: &str, names: [&str; N]) -> Result<Vec<[String; N]>> {
        let found = if table.is_empty() { Some((1, CATALOGUE)) } else { self.find(table) };
        let Some((root, sql)) = found else { return Ok(Vec::new()) };
        let columns = definitions(sql)?;
        let places = names.map(|name| columns.iter().position(|own| own.name.eq_ignore_ascii_case(name)));
        let bytes = self.database.rows(self.file, root, None).all(MAX_CATALOGUE_BYTES).await?;
        let mut values = Vec::new();
        let row = |record| {
            unpack(record, &columns, &mut values)?;
            Ok(places
                .map(|at| at.and_then(|at| values[at].cell().into_text()).unwrap_or_default().into_owned()))
        };
        records(&bytes).map(row).collect()
    }

    async fn crs(&self, id: &str) -> Result<Option<String>> {
        let names = ["srs_id", "organization", "organization_coordsys_id", "definition", "definition_12_063"];
        let systems = self.select("gpkg_spatial_ref_sys", names).await?;
        // 0 and -1 are the standard's ids for an undefined CRS, and 99999 is GDAL's.
        let Some([_, authority, code, wkt1, wkt2]) = systems.into_iter().find(|[own, ..]| own == id) else {
            return Ok(None);
        };
        let code = authority.eq_ignore_ascii_case("EPSG").then_some(code);
        Ok(stated_crs(code, [wkt2, wkt1]).filter(|_| !matches!(id, "0" | "-1")))
    }
}

pub async fn open(file: &dyn File, selection: &Selection) -> Result<(Schema, Table)> {
    let database = Database::open(file).await?;
    let mut catalogue = Catalogue { file, database, tables: Vec::new() };
    catalogue.tables = catalogue.select("", ["name", "rootpage", "sql"]).await?;
    if catalogue.find("gpkg_contents").is_none() {
        fail!(
            Unsupported,
            "it is an SQLite database, but no GeoPackage; convert it with `ogr2ogr out.gpkg IN`"
        );
    }
    let layers =
        catalogue.select("gpkg_geometry_columns", ["table_name", "column_name", "srs_id", "z"]).await?;
    if layers.is_empty() {
        fail!(Unsupported, "it has no layer of features; for a raster, run `gdal_translate IN out.tif`");
    }
    let names: Vec<_> = layers.iter().map(|[name, ..]| name.as_str()).collect();
    let [name, geometry, srs, z] = &layers[selection.choose(&names)?];
    let (root, columns) = match catalogue.find(name) {
        Some((0, _)) => {
            fail!(Unsupported, "the layer `{name}` is a view; copy it with `ogr2ogr out.gpkg IN {name}`")
        }
        Some((root, sql)) => (root, definitions(sql)?),
        None => fail!(Damaged, "it lists the layer `{name}`, but has no such table"),
    };
    // The index lists primary keys, and rows are found by rowid.
    let is_keyed_by_rowid = columns.iter().any(|column| column.is_rowid);
    let index = catalogue.find(&format!("rtree_{name}_{geometry}_node")).filter(|_| is_keyed_by_rowid);
    let index = index.map(|(root, _)| root);
    let Ok(geometry) = find_name("column", geometry, columns.iter().map(|column| &*column.name)) else {
        fail!(Damaged, "the layer `{name}` lacks its column `{geometry}`");
    };
    let field = |(place, column): (usize, &Definition)| {
        let kind = kind_of(&column.kind).filter(|_| place != geometry)?;
        Some((place, Field { name: column.name.clone(), kind, may_be_null: !column.is_rowid }))
    };
    let (places, fields) = columns.iter().enumerate().filter_map(field).unzip();

    let contents =
        catalogue.select("gpkg_contents", ["table_name", "min_x", "min_y", "max_x", "max_y"]).await?;
    let corners = contents.iter().filter(|[own, ..]| own == name).flat_map(|row| &row[1..]);
    let counts = catalogue.select("gpkg_ogr_contents", ["table_name", "feature_count"]).await?;
    let count = counts.iter().find(|[own, _]| own == name).and_then(|[_, count]| count.parse().ok());
    let schema = Schema {
        format: "GeoPackage",
        crs: catalogue.crs(srs).await?,
        fields,
        // Only GDAL keeps the count up to date, and a layer that is said to be empty is not read.
        count: count.filter(|&count| count > 0),
        extent: extent_of(&corners.filter_map(|corner| corner.parse().ok()).collect::<Vec<_>>()),
        has_heights: (z != "2").then(|| z == "1"),
        ..Schema::default()
    };
    Ok((schema, Table { database, root, index, decoder: Decoder { columns, geometry, fields: places } }))
}

/// None for blobs. Types that the standard lacks go by SQLite's rules of affinity.
fn kind_of(declared: &str) -> Option<Kind> {
    let has = |parts: &[&str]| parts.iter().any(|part| declared.contains(part));
    Some(match declared {
        "BLOB" => return None,
        "BOOLEAN" => Kind::Boolean,
        "TINYINT" | "SMALLINT" | "MEDIUMINT" => Kind::Number(NumberType::I32),
        "FLOAT" => Kind::Number(NumberType::F32),
        _ if has(&["INT"]) => Kind::Number(NumberType::I64),
        _ if has(&["REAL", "FLOA", "DOUB", "NUMERIC", "DECIMAL"]) => Kind::Number(NumberType::F64),
        _ => Kind::Text,
    })
}

impl Table {
    pub fn parts<'a>(
        &'a self,
        file: &'a dyn File,
        near: Option<Rc<ExtentTree>>,
    ) -> LocalBoxStream<'a, Result<Part>> {
        let begin = async move {
            let wanted = match near.as_ref().zip(self.index) {
                Some((near, index)) => self.search(file, index, near).await?,
                None => None,
            };
            Result::Ok(stream::try_unfold(self.database.rows(file, self.root, wanted), async |mut rows| {
                Ok(rows.next().await?.map(|bytes| (Part::plain(bytes), rows)))
            }))
        };
        stream::once(begin).try_flatten().boxed_local()
    }

    /// The ascending ids of the features whose boxes meet any of `near`. None if that is most of them.
    async fn search(&self, file: &dyn File, index: u32, near: &ExtentTree) -> Result<Option<Vec<i64>>> {
        let columns = definitions(NODES)?;
        let (mut ids, mut depth, mut share) = (vec![1], None, 1.0);
        loop {
            let (mut missing, mut entries) = (ids.len(), 0);
            let mut nodes = self.database.rows(file, index, Some(std::mem::take(&mut ids)));
            while let Some(bytes) = nodes.next().await? {
                let mut values = Vec::new();
                for record in records(&bytes) {
                    unpack(record, &columns, &mut values)?;
                    let Stored::Blob(node) = values[1] else { continue };
                    let mut node = Cursor(node);
                    let [height, count] = [node.array()?, node.array()?].map(u16::from_be_bytes);
                    // Only the root states its height.
                    depth.get_or_insert(height);
                    (missing, entries) = (missing.saturating_sub(1), entries + usize::from(count));
                    for entry in node.items(count.into(), NODE_ENTRY_BYTES)?.chunks_exact(NODE_ENTRY_BYTES) {
                        let edge = |at: usize| f64::from(f32::from_be_bytes(entry.as_chunks().0[at]));
                        if near.meets(&Extent::from([2, 3, 4, 5].map(edge))) {
                            ids.push(i64::from_be_bytes(entry.as_chunks().0[0]));
                        }
                    }
                }
            }
            if missing > 0 || depth > Some(40) {
                fail!(Damaged, "its spatial index is broken; copy it with `ogr2ogr out.gpkg IN`");
            }
            ids.sort_unstable();
            ids.dedup();
            share *= ids.len() as f64 / entries as f64;
            depth = match depth {
                Some(1) if share > MOST_OF_INDEX => return Ok(None),
                Some(height @ 1..) if !ids.is_empty() => Some(height - 1),
                _ => return Ok(Some(ids)),
            };
        }
    }
}

impl Decoder {
    pub fn decode(&self, bytes: &[u8], wanted: &[usize], batch: &mut Batch) -> Result<()> {
        let mut values = Vec::new();
        for record in records(bytes) {
            let mut add = || {
                unpack(record, &self.columns, &mut values)?;
                match values[self.geometry] {
                    Stored::Null => {}
                    Stored::Blob(blob) => wkb::read(after_header(blob)?, &mut batch.geometries)?,
                    _ => fail!(Damaged, "its geometry is no blob"),
                }
                for (column, &field) in batch.columns.iter_mut().zip(wanted) {
                    column.push(match values[self.fields[field]] {
                        Stored::Float(value) if value.is_infinite() => Cell::Null,
                        value => value.cell(),
                    })?;
                }
                Ok(())
            };
            add().map_err(|error| error.within(format_args!("feature {}", record.0)))?;
            batch.geometries.end_feature();
            batch.ids.push(record.0);
        }
        Ok(())
    }
}

/// The well-known binary in a geometry's blob.
fn after_header(blob: &[u8]) -> Result<&[u8]> {
    let &[b'G', b'P', _, flags, ..] = blob else {
        fail!(Damaged, "its geometry lacks a GeoPackage's header")
    };
    match [0, 32, 48, 48, 64].get(usize::from(flags >> 1 & 7)) {
        Some(envelope) if flags & 32 == 0 => Ok(Cursor::at(blob, 8 + envelope)?.0),
        _ => fail!(Unsupported, "its geometry is in an extended form"),
    }
}
