//! Shifts between datums, by generated grids whose values are planes, so that arithmetic gives every answer.

use swathe_fixtures::{Las, Server, Tiff, ground, zip};

use crate::home::{Home, outcome};

const EGM96: &str = "grids/egm96_15.gtx";
const FROM_ELLIPSOID: &str = "--reader-args src_srs=EPSG:4979 --crs EPSG:4326+5773";

/// A GTX file whose nodes are `step` degrees apart, from the south-west.
fn gtx(
    [west, south]: [f64; 2],
    step: f64,
    [columns, rows]: [u32; 2],
    at: impl Fn(f64, f64) -> f64,
) -> Vec<u8> {
    let mut bytes = [south, west, step, step].map(f64::to_be_bytes).concat();
    bytes.extend([rows, columns].map(u32::to_be_bytes).concat());
    for node in 0..rows * columns {
        let value = at(west + f64::from(node % columns) * step, south + f64::from(node / columns) * step);
        bytes.extend((value as f32).to_be_bytes());
    }
    bytes
}

fn geoid(x: f64, y: f64) -> f64 {
    x / 4.0 + y / 2.0
}

/// A home whose EGM96 covers 0 to 20 east and 40 to 60 north, but for a hole from 15 east and 55 north.
fn home() -> Home {
    let value = |x, y| if x >= 15.0 && y >= 55.0 { -88.8888 } else { geoid(x, y) };
    Home::with(EGM96, gtx([0.0, 40.0], 0.125, [161, 161], value))
}

/// The exit status and stderr. The grids of any PROJ on this machine are hidden.
fn attempt(home: &Home, words: &str) -> (i32, String) {
    home.write("grids/README", "");
    let (status, _, stderr) = outcome(home.command(words).env("PROJ_DATA", "grids"));
    (status, stderr)
}

#[track_caller]
fn says(home: &Home, want: i32, words: &str, phrases: &[&str]) {
    let (status, stderr) = attempt(home, words);
    assert!(
        status == want && phrases.iter().all(|phrase| stderr.contains(phrase)),
        "{words}: {status} {stderr}"
    );
}

#[track_caller]
fn points(home: &Home, words: &str) -> Vec<[f64; 3]> {
    says(home, 0, &format!("convert {words} -o out.xyz --overwrite"), &[]);
    let text = String::from_utf8(home.read("out.xyz").unwrap()).unwrap();
    let point =
        |line: &str| Vec::from_iter(line.split(' ').map(|word| word.parse().unwrap())).try_into().unwrap();
    text.lines().map(point).collect()
}

#[track_caller]
fn assert_heights(home: &Home, words: &str, want: &[f64]) {
    let got: Vec<_> = points(home, words).iter().map(|point| point[2]).collect();
    let is_near =
        got.len() == want.len() && got.iter().zip(want).all(|(got, want)| (got - want).abs() < 6e-4);
    assert!(is_near, "{words}: {got:?}, not {want:?}");
}

#[test]
fn scattered_points_each_get_their_own_shift() {
    let (home, mut random) = (home(), fastrand::Rng::with_seed(1));
    let mut place = || [f64::from(random.u32(..14_000)) / 1e3, 40.0 + f64::from(random.u32(..20_000)) / 1e3];
    let places: Vec<_> = (0..3000).map(|_| place()).collect();
    for (name, part) in ["a.xyz", "b.xyz", "c.xyz"].iter().zip(places.chunks(1000)) {
        home.write(name, part.iter().map(|[x, y]| format!("{x} {y} 100\n")).collect::<String>());
    }
    let want: Vec<_> = places.iter().map(|&[x, y]| 100.0 - geoid(x, y)).collect();
    for threads in [1, 4] {
        assert_heights(&home, &format!("a.xyz b.xyz c.xyz {FROM_ELLIPSOID} --threads {threads}"), &want);
    }
}

#[test]
fn close_points_follow_a_crease_in_the_grid() {
    let creased = |x: f64, y: f64| (x - 8.0).abs() * 16.0 + (x - 8.0) * (y - 48.0) * 64.0;
    let (home, mut random) =
        (Home::with(EGM96, gtx([7.0, 47.0], 0.125, [17, 17], creased)), fastrand::Rng::with_seed(3));
    for west in [7.98, 7.9901, 7.995, 7.9993, 8.0] {
        let mut step = || f64::from(random.u32(..=10_000)) / 1e6;
        let places: Vec<_> = (0..600).map(|_| [west + step(), 48.05 + step()]).collect();
        home.write("p.xyz", places.iter().map(|[x, y]| format!("{x:.6} {y:.6} 0\n")).collect::<String>());
        let want: Vec<_> = places.iter().map(|&[x, y]| -creased(x, y)).collect();
        assert_heights(&home, &format!("p.xyz {FROM_ELLIPSOID}"), &want);
    }
}

#[test]
fn a_shift_follows_the_unit_and_direction_of_z() {
    let home = home();
    home.write("p.xyz", "8 48 100\n");
    let back = "p.xyz --crs EPSG:4979 --reader-args src_srs=EPSG:4326,vert_srs=EGM96";
    assert_heights(&home, back, &[126.0]);
    assert_heights(&home, &format!("{back},z_unit=ft"), &[56.48]);
    assert_heights(&home, &format!("{back},z_positive=down"), &[-74.0]);
    assert_heights(
        &home,
        "p.xyz --crs EPSG:32632+EGM96 --reader-args src_srs=4979,z_unit=ft",
        &[4.48 / 0.3048],
    );
    home.write("d.csv", "lon,lat,depth\n8,48,10\n");
    says(&home, 1, &format!("convert d.csv {FROM_ELLIPSOID} -o d.xyz"), &["z_positive"]);
    let local =
        "convert p.xyz --reader-args src_srs=EPSG:4277,vert_srs=ellipsoid --crs EPSG:4326+5773 -o d.xyz";
    says(&home, 1, local, &["local", "vert_srs=EPSG:4979"]);
}

#[test]
fn sources_meet_on_the_first_one_s_datum() {
    let home = home();
    home.write("geoid.xyz", "8.01 48.01 10\n");
    home.write("gnss.xyz", format!("8.01 48.01 {}\n", 12.0 + geoid(8.01, 48.01)));
    let given = "--reader-args-for geoid.xyz src_srs=4326+5773 --reader-args-for gnss.xyz src_srs=4979";
    let both = format!("geoid.xyz gnss.xyz {given}");
    assert_heights(&home, &both, &[10.0, 12.0]);
    assert_heights(&home, &format!("{both} --max-z 13 --min-z 11"), &[12.0]);
    assert_heights(&home, &format!("{both} --allow-mixed-datums"), &[10.0, 38.0075]);

    let route = "heights from WGS 84 ellipsoid to EGM96: WGS 84 to EGM96 height (1) [us_nga_egm96_15.tif], accurate to 1 m";
    says(
        &home,
        0,
        &format!("run {both} --global-hook grid:inc=0.1,output=a.tif --global-hook audit"),
        &[route],
    );
    assert!(String::from_utf8(home.read("audit.json").unwrap()).unwrap().contains(route));
    assert_heights(&home, "a.tif", &[11.0]);
    assert!(home.says("info a.tif").contains("EGM96"));

    says(&home, 0, &format!("plan {both} --global-hook grid:inc=0.1,output=b.tif -o plan.json"), &[]);
    says(&home, 0, "run plan.json --task 0", &[]);
    says(&home, 0, "merge plan.json", &[route]);
    assert_eq!(home.read("a.tif"), home.read("b.tif"));

    let stack = "--global-hook multi_stack:res=0.1,output=c.tif,state=c.state --overwrite";
    says(&home, 0, &format!("run geoid.xyz --reader-args src_srs=4326+5773 {stack}"), &[]);
    says(&home, 0, &format!("run gnss.xyz --reader-args src_srs=4979 {stack}"), &[route]);
    assert_heights(&home, "c.tif", &[11.0]);
}

#[test]
fn a_point_with_no_shift_is_an_error_unless_it_is_unwanted() {
    let home = home();
    for gap in ["17 57", "-30 48"] {
        home.write("p.xyz", format!("8 48 100\n{gap} 100\n"));
        let words = format!("p.xyz {FROM_ELLIPSOID}");
        let phrases = ["p.xyz", &gap.replace(' ', ", "), "us_nga_egm96_15.tif", "drop_unshifted"];
        says(&home, 1, &format!("convert {words} -o o.xyz"), &phrases);
        let dropping = format!("{words} --reader-args drop_unshifted=true");
        assert_heights(&home, &dropping, &[74.0]);
        says(&home, 0, &format!("convert {dropping} -o o.xyz --overwrite"), &["1 where no grid shifts"]);
        says(
            &home,
            0,
            &format!("grid {words} -R 7/9/47/49 --inc 1 -o o.tif --overwrite"),
            &["1 outside the region"],
        );
        std::fs::remove_file(home.path().join("o.xyz")).unwrap();
    }
}

#[test]
fn a_missing_or_damaged_grid_is_named() {
    let home = home();
    home.write("p.xyz", "8 48 100\n");
    let words = "convert p.xyz --reader-args src_srs=EPSG:4979 --ignore-failures -o o.xyz --overwrite --crs";
    says(&home, 1, &format!("{words} 4326+3855"), &["https://cdn.proj.org/us_nga_egm08_25.tif", "--grids"]);
    says(&home, 2, &format!("{words} 4326+5773 --grids nowhere"), &["nowhere"]);
    let whole = home.read(EGM96).unwrap();
    for damaged in [&[][..], &whole[..20], &whole[..9000], &[b'x'; 9000]] {
        home.write(EGM96, damaged);
        says(&home, 1, &format!("{words} 4326+5773"), &["error", "egm96_15.gtx"]);
    }
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..20 {
        let mut bytes = whole.clone();
        bytes[random.usize(..40)] = random.u8(..);
        home.write(EGM96, bytes);
        let (status, stderr) = attempt(&home, &format!("{words} 4326+5773"));
        assert!(status == 0 || status == 1 && stderr.contains("egm96_15"), "{stderr}");
    }
}

#[test]
fn little_of_a_large_remote_grid_is_read_and_only_once() {
    let home = Home::with("p.xyz", "8 48 100\n8.3 48.2 100\n");
    let node = |column, row| geoid(f64::from(column) / 8.0 - 180.0, 90.0 - f64::from(row) / 8.0) as f32;
    let grid = Tiff::floats([2880, 1441], [128, 128], node)
        .doubles(33550, &[0.125, 0.125, 0.0])
        .doubles(33922, &[0.0, 0.0, 0.0, -180.0, 90.0, 0.0])
        .integers(34735, &[1, 1, 0, 3, 1024, 0, 1, 2, 1025, 0, 1, 2, 2048, 0, 1, 4326])
        .bytes();
    assert!(grid.len() > 18_000_000);
    home.write("cdn/us_nga_egm08_25.tif", grid);
    let server = Server::honest(home.path().join("cdn"));
    home.write(".swathe/mirrors.yaml", format!("mirrors:\n  https://cdn.proj.org: {}\n", server.url));
    let words = "p.xyz --reader-args src_srs=EPSG:4979 --crs EPSG:4326+3855";

    says(&home, 1, &format!("convert {words} -o o.xyz --fetch-grids=false"), &["--fetch-grids"]);
    assert!(server.take_log().is_empty());
    assert_heights(&home, words, &[74.0, 73.825]);
    let bytes = server.take_bytes();
    assert!((65_536..400_000).contains(&bytes), "{bytes}");
    assert_heights(&home, words, &[74.0, 73.825]);
    assert!(server.take_log().is_empty());
    assert_heights(&home, &format!("{words} --grids {}", server.url), &[74.0, 73.825]);
    assert!((65_536..200_000).contains(&server.take_bytes()));
}

#[test]
fn a_tidal_datum_comes_from_a_vdatum_package() {
    // Here MLLW is 1.25 m below mean sea level, MHW 1 m above it, and NAVD88 0.75 m below it.
    let level = |metres: f64| gtx([284.0, 38.0], 0.5, [5, 5], |_, _| metres);
    let files = [("mllw.gtx", level(-1.25)), ("mhw.gtx", level(1.0)), ("tss.gtx", level(-0.75))];
    let unpacked = Home::new();
    files.iter().for_each(|(name, bytes)| unpacked.write(&format!("grids/DEdelbay33_8301/{name}"), bytes));
    let fetched = Home::new();
    let members: Vec<_> = files.iter().map(|(name, bytes)| (*name, &bytes[..])).collect();
    fetched.write("noaa/download/data/DEdelbay33_8301.zip", zip(&members));
    let server = Server::honest(fetched.path().join("noaa"));
    fetched.write(".swathe/mirrors.yaml", format!("mirrors:\n  https://vdatum.noaa.gov: {}\n", server.url));
    for home in [unpacked, fetched] {
        home.write("p.xyz", "-75.2 39.1 -10\n");
        let words = "p.xyz --reader-args src_srs=EPSG:4326+vdatum:mllw --crs";
        assert_heights(&home, &format!("{words} EPSG:4269+5703"), &[-10.5]);
        assert_heights(&home, &format!("{words} EPSG:4326+vdatum:mhw"), &[-12.25]);
        assert_heights(&home, &format!("{words} EPSG:4326+5715"), &[11.25]);
        says(&home, 1, &format!("convert {words} EPSG:4326+global:lat -o o.xyz"), &["FES", "vert_grid"]);
    }
}

#[test]
fn a_separation_of_the_user_s_own_takes_the_registry_s_place() {
    let tile = |z, vertical| {
        Las::new(1, ground(&[[500_010.0, 4_999_990.0, z]]))
            .keys(&[[1024, 1], [3072, 32610], [4096, vertical]])
            .bytes()
    };
    let home = Home::with("land.las", tile(3.0, 5703));
    home.write("sea.las", tile(8.0, 5866));
    home.write("sep.tif", Tiff::floats([32, 32], [16, 16], |column, _| column as f32 / 10.0).bytes());
    let both = "land.las sea.las --reader-args-for sea.las";
    assert_heights(&home, &format!("{both} vert_grid=sep.tif"), &[3.0, -7.05]);
    assert_heights(&home, &format!("{both} vert_grid=-0.5 --crs EPSG:32610+5703"), &[3.0, -8.5]);
    assert_heights(&home, &format!("{both} vert_grid=-0.5,vert_grid_to=NAVD88"), &[3.0, -8.5]);
    says(&home, 0, &format!("convert {both} vert_grid=sep.tif -o both.las"), &["heights by adding sep.tif"]);
    assert!(home.says("info both.las").contains("NAVD88"));
    says(
        &home,
        2,
        "convert land.las sea.las --reader-args vert_grid=sep.tif -o o.xyz",
        &["can hardly be meant"],
    );
    says(&home, 2, &format!("convert {both} vert_grid=none.tif -o o.xyz"), &["none.tif"]);

    says(
        &home,
        1,
        "contours sep.tif --interval 1 --reader-args vert_grid=1 -o lines.geojson",
        &["vert_grid"],
    );

    let hook = "stream-reproject:dst_srs=EPSG:32610+5703,vert_grid=sep.tif";
    says(&home, 0, &format!("run sea.las --hook {hook} --hook write:output=hook.las"), &[]);
    assert_heights(&home, "hook.las", &[-7.05]);
}

#[test]
fn an_ntv2_grid_moves_positions_once_it_is_in_a_folder() {
    let home = Home::with("p.xyz", "5.5 52.5 0\n");
    let words = "p.xyz --reader-args src_srs=EPSG:4289 --crs EPSG:4258";
    says(&home, 0, &format!("convert {words} -o o.xyz"), &["nl_nsgi_rdtrans2018.tif"]);

    let record = |name: &str, value: [u8; 8]| [format!("{name:8}").as_bytes(), &value].concat();
    let count = |name, value: u64| record(name, value.to_le_bytes());
    let seconds = |name, degrees: f64| record(name, (degrees * 3600.0).to_le_bytes());
    let mut records = vec![count("NUM_OREC", 11), count("NUM_SREC", 11), count("NUM_FILE", 1)];
    records.push(record("GS_TYPE", *b"SECONDS "));
    records.resize(11, count("", 0));
    records.extend(["SUB_NAME", "PARENT", "CREATED", "UPDATED"].map(|name| record(name, *b"NONE    ")));
    // Longitudes are positive to the west, and each row runs from the east.
    let edges = [("S_LAT", 52.0), ("N_LAT", 53.0), ("E_LONG", -6.0), ("W_LONG", -5.0)];
    records.extend(edges.map(|(name, degrees)| seconds(name, degrees)));
    records.extend([seconds("LAT_INC", 1.0), seconds("LONG_INC", 1.0), count("GS_COUNT", 4)]);
    records.extend([0.0, 7.2, 0.0, 7.2].map(|west| [3.6, west, 0.0, 0.0].map(f32::to_le_bytes).concat()));
    home.write("grids/rdtrans2018.gsb", records.concat());
    let assert_at = |words: &str, want: [f64; 2]| {
        let [x, y, _] = points(&home, words)[0];
        assert!((x - want[0]).hypot(y - want[1]) < 2e-8, "{x} {y}");
    };
    home.write("p.xyz", "5.25 52.5 0\n");
    assert_at(words, [5.2485, 52.501]);
    home.write("p.xyz", "5.2485 52.501 0\n");
    assert_at("p.xyz --reader-args src_srs=EPSG:4258 --crs EPSG:4289", [5.25, 52.5]);
}
