//! Files that JavaScript holds open for writing: `OpenFile` in `pkg/src/runtime.ts`.

use std::{ops::Range, rc::Rc};

use js_sys::{ArrayBuffer, Promise, Uint8Array};
use swathe_core::{DiskFile, Result};
use wasm_bindgen::prelude::*;

use crate::{blobs::BlobReader, convert::settled};

#[wasm_bindgen]
extern "C" {
    type OpenFile;
    #[wasm_bindgen(method)]
    fn write(this: &OpenFile, offset: f64, bytes: Uint8Array) -> Promise;
    #[wasm_bindgen(method)]
    fn read(this: &OpenFile, start: f64, end: f64) -> Promise;
    #[wasm_bindgen(method)]
    fn close(this: &OpenFile, sync: bool) -> Promise;
    #[wasm_bindgen(method)]
    fn rename(this: &OpenFile, to: &str, overwrite: bool) -> Promise;
    #[wasm_bindgen(method)]
    fn discard(this: &OpenFile);
}

pub struct JsFile {
    file: OpenFile,
    /// A browser keeps a closed file as a blob.
    blobs: Rc<BlobReader>,
}

impl JsFile {
    /// `opening` resolves to an `OpenFile`.
    pub async fn open(opening: Promise, blobs: &Rc<BlobReader>) -> Result<Self> {
        Ok(Self { file: settled(opening).await?.unchecked_into(), blobs: blobs.clone() })
    }
}

impl DiskFile for JsFile {
    async fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        settled(self.file.write(offset as f64, bytes.into())).await.map(drop)
    }

    async fn read(&mut self, range: Range<u64>) -> Result<Vec<u8>> {
        match settled(self.file.read(range.start as f64, range.end as f64)).await? {
            bytes if ArrayBuffer::is_view(&bytes) => Ok(bytes.unchecked_into::<Uint8Array>().to_vec()),
            blob => self.blobs.read(blob.unchecked_into(), range).await,
        }
    }

    async fn close(&mut self, sync: bool) -> Result<()> {
        settled(self.file.close(sync)).await.map(drop)
    }

    async fn rename(self, to: &str, overwrite: bool) -> Result<()> {
        settled(self.file.rename(to, overwrite)).await.map(drop)
    }
}

impl Drop for JsFile {
    fn drop(&mut self) {
        self.file.discard();
    }
}
