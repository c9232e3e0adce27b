//! Planning a user's stream hook.

use swathe_core::{NumberType, fail, unknown_name};
use swathe_engine::{
    custom::{Custom, Handover},
    files::Files,
    planner::{Map, Planned, Planner},
    steps::Weigh,
    work::PlannedStep,
};
use swathe_job::job::HookCall;

/// One use of a custom stream hook, whose name and arguments have been checked.
pub struct CustomMap(pub HookCall);

impl Map for CustomMap {
    fn plan<'a>(&'a self, planner: &'a mut Planner<'_>, files: &'a dyn Files) -> Planned<'a> {
        Box::pin(async move {
            let HookCall { name, args } = &self.0;
            let Some(Custom { declared, .. }) = files.hook(name) else {
                fail!(Internal, "`{name}` is not a stream hook")
            };
            // The hook's arguments may be heights, as those of `range-z` are.
            planner.share_height_unit_with_hook();
            for pipeline in &mut planner.pipelines {
                let reads = declared.columns.clone();
                let reads = reads.unwrap_or_else(|| pipeline.column_names().map(String::from).collect());
                if let Some(lacking) = reads.iter().find(|column| !pipeline.has(column)) {
                    let error = unknown_name("column", lacking, pipeline.column_names());
                    return Err(error.within(name).in_file(pipeline.name()));
                }
                let is_new =
                    |column: &str| !pipeline.has(column) && declared.adds.iter().any(|add| add.0 == column);
                let weight = if is_new("w") { pipeline.source.weight() } else { 1.0 };
                let uncertainty = if is_new("u") { pipeline.uncertainty() } else { 0.0 };
                for (column, number) in &declared.adds {
                    let number = match column.as_str() {
                        "classification" | "withheld" => NumberType::U8,
                        "w" | "u" => NumberType::F64,
                        _ => *number,
                    };
                    if !pipeline.has(column) {
                        pipeline.columns.push((column.clone(), number));
                    }
                }
                pipeline.steps.push(PlannedStep::Custom(Box::new(Handover {
                    hook: name.clone(),
                    args: args.as_object().cloned().unwrap_or_default(),
                    outdir: planner.options.outdir.clone().unwrap_or_else(|| ".".to_owned()),
                    source: pipeline.name().to_owned(),
                    epsg: pipeline.crs().and_then(|crs| crs.epsg()),
                    reads,
                    is_declared: declared.columns.is_some(),
                    known: pipeline.columns.clone(),
                    ..Handover::default()
                })));
                if weight != 1.0 || uncertainty != 0.0 {
                    pipeline.push(Weigh { weight, uncertainty });
                }
            }
            planner.has_custom_hook = true;
            Ok(())
        })
    }
}
