use std::{collections::HashMap, fs};

use serde_json::{Value, json};
use swathe_fixtures::{Las, Server};
use swathe_native::{
    Chunk, ChunkOrigin, ErrorCode, Info, Job, Observer, PointInfo, RasterInfo, Result, Summary, Swathe,
};
use tiff::{
    decoder::{Decoder, DecodingResult},
    tags::Tag,
};

pub const NODATA: f32 = -9999.0;

/// A scratch folder.
pub struct Folder(tempfile::TempDir);

/// A raster that a run wrote.
#[derive(Debug)]
pub struct Dem {
    pub size: [u32; 2],
    /// West and north.
    pub corner: [f64; 2],
    pub bands: Vec<Vec<f32>>,
    pub summary: Summary,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> String {
        fs::create_dir_all(self.0.path().join(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    /// A job that reads these bytes as `tile.las`.
    pub fn job(&self, bytes: impl AsRef<[u8]>) -> Job {
        Job::read([self.write("tile.las", bytes)])
    }

    /// A job that reads these files as `0.las`, `1.las` and so on.
    pub fn tiles(&self, tiles: &[Las]) -> Job {
        Job::read(
            tiles.iter().enumerate().map(|(index, tile)| self.write(&format!("{index}.las"), tile.bytes())),
        )
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Writes a job's points to `name`, and gives a job that reads them back.
    pub fn convert(&self, job: &Job, name: &str, mut args: Value) -> Result<(Job, Summary)> {
        (args["output"], args["overwrite"]) = (json!(self.path(name)), json!(true));
        Ok((Job::read([self.path(name)]), run(&job.clone().pipe("write", args))?))
    }

    pub fn grid(&self, job: &Job, args: Value) -> Result<Dem> {
        self.raster(job, "grid", args)
    }

    pub fn raster(&self, job: &Job, hook: &str, mut args: Value) -> Result<Dem> {
        (args["output"], args["overwrite"]) = (json!(self.path("dem.tif")), json!(true));
        let summary = run(&job.clone().pipe(hook, args))?;
        let mut tiff = Decoder::new(fs::File::open(self.path("dem.tif")).unwrap()).unwrap();
        let (cols, rows) = tiff.dimensions().unwrap();
        let tiepoint = tiff.get_tag_f64_vec(Tag::ModelTiepointTag).unwrap();
        assert!(cols <= 256 && rows <= 256, "one tile for each band is all that this reads");
        let band = |tile| match tiff.read_chunk(tile).unwrap() {
            DecodingResult::F32(cells) => cells[..(cols * rows) as usize].to_vec(),
            _ => panic!("not float32"),
        };
        let bands = (0..summary.grid.as_ref().unwrap().bands.len() as u32).map(band).collect();
        Ok(Dem { size: [cols, rows], corner: [tiepoint[3], tiepoint[4]], bands, summary })
    }
}

impl Dem {
    pub fn filled(&self) -> Vec<f32> {
        self.bands[0].iter().copied().filter(|&cell| cell != NODATA).collect()
    }
}

/// One level of a one-band GeoTIFF.
pub fn cells(folder: &Folder, name: &str, level: usize) -> Vec<f32> {
    let mut tiff = Decoder::new(fs::File::open(folder.path(name)).unwrap()).unwrap();
    tiff.seek_to_image(level).unwrap();
    match tiff.read_image().unwrap() {
        DecodingResult::F32(cells) => cells,
        DecodingResult::U8(levels) => levels.into_iter().map(f32::from).collect(),
        _ => panic!("neither float32 nor bytes"),
    }
}

/// Each public file of a kind, on disk and again on a server: its name, where to read it, and its answers.
pub fn corpus(kind: &str) -> Vec<(String, String, Value)> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/corpus");
    let Ok(expected) = fs::read(format!("{folder}/expected.json")) else {
        assert_ne!(std::env::var("CI").as_deref(), Ok("true"), "the corpus is missing");
        eprintln!("skipped: there is no corpus beside the checkout");
        return Vec::new();
    };
    let mut expected: serde_json::Map<String, Value> = serde_json::from_slice(&expected).unwrap();
    expected.retain(|_, want| want["kind"] == kind);
    assert!(!expected.is_empty());
    let at = |base: &str| -> Vec<_> {
        expected.iter().map(|(name, want)| (name.clone(), format!("{base}/{name}"), want.clone())).collect()
    };
    [at(folder), at(&Server::honest(folder).url)].concat()
}

pub fn run(job: &Job) -> Result<Summary> {
    Swathe::default().run(job, &mut ())
}

pub fn info(job: &Job) -> Result<PointInfo> {
    point_info(job, false)
}

pub fn scan(job: &Job) -> Result<PointInfo> {
    point_info(job, true)
}

fn point_info(job: &Job, scan: bool) -> Result<PointInfo> {
    let Info::Points(info) = Swathe::default().info(job, scan, &mut ())? else { panic!("use `raster_info`") };
    Ok(info)
}

pub fn raster_info(job: &Job, scan: bool) -> Result<RasterInfo> {
    let Info::Raster(info) = Swathe::default().info(job, scan, &mut ())? else { panic!("not a raster") };
    Ok(info)
}

/// Every streamed column, end to end.
pub fn columns(job: &Job) -> Result<HashMap<String, Vec<f64>>> {
    struct Collector(HashMap<String, Vec<f64>>);
    impl Observer<Chunk> for Collector {
        fn wants_chunks(&self) -> bool {
            true
        }

        async fn chunk(&mut self, chunk: Chunk, _: ChunkOrigin) -> Result<()> {
            chunk
                .columns
                .into_iter()
                .for_each(|(name, values)| self.0.entry(name).or_default().extend(values.to_f64()));
            Ok(())
        }
    }
    let mut collector = Collector(HashMap::new());
    Swathe::default().run(job, &mut collector).map(|_| collector.0)
}

#[track_caller]
pub fn assert_fails<T: std::fmt::Debug>(result: Result<T>, code: ErrorCode, phrases: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.code, code, "{error}");
    phrases
        .iter()
        .for_each(|phrase| assert!(error.to_string().contains(phrase), "no `{phrase}` in: {error}"));
}

#[track_caller]
pub fn assert_warns(warnings: &[String], phrase: &str) {
    assert!(warnings.iter().any(|warning| warning.contains(phrase)), "no `{phrase}` in {warnings:?}");
}

impl Folder {
    /// A job of these words, with `@` standing for this folder, which takes its outputs and holds its configuration.
    pub fn words(&self, words: &str) -> Job {
        let here = self.path("");
        let words = words.split_whitespace().map(|word| word.replace("@/", &here));
        Job::from_words(words).option("outdir", &*here).option("config", json!([here]))
    }

    /// The same for a recipe, which it saves as `recipe.yaml`.
    pub fn recipe(&self, text: &str) -> Job {
        self.write("recipe.yaml", text.replace("@/", &self.path("")));
        self.words("@/recipe.yaml")
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path(name)).unwrap()).unwrap()
    }
}

/// One field of each entry that a run leaves.
pub fn fields(job: &Job, key: &str) -> Value {
    run(job)
        .unwrap()
        .entries
        .unwrap()
        .iter()
        .map(|entry| entry.get(key).cloned().unwrap_or_default())
        .collect()
}

/// What `pipe` and `list` print.
pub fn printed(job: &Job) -> Result<Vec<String>> {
    struct Lines(Vec<String>);
    impl Observer<Chunk> for Lines {
        fn print(&mut self, line: &str) -> Result<()> {
            self.0.push(line.to_owned());
            Ok(())
        }
    }
    let mut lines = Lines(Vec::new());
    Swathe::default().run(job, &mut lines).map(|_| lines.0)
}
