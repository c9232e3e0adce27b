//! The variable-length records of a new file: its CRS, its extra bytes, and what it keeps of its inputs'.

use std::collections::HashMap;

use las::raw::{Vlr, vlr::RecordLength};
use swathe_core::{ErrorCode, Remedy, Result, fail};
use swathe_crs::Crs;

use super::{
    Input, Layout, Request,
    head::{EXTERNAL_WAVEFORMS, INTERNAL_WAVEFORMS, WKT, padded},
};
use crate::las::{
    LasFile, array,
    records::{EVLR_HEAD, Listed},
};

const PROJECTION: &str = "LASF_Projection";
const SPECIFICATION: &str = "LASF_Spec";
/// Of the records before the points, which are held in memory. Real files have a few hundred kilobytes.
const MAX_RECORD_BYTES: u64 = 64 << 20;

/// A whole record: its head, then its payload.
pub fn record(
    user: &str,
    number: u16,
    description: &str,
    payload: Vec<u8>,
    extended: bool,
) -> Result<Vec<u8>> {
    let length = match (extended, u16::try_from(payload.len())) {
        (true, _) => RecordLength::Evlr(payload.len() as u64),
        (false, Ok(length)) => RecordLength::Vlr(length),
        _ => fail!(TooLarge, "the {description} record takes {} bytes, and LAS allows 65,535", payload.len()),
    };
    let record = Vlr {
        reserved: 0,
        user_id: padded(user),
        record_id: number,
        record_length_after_header: length,
        description: padded(description),
        data: payload,
    };
    let mut bytes = Vec::new();
    record.write_to(&mut bytes).map_err(|cause| ErrorCode::Internal.error(cause.to_string()))?;
    Ok(bytes)
}

fn is_crs(record: &Listed) -> bool {
    record.user == PROJECTION || (record.user == "liblas" && record.number == 2112)
}

/// Whether it describes how the old file's points are laid out, compressed or indexed.
fn is_of_the_old_file(record: &Listed) -> bool {
    matches!(
        (record.user.as_str(), record.number),
        ("laszip encoded" | "copc", _)
            | ("entwine", 1 | 1000)
            | ("LAStools", 30)
            | (SPECIFICATION, 4 | 65535)
    )
}

impl Layout {
    pub(super) async fn add_records(
        &mut self,
        inputs: &[Input<'_>],
        request: &Request,
        descriptors: Vec<u8>,
    ) -> Result<()> {
        let keeps_crs = inputs[0].las.filter(|las| self.can_keep_crs(las, request));
        match (keeps_crs, &request.crs) {
            (Some(las), _) => self.header.global_encoding |= las.header.raw.global_encoding & WKT,
            (None, Some(crs)) => self.add_crs(crs, request)?,
            (None, None) => {}
        }
        // These formats may state a CRS in no other way.
        self.header.global_encoding |= if self.format.is_extended() { WKT } else { 0 };
        if !descriptors.is_empty() {
            self.records.push(record(SPECIFICATION, 4, "Extra bytes", descriptors, false)?);
        }

        // Each kind of record comes from the first input that has it.
        let (mut owners, mut held) = (HashMap::new(), 0);
        for (index, input) in inputs.iter().enumerate() {
            let mut places = Vec::new();
            for listed in input.las.iter().flat_map(|las| &las.listed) {
                let is_wanted = if is_crs(listed) {
                    index == 0 && keeps_crs.is_some()
                } else {
                    !is_of_the_old_file(listed)
                };
                if is_wanted && *owners.entry((&listed.user, listed.number)).or_insert(index) == index {
                    match listed.extended {
                        true => self.extended_records.push((index, listed.place.clone())),
                        false => places.push(listed.place.clone()),
                    }
                }
            }
            held += places.iter().map(|place| place.end - place.start).sum::<u64>();
            if held > MAX_RECORD_BYTES {
                fail!(
                    TooLarge,
                    "the inputs' variable-length records take more than {MAX_RECORD_BYTES} bytes"
                );
            }
            let bytes = input.file.gather(&places).await.map_err(|error| error.in_file(input.name))?;
            let mut rest = &bytes[..];
            for place in places {
                let whole = rest.split_off(..(place.end - place.start) as usize).unwrap_or_default();
                // LAS 1.0 put a signature where later versions want zeros.
                self.records.push([&[0, 0], &whole[2..]].concat());
            }
        }
        self.add_waveforms(inputs).await
    }

    /// Whether the file's own records still say what the coordinates are, in a form that the new format allows.
    fn can_keep_crs(&self, las: &LasFile, request: &Request) -> bool {
        let (declared, wanted) = (&las.declared, &request.heights);

        let is_allowed = las.header.prefers_wkt || !self.format.is_extended();
        wanted.unit.as_ref().is_none_or(|unit| unit.same_as(&declared.z_unit()))
            && wanted.datum == declared.heights.datum
            && match (&declared.crs, &request.crs) {
                (Some(declared), Some(wanted)) => is_allowed && declared.same_horizontal(wanted),
                // Records that we cannot understand may mean something to another reader.
                (declared, wanted) => declared.is_none() && wanted.is_none(),
            }
    }

    /// As WKT in LAS 1.4 and as GeoTIFF keys before it, unless the CRS has only the other form.
    fn add_crs(&mut self, crs: &Crs, request: &Request) -> Result<()> {
        match (crs.to_geo_keys(&request.heights), crs.with_heights(&request.heights).wkt()) {
            (keys, Some(wkt)) if keys.is_err() || self.header.version.minor == 4 => {
                self.header.version.minor = 4;
                self.header.global_encoding |= WKT;
                self.records.push(record(PROJECTION, 2112, "WKT", (wkt + "\0").into_bytes(), false)?);
            }
            (keys, _) => {
                let keys = keys?;
                let payloads = [
                    (34735, keys.directory.iter().flat_map(|word| word.to_le_bytes()).collect()),
                    (34736, keys.doubles.iter().flat_map(|double| double.to_le_bytes()).collect()),
                    (34737, keys.ascii.into_bytes()),
                ];
                for (number, payload) in payloads.into_iter().filter(|(_, payload)| !payload.is_empty()) {
                    self.records.push(record(PROJECTION, number, "GeoTIFF keys", payload, false)?);
                }
            }
        }
        Ok(())
    }

    /// Wave packets point into one record or one file of samples, so those of two inputs cannot be merged.
    async fn add_waveforms(&mut self, inputs: &[Input<'_>]) -> Result<()> {
        let storage =
            |las: &LasFile| las.header.raw.global_encoding & (INTERNAL_WAVEFORMS | EXTERNAL_WAVEFORMS);
        let mut holders = inputs.iter().enumerate().filter_map(|(index, input)| {
            Some((index, input, input.las.filter(|las| storage(las) != 0 && input.has_wave_packets())?))
        });
        let Some((index, input, las)) = holders.next() else { return Ok(()) };
        if let Some((_, other, _)) = holders.next() {
            fail!(
                Unsupported,
                [Remedy::columns("leave out the wave packets")],
                "{} and {} each have their own waveforms, which cannot be merged",
                input.name,
                other.name
            );
        }
        self.header.global_encoding |= storage(las);
        let (start, size) = (las.header.waveforms_start, input.file.size());
        if storage(las) & INTERNAL_WAVEFORMS == 0 {
            self.warnings.push((
                index,
                "its waveforms are in a .wdp file; copy that beside the output, under the output's name"
                    .into(),
            ));
        } else if start < las.header.points_start || size.saturating_sub(start) < EVLR_HEAD {
            self.warnings.push((index, "the waveforms that its header promises are missing".into()));
        } else {
            let head =
                input.file.read(start..start + EVLR_HEAD).await.map_err(|error| error.in_file(input.name))?;
            let end = (start + EVLR_HEAD).saturating_add(u64::from_le_bytes(array(&head, 20))).min(size);
            self.waveforms = Some(self.extended_records.len());
            self.extended_records.push((index, start..end));
        }
        Ok(())
    }
}
