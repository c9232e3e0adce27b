//! A stream hook of one's own: it keeps the points below a water level, and gives each its depth.
//!
//! `cargo run -p swathe-native --example custom_hook -- examples/survey.laz underwater:level=115 write:output=wet.csv`

use swathe_native::{
    Chunk, CustomHook, Declaration, ErrorCode, HookContext, HookFuture, HookStage, Job, NumberType, Result,
    Swathe,
};

struct Underwater;

impl CustomHook for Underwater {
    fn declaration(&self) -> Declaration {
        let declared =
            Declaration::new("underwater", HookStage::Stream, "Keeps the points below a water level.");
        Declaration {
            columns: Some(Vec::new()),
            adds: vec![("depth".into(), NumberType::F64)],
            ..declared.argument("level", "The height of the water.")
        }
    }

    fn points<'a>(&'a self, chunk: &'a mut Chunk, context: &'a HookContext) -> HookFuture<'a> {
        Box::pin(async move {
            let level = context.args.get("level").and_then(|level| level.as_f64());
            let level =
                level.ok_or_else(|| ErrorCode::InvalidArgument.error("it needs a number as `level`"))?;
            let [z] = chunk.floats(["z"])?;
            let depths: Vec<f64> = z.iter().map(|z| level - z).collect();
            let is_wet: Vec<bool> = depths.iter().map(|&depth| depth > 0.0).collect();
            chunk.columns.push(("depth".into(), depths.into()));
            chunk.retain(&is_wet);
            Ok(())
        })
    }
}

#[allow(clippy::disallowed_methods, reason = "a program may read its arguments")]
fn main() -> Result<()> {
    let job = Job::from_words(std::env::args().skip(1));
    let summary = Swathe::default().with_hook(Underwater).job(job).run()?;
    println!("{} of {} points are under water", summary.points_used, summary.points_read);
    Ok(())
}

#[test]
#[allow(clippy::disallowed_methods)]
fn it_filters_and_its_column_is_written() {
    let folder = tempfile::tempdir().unwrap();
    let [input, output] =
        ["in.xyz", "wet.csv"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    std::fs::write(&input, "1 1 3\n2 1 12\n3 1 9.5\n").unwrap();
    let job = Job::from_words([&input, "underwater:level=10", &format!("write:output={output}")]);
    Swathe::default().with_hook(Underwater).job(job).run().unwrap();
    assert_eq!(std::fs::read_to_string(output).unwrap(), "x,y,z,depth\n1,1,3,7\n3,1,9.5,0.5\n");
}
