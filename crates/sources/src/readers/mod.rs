//! The formats that can be read, and which of them a file is in.

use futures::future::LocalBoxFuture;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Value, json};
use swathe_core::{Arguments, File, Result, deferred_in_unit, fail, when_loaded};
use swathe_crs::Unit;
use swathe_formats::{Decoded, Decoder, Decoding, Detail, RASTER_DECODING, Reader, custom, vrt::Opener};

/// Enough for any format's signature, and for a title above that of a text format.
const HEAD_BYTES: u64 = 512;

type Opening<'a> = LocalBoxFuture<'a, Result<Box<dyn Reader>>>;

/// A built-in format. Its arguments are one struct, whose doc comments become the reference.
pub struct BuiltInFormat {
    /// The name, then its aliases.
    pub names: &'static [&'static str],
    /// Lower-case endings that give a file this format, unless its signature is another's.
    pub extensions: &'static [&'static str],
    /// How a file may begin. For a text format, lower-case words that begin some of the first lines, in any order,
    /// with a newline between the words.
    signatures: &'static [&'static [u8]],
    pub properties: FormatProperties,
    /// The ways in which workers decode its pieces.
    decodings: &'static [Decoding],
    /// The names of its own arguments.
    arguments: fn() -> Vec<String>,
    schema: fn(&mut SchemaGenerator) -> Schema,
    /// Takes the file, its reader arguments, and the unit of x and y if the user has given one.
    open: for<'a> fn(&'a dyn File, &'a Arguments, Option<Unit>) -> Opening<'a>,
}

/// A [`BuiltInFormat`], as the list of formats holds it: what a run must know before the format's code is loaded.
pub struct Registration {
    pub names: &'static [&'static str],
    pub extensions: &'static [&'static str],
    signatures: &'static [&'static [u8]],
    pub properties: FormatProperties,
    /// The kinds of its decodings.
    kinds: &'static [&'static str],
    load: fn() -> Result<&'static BuiltInFormat>,
}

/// The arguments that only one format takes.
pub struct FormatArguments {
    pub names: fn() -> Vec<String>,
    pub schema: fn(&mut SchemaGenerator) -> Schema,
}

/// What the code outside a reader must know of its format.
#[derive(Clone, Copy)]
pub struct FormatProperties {
    pub storage: Storage,
    /// Whether a file may hold a raster.
    pub may_hold_raster: bool,
    /// Whether a file can hold x and y in a different unit from its CRS's.
    pub converts_units: bool,
}

/// How a format stores its data.
#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    /// One binary file, which declares what its values mean.
    Binary,
    /// A table of text. Its CRS and units are inferred from a header, and it can be read straight from a gzip stream.
    Text,
    /// An index file, with the points in folders of tiles beside it.
    TileFolders,
    /// A list of other rasters, any of which may change while the list does not.
    Mosaic,
}

/// Each line is a reader's file, which has a `FORMAT`. Its code stays out of the main WebAssembly module, unless it is
/// marked `common`.
macro_rules! formats {
    (@load $file:ident common) => { || Ok(&$file::FORMAT) };
    (@load $file:ident) => { || deferred_in_unit(|| Ok(&$file::FORMAT)) };
    ($($file:ident $(: $common:ident)?,)+) => {
        $(mod $file;)+

        /// The built-in formats. The last one takes any file that no other claims.
        pub static FORMATS: &[Registration] = &[$(Registration {
            names: $file::FORMAT.names,
            extensions: $file::FORMAT.extensions,
            signatures: $file::FORMAT.signatures,
            properties: $file::FORMAT.properties,
            kinds: &kinds::<{ $file::FORMAT.decodings.len() }>($file::FORMAT.decodings),
            load: formats!(@load $file $($common)?),
        }),+];

        /// The arguments of each of [`FORMATS`]. A plain run needs none but its own format's.
        pub static ARGUMENTS: &[FormatArguments] =
            &[$(FormatArguments { names: $file::FORMAT.arguments, schema: $file::FORMAT.schema }),+];
    };
}

formats! {
    ascii_grid,
    e57,
    ept,
    fbt,
    geotiff,
    hdf5,
    hfa,
    hgt,
    las: common,
    ply,
    vector,
    vrt,
    text,
}

const fn kinds<const N: usize>(decodings: &[Decoding]) -> [&'static str; N] {
    let (mut kinds, mut index) = ([""; N], 0);
    while index < N {
        kinds[index] = decodings[index].kind;
        index += 1;
    }
    kinds
}

/// Decodes one piece into points. It runs in a worker.
pub fn decode(decoder: &Decoder, detail: &Detail, bytes: Vec<u8>) -> Result<Decoded> {
    // Many formats share the decoding of rasters, which is no reason to load the first of them.
    let format = FORMATS.iter().find(|format| format.kinds.contains(&&*decoder.kind));
    let own = match format.filter(|_| decoder.kind != RASTER_DECODING.kind) {
        Some(format) => (format.load)()?.decodings,
        None => &[RASTER_DECODING],
    };
    let mut known =
        own.iter().chain([&custom::DECODING, &custom::PACKED_DECODING, &crate::surface::DECODING]);
    let Some(decoding) = known.find(|decoding| decoding.kind == decoder.kind) else {
        fail!(Internal, "no reader lists the decoding `{}`", decoder.kind)
    };
    (decoding.decode)(&decoder.settings, detail, bytes)
}

/// Opens the rasters of a mosaic, each with those of `arguments` that its format takes.
pub fn member_opener(arguments: Arguments) -> Opener {
    Box::new(move |file| {
        let mut arguments = arguments.clone();
        Box::pin(async move {
            let format = BuiltInFormat::of(file).await?;
            if format.properties.storage == Storage::Mosaic || !format.properties.may_hold_raster {
                fail!(
                    Unsupported,
                    "a VRT's sources may be GeoTIFF, NetCDF, BAG, Erdas Imagine, ASCII grids or .hgt, and no other VRT; run \
                     `gdal_translate IN out.tif`"
                );
            }
            let own = format.arguments().await?;
            arguments.retain(|name, _| own.contains(name));
            format.open(file, &arguments, None).await
        })
    })
}

impl BuiltInFormat {
    /// Detects a file's format, by its signature or else by its extension.
    pub async fn of(file: &dyn File) -> Result<&'static Registration> {
        let (head, name) = (file.read(0..file.size().min(HEAD_BYTES)).await?, file.name().to_lowercase());
        let is_signed = |format: &&Registration| format.signatures.iter().any(|mark| head.starts_with(mark));
        let is_named = |format: &&Registration| format.extensions.iter().any(|ending| name.ends_with(ending));
        let text = String::from_utf8_lossy(&head).to_lowercase();
        let lines = || text.split(['\n', '\r']).map(|line| line.trim_start_matches(['\u{feff}', ' ', '\t']));
        let is_headed = |format: &&Registration| {
            let has = |key: &[u8]| lines().any(|line| line.as_bytes().starts_with(key));
            format.signatures.iter().any(|mark| mark.split(|&byte| byte == b'\n').all(has))
        };
        let find = |test: &dyn Fn(&&Registration) -> bool| FORMATS.iter().find(test);
        let found = find(&is_signed).or_else(|| find(&is_headed)).or_else(|| find(&is_named));
        let is_vector = |format: &&Registration| format.names[0] == vector::NAME;
        let found = found.or_else(|| find(&is_vector).filter(|_| swathe_vectors::is_layer_file(&name)));
        Ok(found.unwrap_or(&FORMATS[FORMATS.len() - 1]))
    }
}

impl Registration {
    pub fn open<'a>(
        &self,
        file: &'a dyn File,
        arguments: &'a Arguments,
        xy_unit: Option<Unit>,
    ) -> Opening<'a> {
        let load = self.load;
        Box::pin(async move { (when_loaded(load).await?.open)(file, arguments, xy_unit).await })
    }

    /// The names of the format's own arguments.
    pub async fn arguments(&self) -> Result<Vec<String>> {
        Ok((when_loaded(self.load).await?.arguments)())
    }
}

/// The names, extensions and argument schema of each format, as JSON for the reference.
pub fn describe(generator: &mut SchemaGenerator) -> Vec<Value> {
    let describe = |(format, arguments): (&Registration, &FormatArguments)| json!({ "names": format.names, "extensions": format.extensions, "arguments": (arguments.schema)(generator) });
    FORMATS.iter().zip(ARGUMENTS).map(describe).collect()
}
