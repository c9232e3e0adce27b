//! Writing the encoded patches of a raster tool to their file.

use futures::{StreamExt, TryStreamExt, stream};
use swathe_core::{Host, Output, Result, fail, out_of_line};
use swathe_formats::{cog::Description, png::PngWriter};
use swathe_job::{
    observer::{Progress, Stage},
    target::Appender,
};

use super::{
    lines::{LinePrinter, LineWriter},
    patches::{EncodedPatches, PatchWork},
    unit::{EncodedLayer, EncodedPatch},
};
use crate::{
    pyramid::{Content, Part, Written, write_cog},
    write_raster::Destination,
};

/// Each method writes the whole file and commits it.
impl<H: Host> Destination<'_, H> {
    pub async fn write_cog(self, description: Description, patches: EncodedPatches<'_>) -> Result<Written> {
        let bands = description.bands.len();
        let parts = patches.map_ok(move |EncodedPatch { core, layer, .. }| {
            let contents: Vec<_> = match layer {
                EncodedLayer::Tiles(bands) => bands.into_iter().map(Content::Compressed).collect(),
                _ => (0..bands).map(|_| Content::Empty).collect(),
            };
            stream::iter(
                contents.into_iter().enumerate().map(move |(band, content)| Ok(Part { band, core, content })),
            )
        });
        out_of_line(write_cog(self, description, parts.try_flatten().boxed_local())).await
    }

    pub async fn write_png(
        self,
        work: &PatchWork,
        is_in_color: bool,
        mut patches: EncodedPatches<'_>,
    ) -> Result<Written> {
        let ((mut png, start), mut file) = (PngWriter::new(work.size, is_in_color), Appender::new(self.file));
        let (mut all_valid, mut done) = (0, 0);
        file.append(&start).await?;
        while let Some(patch) = patches.try_next().await? {
            let EncodedLayer::Png { rows, valid } = patch.layer else {
                fail!(Internal, "rows of a PNG are missing")
            };
            (all_valid, done) = (all_valid + valid, done + 1);
            (self.progress)(Progress {
                stage: Stage::Writing,
                done,
                total: work.count_patches(&(0..work.size[1])),
            })?;
            file.append(&png.append(rows)).await?;
        }
        file.append(&png.finish()).await?;
        file.file.commit().await.map(|()| Written { bytes: file.length, valid: all_valid })
    }

    /// Writes lines. [`Written::valid`] is their number.
    pub async fn write_lines(
        self,
        work: &PatchWork,
        printer: &LinePrinter,
        mut patches: EncodedPatches<'_>,
    ) -> Result<Written> {
        let (mut writer, mut done) =
            (LineWriter::new(self.host, printer, self.file, work.spare_budget(self.budget)?)?, 0);
        while let Some(patch) = patches.try_next().await? {
            if let EncodedLayer::Lines(lines) = patch.layer {
                writer.add(lines).await?;
            }
            done += 1;
            (self.progress)(Progress {
                stage: Stage::Writing,
                done,
                total: work.count_patches(&(0..work.size[1])),
            })?;
        }
        let (file, count) = writer.finish().await?;
        file.file.commit().await.map(|()| Written { bytes: file.length, valid: count })
    }

    /// Takes every patch, and then writes the `text` that their sums came to. [`Written::valid`] counts the patches
    /// that added anything.
    pub async fn write_table(
        mut self,
        work: &PatchWork,
        mut patches: EncodedPatches<'_>,
        text: impl FnOnce() -> String,
    ) -> Result<Written> {
        let (mut done, mut valid) = (0, 0);
        while let Some(patch) = patches.try_next().await? {
            (done, valid) = (done + 1, valid + u64::from(!patch.sums.is_zero()));
            (self.progress)(Progress {
                stage: Stage::Writing,
                done,
                total: work.count_patches(&(0..work.size[1])),
            })?;
        }
        let text = text();
        self.file.write(0, text.as_bytes()).await?;
        self.file.commit().await.map(|()| Written { bytes: text.len() as u64, valid })
    }
}
