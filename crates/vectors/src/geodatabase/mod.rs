//! ESRI's file geodatabase: a folder of numbered tables, the first of which names the others.

mod decode;
mod folder;
mod header;
mod rows;
mod shape;

use futures::{
    StreamExt, TryStreamExt,
    stream::{self, LocalBoxStream},
};
use swathe_core::{File, Result, fail};

pub use self::{decode::Decoder, folder::Folder};
use self::{folder::Located, header::Stored, rows::Rows};
use crate::{
    batch::Batch,
    schema::{Part, Schema, Selection},
};

/// The table of tables, which stands for the whole geodatabase wherever a file must.
pub const CATALOG: &str = "a00000001.gdbtable";
/// The layers that hold an eHydro survey's soundings, from the densest.
pub const SURVEY_LAYERS: [&str; 3] = ["SurveyPoint_HD", "SurveyPointHD", "SurveyPoint"];
const MAX_TABLES: u64 = 100_000;

pub struct Geodatabase {
    folder: Folder,
    /// The name and the number of each table that is not one of ESRI's own.
    tables: Vec<(String, i64)>,
}

pub struct Table {
    rows: Located,
    index: Located,
    count: u64,
    pub decoder: Decoder,
}

impl Geodatabase {
    /// `file` is the zip that holds the folder, or else the catalog.
    pub async fn open(file: &dyn File, folder: Folder) -> Result<Self> {
        let (schema, catalog) = Table::open(file, &folder, 1).await?;
        let place = schema.fields.iter().position(|field| field.name == "Name");
        let Some(place) = place.filter(|_| catalog.count <= MAX_TABLES) else {
            fail!(Damaged, "its list of tables is damaged")
        };
        let (mut parts, mut tables) = (catalog.parts(file), Vec::new());
        while let Some(part) = parts.try_next().await? {
            let mut batch = Batch::new(schema.fields[place..=place].iter(), false);
            catalog.decoder.decode(&part.bytes, &[place], &mut batch)?;
            for row in batch.rows() {
                let name = batch.columns[0].get(row).into_text().filter(|name| !name.starts_with("GDB_"));
                tables.extend(name.map(|name| (name.chars().take(255).collect(), batch.ids[row])));
            }
        }
        Ok(Self { folder, tables })
    }

    fn survey_layers(&self) -> impl Iterator<Item = &(String, i64)> {
        SURVEY_LAYERS
            .iter()
            .filter_map(|name| self.tables.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)))
    }

    pub fn is_survey(&self) -> bool {
        self.survey_layers().next().is_some()
    }

    pub async fn layer(&self, file: &dyn File, selection: &Selection) -> Result<(Schema, Table)> {
        let open = async |(name, number): &(String, i64)| {
            let opened = Table::open(file, &self.folder, *number).await;
            let (mut schema, table) = opened.map_err(|error| error.within(format_args!("layer `{name}`")))?;
            if !table.decoder.0.iter().any(|column| matches!(column.stored, Stored::Geometry(_))) {
                fail!(Unsupported, "`{name}` is a table with no geometries");
            }
            if matches!(self.folder, Folder::Around(_)) {
                schema.companions = self.tables.iter().flat_map(|&(_, number)| file_names(number)).collect();
            }
            Ok((schema, table))
        };
        if selection.wants_soundings && selection.layer.is_none() {
            let mut layers = self.survey_layers().peekable();
            while let Some(layer) = layers.next() {
                let (schema, table) = open(layer).await?;
                if table.count > 0 || layers.peek().is_none() {
                    return Ok((schema, table));
                }
            }
        }
        let names: Vec<_> = self.tables.iter().map(|(name, _)| name.as_str()).collect();
        open(&self.tables[selection.choose(&names)?]).await
    }
}

/// The files of a table's rows and of their index.
fn file_names(number: i64) -> [String; 2] {
    ["gdbtable", "gdbtablx"].map(|ending| format!("a{number:08x}.{ending}"))
}

impl Table {
    async fn open(file: &dyn File, folder: &Folder, number: i64) -> Result<(Schema, Self)> {
        let [rows, index] = file_names(number).map(|name| folder.locate(name));
        let (schema, columns) = header::read(&*rows.open(file).await?).await?;
        let count = schema.count.unwrap_or(0);
        Ok((schema, Self { rows, index, count, decoder: Decoder(columns) }))
    }

    pub fn parts<'a>(&'a self, file: &'a dyn File) -> LocalBoxStream<'a, Result<Part>> {
        if self.count == 0 {
            return stream::empty().boxed_local();
        }
        let begin = async move {
            let rows =
                Rows::new(self.rows.open(file).await?, self.index.open(file).await?, self.count).await?;
            Result::Ok(stream::try_unfold(rows, Rows::next))
        };
        stream::once(begin).try_flatten().boxed_local()
    }
}
