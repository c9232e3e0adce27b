//! GDAL's VRT, as a mosaic of other rasters. A source is opened only when a window needs it.

mod assembled;
mod document;
mod paste;
mod placement;

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use futures::{
    StreamExt, TryStreamExt,
    future::LocalBoxFuture,
    stream::{self, LocalBoxStream},
};
use swathe_core::{ErrorCode, File, Result, fail};

pub use self::{
    assembled::{of_tiles, on_grid},
    paste::Unpacker,
};
use self::{document::Source, paste::Part};
use crate::{
    Bytes, Detail, Piece, Reader,
    features::decode_text,
    fetch,
    raster::{self, Band, CellWindow, Layout, Purpose, Raster, RasterArgs, Windows},
    raster_points,
};

const MAX_BYTES: u64 = 128 << 20;
/// The sources that are kept open.
const MAX_OPEN: usize = 256;
/// Sources may lie on top of each other, but what one window needs of them must fit a worker.
const MAX_PIECE_BYTES: usize = 512 << 20;
/// The windows whose sources are fetched at once.
const WINDOWS_AHEAD: usize = 3;

/// Opens a source with the reader of its format.
pub type Opener = Box<dyn for<'a> Fn(&'a dyn File) -> LocalBoxFuture<'a, Result<Box<dyn Reader>>>>;

/// Gives the path or URL for a name in a VRT and its `relativeToVRT`, or fails if the VRT may not refer to that.
pub type Resolver<'a> = &'a dyn Fn(&str, bool) -> Result<String>;

struct Mosaic {
    layout: Layout,
    alpha: Option<usize>,
    /// For each band, with the uppermost last.
    sources: Vec<Vec<Source>>,
    opener: Opener,
}

struct OpenSource<'a> {
    file: Box<dyn File + 'a>,
    reader: Box<dyn Reader>,
}

type OpenSources<'a> = RefCell<HashMap<&'a str, Rc<OpenSource<'a>>>>;

/// Reads the XML.
pub async fn open(
    file: &dyn File,
    args: RasterArgs,
    resolve: Resolver<'_>,
    opener: Opener,
) -> Result<Box<dyn Reader>> {
    if file.size() > MAX_BYTES {
        fail!(TooLarge, "a VRT may have up to {} MiB", MAX_BYTES >> 20);
    }
    let text = decode_text(&file.read(0..file.size()).await?);
    let document::Vrt { layout, alpha, sources, about } = document::parse(&text, resolve)?;
    raster_points::reader(Box::new(Mosaic { layout, alpha, sources, opener }), about, &args)
}

impl Mosaic {
    async fn piece<'a>(
        &'a self,
        file: &'a dyn File,
        open: &OpenSources<'a>,
        window: CellWindow,
        bands: &[usize],
    ) -> Result<Piece> {
        let (mut parts, mut bytes, mut most_memory) = (Vec::new(), Vec::new(), 0);
        for (slot, &band) in bands.iter().enumerate() {
            for source in self.sources[band].iter().filter(|source| source.placement.meets(window)) {
                let add = async {
                    let opened = self.opened(file, open, &source.path).await?;
                    let Some(raster) = opened.reader.raster() else {
                        fail!(Unsupported, "it is not a raster")
                    };
                    let own = [raster.layout().band_index("SourceBand", source.band)?];
                    let needed = source.placement.needed(window, raster.layout().size)?;
                    let windows = raster.windows(needed.into_iter().collect(), 1, Purpose::Cells);
                    let mut pieces = raster.pieces(&*opened.file, windows, &own);
                    while let Some(piece) = pieces.try_next().await? {
                        let start = bytes.len();
                        bytes.extend(fetch(&*opened.file, piece.bytes).await?);
                        if bytes.len() > MAX_PIECE_BYTES {
                            fail!(
                                TooLarge,
                                "the sources under one window take over {} MiB",
                                MAX_PIECE_BYTES >> 20
                            );
                        }
                        most_memory = most_memory.max(piece.memory);
                        parts.push(Part {
                            slot,
                            name: opened.file.name().to_owned(),
                            decoder: raster.decoder(&own)?,
                            detail: piece.detail,
                            bytes: start..bytes.len(),
                            placement: source.placement,
                            blend: source.blend,
                        });
                    }
                    Ok(())
                };
                add.await.map_err(|error: swathe_core::Error| {
                    error.within(format_args!("its source {}", Source::name_of(&source.path)))
                })?;
            }
        }
        let memory = bytes.len() as u64 + 2 * most_memory + 17 * window.cells() * bands.len() as u64;
        Ok(Piece { bytes: Bytes::Ready(bytes), memory, span: None, detail: Detail::new(&parts)? })
    }

    async fn opened<'a>(
        &self,
        vrt: &'a dyn File,
        open: &OpenSources<'a>,
        path: &'a str,
    ) -> Result<Rc<OpenSource<'a>>> {
        if let Some(known) = open.borrow().get(path) {
            return Ok(known.clone());
        }
        let file = vrt.open_other(path).await?.ok_or_else(|| ErrorCode::NotFound.error("no such file"))?;
        let opened = Rc::new(OpenSource { reader: (self.opener)(&*file).await?, file });
        let mut open = open.borrow_mut();
        if open.len() == MAX_OPEN {
            open.clear();
        }
        open.insert(path, opened.clone());
        Ok(opened)
    }
}

impl Raster for Mosaic {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn bands_mut(&mut self) -> &mut [Band] {
        &mut self.layout.bands
    }

    fn alpha(&self) -> Option<usize> {
        self.alpha
    }

    fn unpacker(&self, bands: &[usize]) -> Result<raster::Unpacker> {
        let fills = bands.iter().map(|&band| self.layout.bands[band].nodata.unwrap_or(0.0)).collect();
        Detail::new(&Unpacker { number: self.layout.number, fills }).map(raster::Unpacker::Vrt)
    }

    fn locate<'a>(
        &'a self,
        file: &'a dyn File,
        windows: Windows<'a>,
        bands: &[usize],
    ) -> LocalBoxStream<'a, Result<Piece>> {
        let shared = Rc::new((OpenSources::default(), bands.to_vec()));
        let piece = move |window| {
            let shared = shared.clone();
            async move { self.piece(file, &shared.0, window, &shared.1).await }
        };
        stream::iter(windows).map(piece).buffered(WINDOWS_AHEAD).boxed_local()
    }
}
