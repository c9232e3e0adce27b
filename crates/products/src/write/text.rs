//! Writing CSV and XYZ.

use futures::StreamExt;
use swathe_core::{Host, Output, Result};
use swathe_engine::pipeline::Pipeline;
use swathe_formats::{
    delimited::{self, Cell},
    texts::Holds,
};
use swathe_job::target::Appender;

use super::{FillFile, Setting, Writer, columns::spelled, encode::Encoder};

/// LAS keeps scan angles in steps of 0.006 degrees.
const SCAN_ANGLE_DECIMALS: u8 = 3;
const PRINT_BYTES: u64 = 1 << 20;

pub struct TextSettings {
    pub is_csv: bool,
    pub delimiter: u8,
    pub header: bool,
    /// The decimals that the user chose for every floating-point column.
    pub decimals: Option<u8>,
}

pub(super) fn writer<'a, H: Host>(
    setting: Setting<'a, H>,
    settings: &TextSettings,
    pipelines: &[Pipeline],
) -> Writer<'a, H::Output> {
    let Setting { columns, .. } = setting;
    let encoder = |pipeline: &Pipeline| {
        let decimals = |name: &str| match name {
            "x" => pipeline.precision[0].decimals(),
            "y" => pipeline.precision[1].decimals(),
            "z" => pipeline.precision[2].decimals(),
            "scan_angle" => pipeline
                .source
                .reader
                .las()
                .filter(|las| las.header.format.is_extended())
                .map(|_| SCAN_ANGLE_DECIMALS),
            _ => None,
        };
        let cell = |(name, _): &(String, _)| {
            let is_text = spelled(pipeline, name)
                .is_some_and(|holds| holds == Holds::Labels || settings.decimals.is_none());
            let decimals = settings.decimals.or(decimals(name));
            (is_text || pipeline.has(name)).then(|| Cell { column: name.clone(), decimals, is_text })
        };
        let cells = columns.iter().map(cell).collect();
        Encoder::Text(delimited::Encoder { cells, delimiter: settings.delimiter })
    };
    let names = columns.iter().map(|(name, _)| name.as_str());
    let header = if settings.header { delimited::header(names, settings.delimiter) } else { String::new() };
    let fill: FillFile<_> = Box::new(move |mut file, mut batches| {
        let header = header.clone();
        Box::pin(async move {
            file.append(header.as_bytes()).await?;
            while let Some(batch) = batches.next().await {
                file.append(&batch.bytes).await?;
            }
            Ok(file)
        })
    });
    Writer {
        format: if settings.is_csv { "CSV" } else { "XYZ" },
        encoders: pipelines.iter().map(encoder).collect(),
        plane: None,
        fill,
    }
}

/// Prints a temporary file, many lines at a time.
pub(super) async fn print(
    mut text: Appender<impl Output>,
    print: &mut dyn FnMut(&str) -> Result<()>,
) -> Result<()> {
    let mut held = Vec::new();
    for start in (0..text.length).step_by(PRINT_BYTES as usize) {
        held.extend(text.file.read(start..text.length.min(start + PRINT_BYTES)).await?);
        if let Some(end) = held.iter().rposition(|&byte| byte == b'\n') {
            print(&String::from_utf8_lossy(&held[..=end]))?;
            held.drain(..=end);
        }
    }
    Ok(())
}
