//! Writing a GeoPackage of one layer, by version 1.2 of the standard.

use serde_json::Value;
use swathe_core::{Result, fail};
use swathe_crs::Crs;

use super::{
    layout::{Encoder, Layout, Shape, Totals, stored},
    sqlite::{Pager, Tree},
};
use crate::{
    batch::Cell,
    geopackage::Stored::{self, Blob, Float, Integer, Null},
    schema::Kind,
};

/// SQLite's limit is 2,000, with the id and the geometry.
const MAX_FIELDS: usize = 1998;
const MAX_NAME_CHARACTERS: usize = 200;
/// The id of a CRS that has no code.
const OWN_CRS: i32 = 100_000;
/// A fixed time, so that a run gives the same bytes again.
const LAST_CHANGE: &str = "1970-01-01T00:00:00.000Z";
const SYSTEMS: &str = "CREATE TABLE gpkg_spatial_ref_sys (srs_name TEXT NOT NULL, srs_id INTEGER NOT NULL PRIMARY KEY, \
    organization TEXT NOT NULL, organization_coordsys_id INTEGER NOT NULL, definition TEXT NOT NULL, description TEXT)";
const CONTENTS: &str = "CREATE TABLE gpkg_contents (table_name TEXT NOT NULL PRIMARY KEY, data_type TEXT NOT NULL, \
    identifier TEXT UNIQUE, description TEXT DEFAULT '', \
    last_change DATETIME NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ','now')), \
    min_x DOUBLE, min_y DOUBLE, max_x DOUBLE, max_y DOUBLE, srs_id INTEGER, \
    CONSTRAINT fk_gc_r_srs_id FOREIGN KEY (srs_id) REFERENCES gpkg_spatial_ref_sys(srs_id))";
const GEOMETRY_COLUMNS: &str = "CREATE TABLE gpkg_geometry_columns (table_name TEXT NOT NULL, \
    column_name TEXT NOT NULL, geometry_type_name TEXT NOT NULL, srs_id INTEGER NOT NULL, \
    z TINYINT NOT NULL, m TINYINT NOT NULL, CONSTRAINT pk_geom_cols PRIMARY KEY (table_name, column_name), \
    CONSTRAINT uk_gc_table_name UNIQUE (table_name), \
    CONSTRAINT fk_gc_tn FOREIGN KEY (table_name) REFERENCES gpkg_contents(table_name), \
    CONSTRAINT fk_gc_srs FOREIGN KEY (srs_id) REFERENCES gpkg_spatial_ref_sys (srs_id))";

pub struct Table {
    layout: Layout,
    crs_id: i32,
    pager: Pager,
    tree: Tree,
    count: i64,
}

fn text(text: &str) -> Stored<'_> {
    Stored::Text(text.as_bytes())
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\"").replace('\0', " "))
}

impl Table {
    pub fn new(mut layout: Layout, output: &mut Vec<u8>) -> Result<Self> {
        if layout.fields.len() > MAX_FIELDS {
            fail!(
                TooLarge,
                "a GeoPackage holds {MAX_FIELDS} columns, not {}; write Parquet",
                layout.fields.len()
            );
        }
        layout.make_names_differ(&["fid", "geom"]);
        let lower = layout.name.to_lowercase();
        let is_reserved =
            lower.is_empty() || ["gpkg", "sqlite_", "rtree_"].iter().any(|own| lower.starts_with(own));
        let prefix = if is_reserved { "layer_" } else { "" };
        layout.name = prefix.chars().chain(layout.name.chars()).take(MAX_NAME_CHARACTERS).collect();
        let crs_id = layout.crs.as_ref().map_or(-1, |crs| crs.epsg().map_or(OWN_CRS, |code| code as i32));
        Ok(Self { layout, crs_id, pager: Pager::new(output), tree: Tree::default(), count: 0 })
    }

    fn definition(&self, geometry_type: &str) -> String {
        let mut sql = format!(
            "CREATE TABLE {} (fid INTEGER PRIMARY KEY NOT NULL, geom {geometry_type}",
            quoted(&self.layout.name)
        );
        for field in &self.layout.fields {
            let kind = match field.kind {
                Kind::Boolean => "BOOLEAN",
                Kind::Text => "TEXT",
                kind if kind.is_float() => "REAL",
                _ => "INTEGER",
            };
            sql += &format!(", {} {kind}", quoted(&field.name));
        }
        sql + ")"
    }

    /// Writes the layer's CRS, and the three that every file must list.
    fn write_systems(&mut self, output: &mut Vec<u8>) -> u32 {
        let of = |crs: &Crs, id: i32| (id.into(), crs.name().to_owned(), crs.epsg().is_some(), crs.wkt());
        let mut systems = vec![
            (-1, "Undefined Cartesian SRS".to_owned(), false, None),
            (0, "Undefined geographic SRS".to_owned(), false, None),
            of(&Crs::wgs84(), 4326),
        ];
        systems
            .extend(self.layout.crs.as_ref().filter(|_| self.crs_id != 4326).map(|crs| of(crs, self.crs_id)));
        systems.sort_by_key(|&(id, ..)| id);
        let rows = systems.iter().map(|(id, name, has_code, wkt)| {
            let (authority, wkt) =
                (if *has_code { "EPSG" } else { "NONE" }, wkt.as_deref().unwrap_or("undefined"));
            (*id, vec![text(name), Null, text(authority), Integer(*id), text(wkt), Null])
        });
        self.pager.table(&rows.collect::<Vec<_>>(), output)
    }
}

impl Encoder for Table {
    fn add(&mut self, shape: Shape, values: &[Value], output: &mut Vec<u8>) -> Result<()> {
        // The flags say that the numbers are little-endian, and that a box of x and y follows.
        let mut blob = [*b"GP\0\x03", self.crs_id.to_le_bytes()].concat();
        blob.extend(shape.extent().edges().map(f64::to_le_bytes).as_flattened());
        shape.add_wkb(&mut blob);
        let cells: Vec<_> =
            self.layout.fields.iter().zip(values).map(|(own, value)| stored(value, own.kind)).collect();
        let mut row = vec![Null, shape.kind().map_or(Null, |_| Blob(&blob))];
        row.extend(cells.iter().map(|cell| match cell {
            Cell::Null => Null,
            Cell::Integer(value) => Integer(*value as i64),
            Cell::Float(value) => Float(*value),
            Cell::Text(own) => text(own),
        }));
        self.count += 1;
        self.tree.add(self.count, &row, &mut self.pager, output);
        Ok(())
    }

    fn finish(mut self: Box<Self>, totals: &Totals, output: &mut Vec<u8>) -> Result<Vec<u8>> {
        let geometry_type =
            if let [only] = totals.type_names()[..] { only } else { "Geometry" }.to_uppercase();
        let (sql, systems) = (self.definition(&geometry_type), self.write_systems(output));
        let Self { layout, crs_id, mut pager, tree, .. } = *self;
        let (name, crs_id) = (text(&layout.name), Integer(crs_id.into()));
        let mut contents = vec![name, text("features"), name, text(""), text(LAST_CHANGE)];
        contents.extend(
            totals.corners().map_or([Null; 4], |corners| corners.map(Float)).into_iter().chain([crs_id]),
        );
        let column = vec![name, text("geom"), text(&geometry_type), crs_id, Integer(0), Integer(0)];
        let table = |name, root: u32, sql| {
            vec![text("table"), text(name), text(name), Integer(root.into()), text(sql)]
        };
        let index =
            |name, table, root: u32| vec![text("index"), text(name), text(table), Integer(root.into()), Null];
        let (of_contents, of_columns) = ("gpkg_contents", "gpkg_geometry_columns");
        let schema = [
            table("gpkg_spatial_ref_sys", systems, SYSTEMS),
            table(of_contents, pager.table(&[(1, contents)], output), CONTENTS),
            index("sqlite_autoindex_gpkg_contents_1", of_contents, pager.index(&[name], output)),
            index("sqlite_autoindex_gpkg_contents_2", of_contents, pager.index(&[name], output)),
            table(of_columns, pager.table(&[(1, column)], output), GEOMETRY_COLUMNS),
            index(
                "sqlite_autoindex_gpkg_geometry_columns_1",
                of_columns,
                pager.index(&[name, text("geom")], output),
            ),
            index("sqlite_autoindex_gpkg_geometry_columns_2", of_columns, pager.index(&[name], output)),
            table(&layout.name, tree.finish(&mut pager, output), &sql),
        ];
        Ok(pager.finish(
            &(1..).zip(schema).collect::<Vec<_>>(),
            [u32::from_be_bytes(*b"GPKG"), 10200],
            output,
        ))
    }
}
