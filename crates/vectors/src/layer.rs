//! One layer of a vector file, whatever its format.

use std::rc::Rc;

use futures::{TryStreamExt, stream::LocalBoxStream};
use serde::{Deserialize, Serialize};
use swathe_core::{Extent, ExtentTree, File, Result, fail, paths};
use swathe_formats::Detail;

use crate::{
    batch::{Batch, Cell},
    documents::Document,
    filter::Filter,
    flatgeobuf,
    geodatabase::{self, CATALOG, Folder, Geodatabase},
    geometry::Geometries,
    geopackage, parquet, s57,
    schema::{Field, Part, Schema, Selection},
    spherical,
    zipped::{Member, Unzipped, unzip},
};

/// What a GeoPackage, a FlatGeobuf and a Parquet file start with.
pub const SIGNATURES: [&[u8]; 3] = [geopackage::SIGNATURE, flatgeobuf::SIGNATURE, parquet::SIGNATURE];

/// Whether a name may be that of a file of features.
pub fn is_vector_file(name: &str) -> bool {
    is_layer_file(name) || is_parquet(name) || matches!(&*paths::extension(name), "json" | "zip")
}

/// Whether a name can only be that of a file of features.
pub fn is_layer_file(name: &str) -> bool {
    let endings = [
        ".geojson",
        ".kml",
        ".kmz",
        ".shp",
        ".shz",
        ".shp.zip",
        ".gpkg",
        ".fgb",
        ".geoparquet",
        ".gdb",
        ".gdbtable",
    ];
    endings.iter().any(|ending| name.to_lowercase().ends_with(ending))
}

/// Whether a name has an extension that plain Parquet tables have.
pub fn is_parquet(name: &str) -> bool {
    matches!(&*paths::extension(name), "parquet" | "pq")
}

/// Whether a name is that of a format whose size does not matter, since it is never held whole.
pub fn is_read_in_parts(name: &str) -> bool {
    is_parquet(name) || matches!(&*paths::extension(name), "gpkg" | "fgb" | "geoparquet" | "gdbtable")
}

/// Whether a name is that of a zip archive.
pub fn is_zipped(name: &str) -> bool {
    matches!(&*paths::extension(name), "zip" | "kmz" | "shz")
}

/// An open layer.
pub struct Layer {
    /// What is known before the features are read.
    pub schema: Schema,
    pub(crate) storage: Storage,
    pub(crate) filter: Option<Filter>,
    /// The file that holds the layer, if it came out of a zip.
    member: Option<Member>,
}

pub(crate) enum Storage {
    Document(Document),
    GeoPackage(geopackage::Table),
    FlatGeobuf(flatgeobuf::Table),
    Parquet(parquet::Table),
    Geodatabase(geodatabase::Table),
    Chart,
}

/// All that a worker needs to decode a layer's parts.
#[derive(Clone, Serialize, Deserialize)]
pub struct Scan {
    decoder: Decoder,
    /// The position in the layer of each field that is read.
    places: Vec<usize>,
    pub(crate) fields: Vec<Field>,
    filter: Option<Filter>,
    keeps_heights: bool,
    has_spherical_edges: bool,
}

#[derive(Clone, Serialize, Deserialize)]
enum Decoder {
    Document,
    GeoPackage(geopackage::Decoder),
    FlatGeobuf(flatgeobuf::Decoder),
    Parquet(parquet::Decoder),
    Geodatabase(geodatabase::Decoder),
}

impl Layer {
    /// Opens a file in the format that its signature or else its extension indicates. A format that is parsed whole
    /// may have `limit` bytes.
    pub async fn open(file: &dyn File, selection: &Selection, limit: u64) -> Result<Self> {
        let mut layer = Self::open_unlisted(file, selection, limit).await?;
        layer.list_fields(selection)?;
        Ok(layer)
    }

    /// Like [`open`](Self::open), but a document's fields, which take a pass to find, wait for
    /// [`list_fields`](Self::list_fields).
    pub(crate) async fn open_unlisted(file: &dyn File, selection: &Selection, limit: u64) -> Result<Self> {
        let head = file.read(0..file.size().min(16)).await?;
        if !head.starts_with(b"PK\x03\x04") && !is_zipped(file.name()) {
            return Self::open_plain(file, &head, selection, limit).await;
        }
        match unzip(file, selection, limit).await? {
            Unzipped::Kml(files) => Document::of_kml(&files, selection).map(Self::of),
            Unzipped::Geodatabase(all) => Self::of_geodatabase(&all, file, selection).await,
            Unzipped::File(member, is_chosen_by_name) => {
                let mut selection = selection.clone();
                selection.layer.take_if(|_| is_chosen_by_name);
                let layer = Self::open_plain(&member, &[], &selection, limit).await;
                let layer =
                    layer.map_err(|error| error.within(format_args!("member `{}`", member.name())))?;
                let is_read_later = !matches!(layer.storage, Storage::Document(_));
                Ok(Self { member: is_read_later.then_some(member), ..layer })
            }
        }
    }

    async fn open_plain(file: &dyn File, head: &[u8], selection: &Selection, limit: u64) -> Result<Self> {
        let signed = SIGNATURES
            .into_iter()
            .zip(["gpkg", "fgb", "pq"])
            .find(|(signature, _)| head.starts_with(signature));
        let (schema, storage) = match signed.map_or(&*paths::extension(file.name()), |(_, ending)| ending) {
            "gpkg" => geopackage::open(file, selection)
                .await
                .map(|(own, table)| (own, Storage::GeoPackage(table)))?,
            "fgb" => flatgeobuf::open(file, selection)
                .await
                .map(|(own, table)| (own, Storage::FlatGeobuf(table)))?,
            "pq" | "parquet" | "geoparquet" => {
                parquet::open(file, selection).await.map(|(own, table)| (own, Storage::Parquet(table)))?
            }
            "000" => (s57::open(file, selection).await?, Storage::Chart),
            "gdb" | "gdbtable" => {
                let Some(entry) = file.entry().filter(|_| file.name().eq_ignore_ascii_case(CATALOG)) else {
                    fail!(
                        Unsupported,
                        "a file geodatabase is read as a whole; give its zip, or its {CATALOG}"
                    )
                };
                let all = Geodatabase::open(file, Folder::Around(entry.clone())).await?;
                return Self::of_geodatabase(&all, file, selection).await;
            }
            _ => return Document::read(file, selection, limit).await.map(Self::of),
        };
        let mut layer = Self { schema, storage, filter: None, member: None };
        if layer.schema.is_crs_assumed && !layer.known_extent(file, limit).await?.nearly_fits_degrees() {
            layer.schema.crs = None;
        }
        Ok(layer)
    }

    /// The extent that the file states, or else that of its first features.
    async fn known_extent(&self, file: &dyn File, limit: u64) -> Result<Extent> {
        if let Some(extent) = self.schema.extent {
            return Ok(extent);
        }
        let first = self.first_geometries(file, limit).await?;
        Ok((0..first.count()).fold(Extent::EMPTY, |all, row| all.union(&first.extent(row))))
    }

    /// The geometries of the first part, for what the file does not state. Empty if they take over `limit` bytes.
    pub(crate) async fn first_geometries(&self, file: &dyn File, limit: u64) -> Result<Geometries> {
        let scan = self.scan(Vec::new(), true);
        let first = self.parts(file, &scan, None).try_next().await?;
        match first.filter(|part| part.memory / 4 <= limit) {
            Some(part) => Ok(scan.decode(&part.detail, part.bytes)?.geometries),
            None => Ok(Geometries::default()),
        }
    }

    async fn of_geodatabase(all: &Geodatabase, file: &dyn File, selection: &Selection) -> Result<Self> {
        let (schema, table) = all.layer(file, selection).await?;
        Ok(Self { schema, storage: Storage::Geodatabase(table), filter: None, member: None })
    }

    fn of(document: Document) -> Self {
        Self { schema: Schema::default(), storage: Storage::Document(document), filter: None, member: None }
    }

    pub(crate) fn list_fields(&mut self, selection: &Selection) -> Result<()> {
        if let Storage::Document(document) = &self.storage {
            self.schema = document.schema()?;
        }
        self.filter = selection.filter.as_ref().map(|text| Filter::parse(text, &self.schema)).transpose()?;
        Ok(())
    }

    /// A scan of the geometries, and of the fields at these positions.
    pub fn scan(&self, mut places: Vec<usize>, keeps_heights: bool) -> Scan {
        self.filter.iter().for_each(|filter| filter.add_columns(&mut places));
        let decoder = match &self.storage {
            Storage::Document(_) | Storage::Chart => Decoder::Document,
            Storage::Geodatabase(table) => Decoder::Geodatabase(table.decoder.clone()),
            Storage::GeoPackage(table) => Decoder::GeoPackage(table.decoder.clone()),
            Storage::FlatGeobuf(table) => Decoder::FlatGeobuf(table.decoder.clone()),
            Storage::Parquet(table) => Decoder::Parquet(table.decoder(&places)),
        };
        let fields = places.iter().map(|&place| self.schema.fields[place].clone()).collect();
        let has_spherical_edges = self.schema.has_spherical_edges;
        Scan { decoder, places, fields, filter: self.filter.clone(), keeps_heights, has_spherical_edges }
    }

    /// Parts that hold every feature whose box meets any of `near`, and perhaps others, in the file's order.
    pub fn parts<'a>(
        &'a self,
        file: &'a dyn File,
        scan: &Scan,
        near: Option<Rc<ExtentTree>>,
    ) -> LocalBoxStream<'a, Result<Part>> {
        let file = self.member.as_ref().map_or(file, |member| member as &dyn File);
        match &self.storage {
            Storage::Document(document) => document.parts(scan.fields.clone(), scan.keeps_heights, near),
            Storage::GeoPackage(table) => table.parts(file, near),
            Storage::FlatGeobuf(table) => table.parts(file, near),
            Storage::Parquet(table) => table.parts(file, &scan.places, near),
            Storage::Geodatabase(table) => table.parts(file),
            Storage::Chart => s57::parts(file, scan.fields.clone(), scan.keeps_heights),
        }
    }
}

impl Scan {
    /// Like [`decode`](Self::decode), for a caller that joins the vertices by straight edges.
    pub(crate) fn decode_shapes(&self, detail: &Detail, bytes: Vec<u8>) -> Result<Batch> {
        let batch = self.decode(detail, bytes)?;
        if self.has_spherical_edges {
            spherical::check_edges(&batch)?;
        }
        Ok(batch)
    }

    /// Decodes a part, and applies the filter.
    pub fn decode(&self, detail: &Detail, bytes: Vec<u8>) -> Result<Batch> {
        let mut batch = Batch::new(self.fields.iter(), self.keeps_heights);
        match &self.decoder {
            Decoder::Document => batch = detail.get()?,
            Decoder::GeoPackage(decoder) => decoder.decode(&bytes, &self.places, &mut batch)?,
            Decoder::FlatGeobuf(decoder) => decoder.decode(&bytes, &self.places, &mut batch)?,
            Decoder::Geodatabase(decoder) => decoder.decode(&bytes, &self.places, &mut batch)?,
            Decoder::Parquet(decoder) => decoder.decode(detail, bytes, &mut batch)?,
        }
        batch.geometries.check()?;
        if let Some(filter) = &self.filter {
            let column =
                |place| self.places.iter().position(|&own| own == place).map(|at| &batch.columns[at]);
            let passes =
                |row| filter.passes(&|place| column(place).map_or(Cell::Null, |column| column.get(row)));
            batch.passes = (0..batch.geometries.count()).map(passes).collect();
        }
        Ok(batch)
    }
}
