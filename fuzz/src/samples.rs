//! Small, sound files of each kind. All lie in the same 20 by 10 metres of UTM zone 10N, but for the octrees.

use serde_json::json;
use swathe_fixtures::{Las, Octree, Tiff, counting_netcdf, gzip, patch, shapefile, survey, tar, zip};

use crate::{
    case::{Action, Call},
    decoder,
    host::{Files, MemoryHost},
};

pub const REGION: &str = "494002/494012/4877002/4877006";
pub const RING: [[f64; 2]; 4] =
    [[494_002.0, 4_877_002.0], [494_012.0, 4_877_003.0], [494_005.0, 4_877_008.0], [494_002.0, 4_877_002.0]];
pub const WKT: &str = r#"PROJCS["UTM",GEOGCS["NAD83",DATUM["North_American_Datum_1983",SPHEROID["GRS 1980",6378137,298.257222101]],PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]],PROJECTION["Transverse_Mercator"],PARAMETER["central_meridian",-123],PARAMETER["scale_factor",0.9996],PARAMETER["false_easting",500000],UNIT["metre",1]]"#;

/// A file, and those that go with it.
#[derive(Clone)]
pub struct Sample {
    /// Its path.
    pub name: String,
    /// Its contents.
    pub bytes: Vec<u8>,
    /// These stay sound.
    pub beside: Files,
}

impl Sample {
    /// One that needs no other.
    pub fn new(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.to_owned(), bytes: bytes.into(), beside: Files::new() }
    }

    pub(crate) fn beside(self, files: &Files) -> Self {
        Self { beside: files.clone(), ..self }
    }
}

/// 50 points, with two extra bytes each.
fn cloud(format: u8) -> Las {
    let points = survey(20, 10).points.into_iter().step_by(8).collect();
    Las { extra_bytes: vec![1, 2], ..Las::new(format, points) }
}

fn raster() -> Tiff {
    let tiff = Tiff::floats([20, 10], [16, 16], |column, row| (column * row % 7) as f32).text(42113, "0");
    tiff.doubles(33922, &[0.0, 0.0, 0.0, 494_000.0, 4_877_010.0, 0.0])
}

fn lines(gap: &str, end: &str) -> String {
    cloud(0).points.iter().map(|point| point.at.map(|value| format!("{value:.2}")).join(gap) + end).collect()
}

fn zones() -> String {
    let polygon = json!({ "type": "Polygon", "coordinates": [RING] });
    let feature = json!({ "type": "Feature", "id": 1, "properties": { "name": "a" }, "geometry": polygon });
    let crs = json!({ "type": "name", "properties": { "name": "EPSG:26910" } });
    json!({ "type": "FeatureCollection", "crs": crs, "features": [feature] }).to_string()
}

/// What regions, hooks and sidecars are applied to.
pub fn sound_files() -> Files {
    let files = [
        ("a.laz", cloud(1).projected(26910).compressed(20).bytes()),
        ("a.las", cloud(6).projected(26910).bytes()),
        ("a.xyz", lines(" ", "\n").into()),
        ("a.tif", raster().bytes()),
        ("a.zip", zip(&[("d/b.xyz", b"1 2 3\n")])),
        ("zones.geojson", zones().into()),
    ];
    files.map(|(name, bytes)| (name.to_owned(), bytes)).into()
}

pub fn laz_chunks() -> Vec<Sample> {
    let of = |format: u8| {
        let versions = if format < 6 { [1, 2] } else { [3, 4] };
        versions.map(|version| Sample::new("", decoder::sample(&cloud(format).compressed(50), version)))
    };
    (0..=10).flat_map(of).collect()
}

pub fn las() -> Vec<Sample> {
    let mut attribute = [0; 192];
    patch(&mut attribute, 2, b"\x03\x19height");
    patch(&mut attribute, 112, &0.5_f64.to_le_bytes());
    let of = |format: u8| {
        let mut las = cloud(format).vlr("LASF_Spec", 4, &attribute);
        match format {
            ..6 => las = las.keys(&[[1024, 1], [3072, 26910], [4096, 5703], [4099, 9001]]),
            _ => las.evlrs.push((b"LASF_Projection".into(), 2112, WKT.into())),
        }
        [Sample::new("a.las", las.bytes()), Sample::new("a.laz", las.compressed(20).bytes())]
    };
    [0, 3, 5, 6, 8, 10].into_iter().flat_map(of).collect()
}

pub fn copc() -> Vec<Sample> {
    [0, 1, 2].map(|depth| Sample::new("a.copc.laz", Octree::random(1024.0, depth, 3).copc())).into()
}

pub fn ept() -> Vec<Sample> {
    let of = |data_type| {
        let files = Files::from_iter(Octree::random(1024.0, 2, 3).ept(data_type));
        let chosen = files.iter().filter(|(name, _)| name.ends_with("ept.json") || name.contains("-0-0-0"));
        chosen.map(|(name, bytes)| Sample::new(name, bytes.clone()).beside(&files)).collect::<Vec<_>>()
    };
    ["laszip", "binary"].into_iter().flat_map(of).collect()
}

pub fn text() -> Vec<Sample> {
    let quoted =
        format!("Title\r\nx,y,z,note,class\r\n# remark\r\n{}", lines(",", ",\"a,\"\"b\"\"\n\",2\r\n"));
    let wide = format!("\u{feff}Easting\tNorthing\tDepth (ft)\n{}", lines("\t", "\n"));
    vec![
        Sample::new("a.xyz", lines(" ", "\n")),
        Sample::new("a.csv", lines(";", "\r").replace('.', ",")),
        Sample::new("a.csv", "lon,lat,z,w,u\n-123.07,44.04,1e1,1,0.5\n-123.071,44.041,-.5,2,\n"),
        Sample::new("a.txt", wide.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()),
        Sample::new("a.csv.gz", gzip(quoted.as_bytes())),
        Sample::new("a.xyz.gz", gzip(lines(" ", "\n").as_bytes()).repeat(2)),
        Sample::new("a.csv", quoted),
    ]
}

/// What Swathe stores for later runs: sidecars, and a stack's state.
pub fn sidecars() -> Vec<Sample> {
    let files = sound_files();
    let made_by = |(words, name): (&str, &str)| {
        let host = MemoryHost::new(files.clone());
        let words = words.split(' ').map(String::from).collect();
        Call { action: Action::Run, words, options: Default::default() }.check(&host).expect("sound files");
        Sample::new(name, host.take(name).expect(name)).beside(&files)
    };
    let runs = [
        ("a.laz", "a.laz.inf"),
        ("a.las", "a.las.inf"),
        ("a.xyz", "a.xyz.inf"),
        ("a.las multi_stack:res=5,state=a.state", "a.state"),
    ];
    runs.map(made_by).into()
}

/// One with no name is the region itself.
pub fn regions() -> Vec<Sample> {
    let mut files = sound_files();
    let dbase =
        [&[3, 0, 0, 0, 1, 0, 0, 0, 65, 0, 4, 0][..], &[0; 20], b"name\0\0\0\0\0\0\0N\0\0\0\0\x03", &[0; 15]];
    let parts = [
        Sample::new("b.shp", shapefile(&[&RING])),
        Sample::new("b.prj", WKT),
        Sample::new("b.dbf", [&dbase.concat()[..], b"\r 1.5"].concat()),
    ];
    files.extend(parts.iter().map(|part| (part.name.clone(), part.bytes.clone())));
    let ring = "<coordinates>-123.08,44.04,0 -123.07,44.04 -123.075,44.05 -123.08,44.04</coordinates>";
    let polygon =
        format!("<Polygon><outerBoundaryIs><LinearRing>{ring}</LinearRing></outerBoundaryIs></Polygon>");
    let degrees = json!([[[[-123.08, 44.04], [-123.07, 44.04], [-123.075, 44.05], [-123.08, 44.04]]]]);
    let others = [
        Sample::new("", REGION),
        Sample::new("", "-R-123.1/-123/44/44.1@EPSG:4269"),
        Sample::new("", "[236, 238, 44, 45],EPSG:4326"),
        Sample::new("", format!("{REGION}@+proj=utm +zone=10 +ellps=GRS80 +units=m +towgs84=0,0,0")),
        Sample::new("", format!("{REGION}@{WKT}")),
        Sample::new("b.csv", "name,lon,lat,radius\na,-123.0748,44.0461,5\n"),
        Sample::new("b.geojson", zones()),
        Sample::new("b.json", json!({ "type": "MultiPolygon", "coordinates": degrees }).to_string()),
        Sample::new("b.kml", format!("<kml><Placemark><name>a</name>{polygon}</Placemark></kml>")),
    ];
    parts.into_iter().chain(others).map(|sample| sample.beside(&files)).collect()
}

/// The words of `swathe run`, a line for each.
pub fn hooks() -> Vec<Sample> {
    let files = sound_files();
    let runs = include_str!("hooks.txt").lines();
    runs.map(|words| Sample::new("", words.replace(' ', "\n")).beside(&files)).collect()
}

pub fn tiff() -> Vec<Sample> {
    let strips = Tiff::floats([9, 9], [9, 4], |column, row| (column + row) as f32).in_strips();
    let band = r#"<PAMRasterBand band="1"><NoDataValue>2</NoDataValue><Scale>0.5</Scale></PAMRasterBand>"#;
    let place = format!("<SRS>{WKT}</SRS><GeoTransform>494000, 1, 0.1, 4877010, 0, -1</GeoTransform>");
    let unplaced = Files::from([("a.tif".to_owned(), raster().without(33550).without(33922).bytes())]);
    vec![
        Sample::new("a.tif", raster().bytes()),
        Sample::new("a.tif", strips.bytes()),
        Sample::new("a.tif.aux.xml", format!("<PAMDataset>{place}{band}</PAMDataset>")).beside(&unplaced),
        Sample::new("a.tfw", "1\n0\n0\n-1\n494000.5\n4877009.5\n").beside(&unplaced),
    ]
}

pub fn netcdf() -> Vec<Sample> {
    vec![Sample::new("a.nc", counting_netcdf(9))]
}

pub fn archives() -> Vec<Sample> {
    let (las, text) = (cloud(1).bytes(), lines(" ", "\n"));
    let members = [("d/a.las", &las[..]), ("link", b"d"), ("b.xyz", text.as_bytes())];
    vec![
        Sample::new("a.zip", zip(&members)),
        Sample::new("a.zip", zip(&members[2..])),
        Sample::new("a.tar", tar(&members)),
        Sample::new("a.tgz", gzip(&tar(&members))),
        Sample::new("a.las.gz", gzip(&las)),
    ]
}
