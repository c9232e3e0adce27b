//! Small, sound files of the formats that have a header of text: ASCII grids, VRT, PLY and E57.

use crate::samples::{Sample, sound_files};

const E57_PAGE_CONTENTS: usize = 1020;

pub fn ascii_grids() -> Vec<Sample> {
    let cells = "1 2.5 -9 4\n5 6 7 1e1\n".repeat(3);
    let esri = "ncols 4\nnrows 6\nxllcorner 494000\nyllcenter 4877001\ncellsize 2\nNODATA_value -9\n";
    let grass = "north: 44:03N\nsouth: 44N\neast: 123W\nwest: 123:04W\nrows: 6\ncols: 4\nmultiplier: 2\n";
    [esri, grass].map(|header| Sample::new("a.asc", format!("{header}{cells}"))).into()
}

pub fn vrt() -> Vec<Sample> {
    let source = |kind: &str, x: f64, more: &str| {
        let rectangles = format!(
            r#"<SrcRect xOff="0" yOff="0" xSize="20" ySize="10"/><DstRect xOff="{x}" yOff="1" xSize="10" ySize="9"/>"#
        );
        format!(
            "<{kind}><SourceFilename>a.tif</SourceFilename><SourceBand>1</SourceBand>{rectangles}{more}</{kind}>"
        )
    };
    let sources = source("SimpleSource", 0.0, "")
        + &source("ComplexSource", 7.5, "<NODATA>2</NODATA><ScaleRatio>3</ScaleRatio>");
    let band = format!(
        r#"<VRTRasterBand dataType="Int16" band="1"><NoDataValue>0</NoDataValue>{sources}</VRTRasterBand>"#
    );
    let place = "<SRS>EPSG:26910</SRS><GeoTransform>494000, 1, 0, 4877010, 0, -1</GeoTransform>";
    let text = format!(r#"<VRTDataset rasterXSize="20" rasterYSize="10">{place}{band}</VRTDataset>"#);
    vec![Sample { beside: sound_files(), ..Sample::new("a.vrt", text) }]
}

fn positions() -> impl Iterator<Item = [f64; 3]> + Clone {
    (0..8).map(f64::from).map(|step| [494_000.0 + 2.0 * step, 4_877_000.0 + step, step / 4.0])
}

pub fn ply() -> Vec<Sample> {
    let header = |format: &str| {
        let vertex = "property double x\nproperty double y\nproperty double z\nproperty uchar classification";
        let faces = "element face 0\nproperty list uchar int vertex_indices";
        format!("ply\nformat {format} 1.0\nelement vertex 8\n{vertex}\n{faces}\nend_header\n").into_bytes()
    };
    let lines = positions().flat_map(|[x, y, z]| format!("{x} {y} {z} 2\n").into_bytes());
    let records =
        positions().flat_map(|position| position.map(f64::to_be_bytes).concat().into_iter().chain([2]));
    vec![
        Sample::new("a.ply", header("ascii").into_iter().chain(lines).collect::<Vec<_>>()),
        Sample::new("a.ply", header("binary_big_endian").into_iter().chain(records).collect::<Vec<_>>()),
    ]
}

/// The contents of an E57 file, without its checksums, which would catch all damage before the parser saw it.
pub fn e57() -> Vec<Sample> {
    let mut streams: Vec<Vec<u8>> =
        (0..3).map(|axis| positions().flat_map(|own| own[axis].to_le_bytes()).collect()).collect();
    streams.push(vec![0b0101_1001; 3]);
    let lengths = streams.iter().flat_map(|stream| (stream.len() as u16).to_le_bytes());
    let body: Vec<u8> = [4, 0].into_iter().chain(lengths).chain(streams.concat()).collect();
    let packet = [&[1, 0][..], &(body.len() as u16 + 3).to_le_bytes(), &body].concat();
    let section = [[1, 32 + packet.len() as u64, 80, 0].map(u64::to_le_bytes).concat(), packet].concat();
    let axes = ["X", "Y", "Z"].map(|axis| format!(r#"<cartesian{axis} type="Float"/>"#)).concat();
    let prototype = format!(
        r#"<prototype>{axes}<intensity type="ScaledInteger" minimum="1" maximum="6" scale="2"/></prototype>"#
    );
    let pose = "<pose><rotation><w>1</w><z>1e-9</z></rotation><translation><x>1</x></translation></pose>";
    let scan = format!(
        r#"<vectorChild>{pose}<points fileOffset="48" recordCount="8">{prototype}</points></vectorChild>"#
    );
    let xml = format!("<e57Root><data3D>{scan}</data3D></e57Root>");
    let header = [1, 0, 48 + section.len() as u64, xml.len() as u64, 1024].map(u64::to_le_bytes).concat();
    vec![Sample::new("a.e57", [b"ASTM-E57", &header[..], &section, xml.as_bytes()].concat())]
}

/// Cuts the contents of an E57 file into pages, each with its checksum.
pub fn e57_pages(contents: &[u8]) -> Vec<u8> {
    let page = |own: &[u8]| {
        let own = [own, &vec![0; E57_PAGE_CONTENTS - own.len()]].concat();
        [&own[..], &crc32c::crc32c(&own).to_be_bytes()].concat()
    };
    contents.chunks(E57_PAGE_CONTENTS).flat_map(page).collect()
}
