//! Uncompressed records, against values worked out from the LAS specification.

use swathe_core::ErrorCode;
use swathe_laz::{Columns, Fields, RecordFormat};

/// Five records whose bytes count up from `first`, and a partial one.
fn unpack(point_format: u8, length: u8, first: u8) -> Columns {
    let mut columns = Columns::default();
    let records = (first..first + length).cycle().take(5 * usize::from(length) + 3).collect::<Vec<_>>();
    RecordFormat::new(point_format, length.into()).unwrap().unpack(&records, Fields::all(), &mut columns);
    assert_eq!(columns.len(), 5);
    columns
}

#[test]
fn format_5_is_mapped_to_the_layout_of_format_6() {
    let columns = unpack(5, 65, 0xA0);
    let position = [&columns.x, &columns.y, &columns.z].map(|column| column[4].cast_unsigned());
    assert_eq!(position, [0xA3A2_A1A0, 0xA7A6_A5A4, 0xABAA_A9A8]);
    assert_eq!(columns.intensity, [0xADAC; 5]);
    // 0xAE is return 6 of 5 at the edge of a line; 0xAF is class 15, synthetic and withheld.
    assert_eq!((columns.returns[0], columns.flags[0], columns.classification[0]), (0x56, 0x85, 15));
    assert_eq!(
        (columns.scan_angle[0], columns.user_data[0], columns.point_source_id[0]),
        (-80, 0xB1, 0xB3B2)
    );
    assert_eq!(columns.gps_time[0].to_bits(), 0xBBBA_B9B8_B7B6_B5B4);
    assert_eq!((columns.red[0], columns.green[0], columns.blue[0]), (0xBDBC, 0xBFBE, 0xC1C0));
    assert!(columns.nir.is_empty());
    assert_eq!((columns.wave_packet.len(), columns.wave_packet[29]), (5 * 29, 0xC2));
    assert_eq!(columns.extra_bytes, [0xDF, 0xE0].repeat(5));
}

#[test]
fn format_10_has_every_field() {
    let columns = unpack(10, 68, 0x20);
    assert_eq!((columns.returns[0], columns.flags[0], columns.classification[0]), (0x2E, 0x2F, 0x30));
    assert_eq!(
        (columns.user_data[0], columns.scan_angle[0], columns.point_source_id[0]),
        (0x31, 0x3332, 0x3534)
    );
    assert_eq!(columns.gps_time[0].to_bits(), 0x3D3C_3B3A_3938_3736);
    assert_eq!((columns.red[0], columns.nir[0], columns.wave_packet[0]), (0x3F3E, 0x4544, 0x46));
    assert_eq!(columns.extra_bytes, [0x63; 5]);
}

#[test]
fn impossible_formats_are_refused() {
    assert_eq!(RecordFormat::new(11, 100).unwrap_err().code, ErrorCode::Unsupported);
    assert_eq!(RecordFormat::new(3, 33).unwrap_err().code, ErrorCode::Damaged);
}
