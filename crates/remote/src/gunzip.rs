//! Gzip files of formats that are read in any order, unpacked into the spool for the length of a run.

use std::{ops::Range, rc::Rc};

use swathe_core::{Entry, Error, File, Host, HostFile, Result, fail, yield_now};
use swathe_formats::inflate::{Compression, Inflater};

use crate::{
    remote::{Gunzipped, Remote},
    spool::Spooled,
};

const BLOCK_BYTES: usize = 1 << 20;

impl<H: Host> Remote<'_, H> {
    pub(super) async fn gunzip(&self, packed: &Entry) -> Result<Entry> {
        let known =
            self.gunzipped.borrow().get(&packed.location).filter(|known| known.packed == *packed).cloned();
        let spooled = match known {
            Some(known) => known.contents,
            None => Rc::new(self.inflate(&HostFile(self, packed)).await?),
        };
        let size = spooled.size;
        self.gunzipped
            .borrow_mut()
            .insert(packed.location.clone(), Gunzipped { packed: packed.clone(), contents: spooled });
        let name = packed.name.rsplit_once('.').map_or(&*packed.name, |(inner, _)| inner).to_owned();
        Ok(Entry { name, size, is_gunzipped: true, ..packed.clone() })
    }

    pub(super) async fn read_gunzipped(&self, file: &Entry, range: Range<u64>) -> Result<Vec<u8>> {
        let known = self.gunzipped.borrow().get(&file.location).map(|known| known.contents.clone());
        match known.filter(|spooled| range.end <= spooled.size) {
            Some(spooled) => self.spool.read(&spooled, range).await,
            None => fail!(Io, "the file changed while it was being read"),
        }
    }

    async fn inflate(&self, file: &dyn File) -> Result<Spooled> {
        // Many files may be opening at once, so each holds only a block.
        let starts = (0..file.size()).step_by(BLOCK_BYTES);
        let mut blocks = starts.map(|start| start..file.size().min(start + BLOCK_BYTES as u64));
        let (mut inflater, mut needs_input) = (Inflater::new(Compression::Gzip), true);
        let next = async || {
            if needs_input {
                let Some(block) = blocks.next() else { return inflater.finish().map(|()| None) };
                inflater.feed(file.read(block).await?);
            }
            let mut unpacked = Vec::new();
            needs_input = inflater.inflate(&mut unpacked, BLOCK_BYTES)?;
            yield_now().await;
            Ok(Some(unpacked))
        };
        self.spool.store::<Error>(self.client.host, next).await
    }
}
