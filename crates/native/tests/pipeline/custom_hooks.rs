//! Users' own hooks, on points and on entries.

use std::{
    fs,
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};
use swathe_fixtures::{Las, Server, ground, survey};
use swathe_native::{
    Arguments, Catalog, Chunk, CustomHook, Declaration, ErrorCode, HookContext, HookFuture, HookStage, Job,
    NumberType, Result, Summary, Swathe, Values,
};

use crate::support::*;

struct OnPoints<F>(Declaration, F);
struct OnEntries<F>(HookStage, F);

impl<F: Fn(&mut Chunk) -> Result<()>> CustomHook for OnPoints<F> {
    fn declaration(&self) -> Declaration {
        self.0.clone()
    }

    fn points<'a>(&'a self, chunk: &'a mut Chunk, _: &'a HookContext) -> HookFuture<'a> {
        Box::pin(async { self.1(chunk) })
    }
}

impl<F: Fn(&mut Vec<Arguments>, &HookContext) -> Result<()>> CustomHook for OnEntries<F> {
    fn declaration(&self) -> Declaration {
        Declaration::new("mine", self.0, "Does as it is told.").argument("label", "Any text.")
    }

    fn entries<'a>(&'a self, entries: &'a mut Vec<Arguments>, context: &'a HookContext) -> HookFuture<'a> {
        Box::pin(async { self.1(entries, context) })
    }
}

fn stream(name: &str) -> Declaration {
    Declaration::new(name, HookStage::Stream, "")
}

pub fn on_points(work: impl Fn(&mut Chunk) -> Result<()> + Send + Sync + 'static) -> Swathe {
    Swathe::default().with_hook(OnPoints(stream("mine"), work))
}

fn on_entries(
    stage: HookStage,
    work: impl Fn(&mut Vec<Arguments>, &HookContext) -> Result<()> + Send + Sync + 'static,
) -> Swathe {
    Swathe::default().with_hook(OnEntries(stage, work))
}

fn shift(axis: &'static str, by: f64) -> impl Fn(&mut Chunk) -> Result<()> {
    move |chunk| chunk.floats([axis]).map(|[values]| values.iter_mut().for_each(|value| *value += by))
}

/// A hook that notes each x that it sees.
fn spy(name: &str) -> (impl CustomHook + Send + Sync + use<>, Arc<Mutex<Vec<f64>>>) {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let notes = seen.clone();
    let note = move |chunk: &mut Chunk| chunk.floats(["x"]).map(|[x]| notes.lock().unwrap().extend(&*x));
    (OnPoints(stream(name), note), seen)
}

/// `in/a.las` has heights 1 and 2, and `in/b.las` 10 and 20.
fn tiles() -> Folder {
    let folder = Folder::new();
    for (name, z) in [("in/a.las", 1.0), ("in/b.las", 10.0)] {
        folder.write(name, Las::new(1, ground(&[[1000.5, 0.5, z], [1001.5, 0.5, 2.0 * z]])).bytes());
    }
    folder
}

fn go(engine: &Swathe, folder: &Folder, words: &str) -> Result<Summary> {
    engine.run(&folder.words(words).option("overwrite", true), &mut ())
}

fn column(folder: &Folder, file: &str, name: &str) -> Vec<f64> {
    columns(&Job::read([folder.path(file)])).unwrap().remove(name).unwrap()
}

fn entry(fields: Value) -> Arguments {
    fields.as_object().unwrap().clone()
}

#[test]
fn a_hook_that_changes_nothing_sees_each_point_once_in_order_and_changes_no_output() {
    let folder = Folder::new();
    folder.write("a.laz", survey(500, 300).bytes());
    let all = column(&folder, "a.laz", "x");
    for end in ["write:output=out.las", "write:output=out.csv", "grid:inc=5,classes=all,output=out.tif"] {
        let output = || fs::read(folder.path(end.rsplit('=').next().unwrap())).unwrap();
        go(&Swathe::default(), &folder, &format!("@/a.laz range-z:min_z=0 {end}")).unwrap();
        let (plain, (hook, seen)) = (output(), spy("mine"));
        let engine = Swathe::with_threads(4.try_into().unwrap()).with_hook(hook);
        let summary = go(&engine, &folder, &format!("@/a.laz mine range-z:min_z=0 {end}")).unwrap();
        assert_eq!((summary.points_read, summary.points_used), (300_000, 300_000));
        assert!(*seen.lock().unwrap() == all && output() == plain, "{end}");
    }
}

#[test]
fn built_in_hooks_on_both_sides_take_their_turn() {
    let (folder, engine) = (tiles(), on_points(shift("z", 100.0)));
    let summary =
        go(&engine, &folder, "@/in range-z:min_z=2 mine range-z:max_z=115 mine write:output=o.laz").unwrap();
    assert_eq!(column(&folder, "o.laz", "z"), [202.0, 210.0]);
    assert_eq!((summary.points_read, summary.points_used, summary.left_out.out_of_range), (4, 2, 2));

    go(&engine, &folder, "@/in mine block_thin:res=10,mode=max write:output=o.laz").unwrap();
    assert_eq!(column(&folder, "o.laz", "z"), [120.0]);
}

#[test]
fn a_modules_hook_comes_before_the_global_one_which_still_sees_input_order() {
    let (folder, (hook, seen)) = (tiles(), spy("spy"));
    let engine = on_points(shift("x", 5.0)).with_hook(hook);
    go(&engine, &folder, "@/in/a.las --hook mine @/in/b.las --global-hook spy").unwrap();
    assert_eq!(*seen.lock().unwrap(), [1005.5, 1006.5, 1000.5, 1001.5]);
}

#[test]
fn a_later_crop_is_not_pushed_past_a_hook_and_the_runs_region_comes_first() {
    let (folder, engine) = (tiles(), on_points(shift("x", 500.0)));
    let job = folder.words("@/in mine spatial-crop:region=1500/1501/0/1").option("sidecars", "beside");
    // The second run has sidecars, which would let it skip both files.
    (0..2).for_each(|_| assert_eq!(engine.run(&job, &mut ()).unwrap().points_used, 2));

    for end in ["", "grid:inc=1,output=dem.tif"] {
        let (hook, seen) = spy("spy");
        let job = folder.words(&format!("@/in spy {end}")).option("region", "1000/1001/0/1");
        Swathe::default().with_hook(hook).run(&job, &mut ()).unwrap();
        assert_eq!(*seen.lock().unwrap(), [1000.5, 1000.5]);
    }
}

#[test]
fn columns_are_added_by_declaration_and_points_dropped_by_marks() {
    let folder = tiles();
    let add = |chunk: &mut Chunk| {
        let z = chunk.get("z").unwrap().to_f64();
        let keep: Vec<u8> = z.iter().map(|&z| u8::from(z > 1.0)).collect();
        chunk.columns.extend([("rank".into(), z.into()), ("keep".into(), keep.into())]);
        Ok(())
    };
    let declared = Declaration { adds: vec![("rank".into(), NumberType::U8)], ..stream("mine") };
    let engine = Swathe::default().with_hook(OnPoints(declared, add));
    assert_eq!(go(&engine, &folder, "@/in mine write:output=o.las").unwrap().left_out.by_hooks, 1);
    assert_eq!(column(&folder, "o.las", "rank"), [2.0, 10.0, 20.0]);
    let undeclared = go(&on_points(add), &folder, "@/in mine write:output=o.las");
    assert_fails(undeclared, ErrorCode::HookFailed, &["a.las", "`rank`", "`adds`"]);
}

#[test]
fn a_grid_leaves_out_what_a_hook_calls_noise() {
    let engine = on_points(|chunk| {
        chunk.columns.iter_mut().find(|(name, _)| name == "classification").unwrap().1 =
            vec![7.0, 2.0].into();
        Ok(())
    });
    let summary = go(&engine, &tiles(), "@/in mine grid:inc=1,output=dem.tif").unwrap();
    assert_eq!((summary.points_used, summary.left_out.noise), (2, 2));
}

#[test]
fn a_faulty_chunk_fails_the_run_even_when_failures_are_ignored() {
    type Spoil = fn(&mut Vec<(String, Values)>);
    let cases: [(Spoil, &str); 5] = [
        (|columns| columns[0].1 = vec![1.0].into(), "1 values of `x`"),
        (|columns| columns[2].1 = vec![1.0, f64::NAN].into(), "not a finite number"),
        (|columns| columns.retain(|(name, _)| name != "intensity"), "no `intensity`"),
        (|columns| columns.push(("keep".into(), vec![1.0; 3].into())), "3 values of `keep`"),
        (|columns| columns.iter_mut().find(|it| it.0 == "intensity").unwrap().1 = vec![0.5; 2].into(), "0.5"),
    ];
    let folder = tiles();
    for (spoil, phrase) in cases {
        let engine = on_points(move |chunk| {
            spoil(&mut chunk.columns);
            Ok(())
        });
        let job = folder.words("@/in mine write:output=o.las").option("ignoreFailures", true);
        assert_fails(engine.run(&job, &mut ()), ErrorCode::HookFailed, &["a.las", "mine: ", phrase]);
    }
    assert_eq!(folder.names(), ["in"]);
}

#[test]
fn entries_are_changed_dropped_and_added_at_the_stage_that_is_asked_for() {
    let folder = tiles();
    let made = folder.write("made.xyz", "1000.5 0.5 7\n");
    let engine = on_entries(HookStage::File, move |entries, context| {
        entries.remove(0);
        entries[0].insert("note".into(), json!([context.args["label"], context.stage]));
        entries.push(entry(json!({ "dst_fn": made })));
        Ok(())
    });
    folder.write("hooks/presets/p.yaml", "hooks: [{name: mine, args: {label: a}}, 'write:output=o.xyz']");
    let entries = go(&engine, &folder, "@/in p").unwrap().entries.unwrap();
    assert_eq!(column(&folder, "o.xyz", "z"), [10.0, 20.0, 7.0]);
    assert_eq!(
        (&entries[0]["note"], &entries[0]["history"][0]["hook"]),
        (&json!(["a", "file"]), &json!("mine"))
    );

    let job = folder
        .recipe("modules: ['@/in']\nglobal_hooks: [{preset: p, args: {mine: {label: b, stage: post}}}]");
    let entries = engine.run(&job.option("overwrite", true), &mut ()).unwrap().entries.unwrap();
    assert_eq!(column(&folder, "o.xyz", "z"), [1.0, 2.0, 10.0, 20.0]);
    assert_eq!(entries[0]["note"], json!(["b", "collection"]));
}

#[test]
fn a_new_url_is_fetched_beside_the_file_that_it_replaces_and_not_over_it() {
    let (folder, served) = (tiles(), Folder::new());
    served.write("c.xyz", "1 1 5\n");
    let server = Server::honest(served.path(""));
    let (url, before) = (format!("{}/c.xyz", server.url), fs::read(folder.path("in/a.las")).unwrap());
    let engine = on_entries(HookStage::Manifest, move |entries, _| {
        entries[0].insert("url".into(), url.clone().into());
        Ok(())
    });
    engine.run(&folder.words("@/in/a.las mine").option("refresh", true), &mut ()).unwrap();
    assert_eq!(column(&folder, "url_fetcher/c.xyz", "z"), [5.0]);
    assert_eq!(fs::read(folder.path("in/a.las")).unwrap(), before);
}

#[test]
fn a_failure_shows_in_the_audit_and_an_entry_can_be_failed_alone() {
    let (folder, sulk) = (tiles(), || Err(ErrorCode::Io.error("no tide table")));
    for engine in [on_entries(HookStage::File, move |_, _| sulk()), on_points(move |_| sulk())] {
        assert_fails(
            go(&engine, &folder, "@/in mine audit"),
            ErrorCode::HookFailed,
            &["mine: no tide table"],
        );
        assert!(
            folder.json("audit.json")[0]["error_message"].as_str().unwrap().ends_with("mine: no tide table")
        );
    }
    let engine = on_entries(HookStage::File, |entries, _| {
        entries[0].extend(entry(json!({ "status": "failed", "error_message": "too old" })));
        Ok(())
    });
    let job = folder.words("@/in mine stream-init");
    assert_fails(engine.run(&job, &mut ()), ErrorCode::Damaged, &["a.las", "too old"]);
    let summary = engine.run(&job.option("ignoreFailures", true), &mut ()).unwrap();
    assert_eq!((summary.points_read, &*summary.skipped[0].reason), (2, "too old"));
}

#[test]
fn mistakes_are_refused_before_the_run() {
    let folder = tiles();
    let engine = on_entries(HookStage::File, |_, _| unreachable!())
        .with_hook(OnPoints(stream("lift"), shift("z", 1.0)))
        .with_hook(OnPoints(stream("range_z"), shift("z", 1.0)));
    for (hooks, phrase) in [
        ("--hook mines", "did you mean `mine`"),
        ("mine:lable=a", "did you mean `label`"),
        ("lift:by=2", "it takes none"),
        ("mine:stage=stream", "cannot run at the stream stage"),
        ("lift:stage=file", "only at stream"),
        ("points2pixels:x_inc=1,y_inc=1 lift", "turned them into cells"),
        ("range_z", "the name of a built-in hook"),
    ] {
        assert_fails(go(&engine, &folder, &format!("@/in {hooks}")), ErrorCode::InvalidArgument, &[phrase]);
    }
    let listed = engine.catalog(Catalog::Hooks, &Arguments::new()).unwrap().items;
    let mine = listed.iter().find(|hook| hook.names == ["mine"]).unwrap();
    assert_eq!((&*mine.origin, mine.stages[0]), ("registered", HookStage::File));
}

#[test]
fn a_recipe_from_a_url_uses_only_hooks_that_are_declared_safe() {
    let folder = tiles();
    folder.write("r.yaml", format!("modules: ['{}']\nglobal_hooks: [mine]", folder.path("in")));
    let server = Server::honest(folder.path(""));
    let (job, engine) = (folder.words(&format!("{}/r.yaml", server.url)), on_points(|_| Ok(())));
    assert_fails(engine.run(&job, &mut ()), ErrorCode::InvalidArgument, &["`safe`", "`trustRecipe`"]);
    engine.run(&job.clone().option("trustRecipe", true), &mut ()).unwrap();
    let safe = OnPoints(Declaration { safe: true, ..stream("mine") }, shift("z", 1.0));
    engine.with_hook(safe).run(&job, &mut ()).unwrap();
}
