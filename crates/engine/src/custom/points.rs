//! Running a user's stream hook on a chunk, and checking the chunk that it returns.

use swathe_core::{Arguments, Chunk, HookContext, HookStage, NumberType, Result, fail};
use swathe_formats::{custom::checked, rows::convert, texts::ROW};

use super::{Custom, failure};

/// A column that the hook adds to say which points stay.
const KEEP: &str = "keep";
/// The columns whose presence decides which built-in steps are planned, so a hook must declare that
/// it adds them.
const PLANNED_FOR: [&str; 4] = ["classification", "withheld", "w", "u"];

/// The step at which a source's points leave the workers for the hook. It never reaches a worker itself.
#[derive(Clone, Default)]
pub struct Handover {
    pub hook: String,
    pub args: Arguments,
    pub outdir: String,
    pub source: String,
    pub epsg: Option<u32>,
    /// The columns that the hook must be given.
    pub reads: Vec<String>,
    pub is_declared: bool,
    /// The columns that the planner expects after the hook.
    pub known: Vec<(String, NumberType)>,
    /// The columns that later steps use.
    pub needed: Vec<String>,
    /// Whether the points go on to a file, whose columns are fixed before the first of them.
    pub is_written: bool,
    /// Whether columns outside `needed` can be dropped, since nothing later would see them.
    pub passes_only_needed: bool,
}

impl Custom {
    /// Takes a chunk of at least one point through the hook.
    pub async fn map(&self, mut chunk: Chunk, handover: &Handover) -> Result<Chunk> {
        let context = HookContext {
            args: handover.args.clone(),
            stage: HookStage::Stream,
            outdir: handover.outdir.clone(),
            source: Some(handover.source.clone()),
            epsg: handover.epsg,
        };
        let given: Vec<_> = chunk.columns.iter().map(|(name, _)| name.clone()).collect();
        let mapped = self.hook.points(&mut chunk, &context).await.and_then(|()| handover.fit(chunk, &given));
        mapped.map_err(|error| failure(error).within(&handover.hook))
    }
}

impl Handover {
    /// The columns that the hook declared that it reads. Empty if it declared nothing.
    pub fn declared_reads(&self) -> &[String] {
        if self.is_declared { &self.reads } else { &[] }
    }

    /// Makes the hook pass on the row numbers, by which a writer finds each point's text columns.
    pub fn carry_rows(&mut self) {
        self.known.push((ROW.into(), NumberType::U32));
        self.needed.push(ROW.into());
    }

    /// Checks the chunk that a hook returned, and converts its columns to the types that later
    /// steps expect.
    fn fit(&self, mut chunk: Chunk, given: &[String]) -> Result<Chunk> {
        if chunk.length == 0 && chunk.columns.iter().all(|(_, values)| values.as_bytes().is_empty()) {
            return Ok(Chunk::default());
        }
        let is_given = |name: &str| given.iter().any(|other| other == name);
        // `keep` is applied before the checks, since a hook may drop a point that it gave no valid
        // height.
        if let Some(marks) = chunk.get(KEEP).filter(|_| !is_given(KEEP)) {
            let keep: Vec<bool> = marks.to_f64().iter().map(|mark| mark.abs() > 0.0).collect();
            chunk.check_lengths("it")?;
            chunk.columns.retain(|(name, _)| name != KEEP);
            chunk.retain(&keep);
        }
        let mut chunk = checked(chunk, "it")?;
        let is_needed = |name: &String| self.needed.contains(name);
        if let Some((name, _)) =
            self.known.iter().find(|(name, _)| is_needed(name) && chunk.get(name).is_none())
        {
            fail!(HookFailed, "it gave a chunk with no `{name}`, which a later step needs");
        }
        for (name, values) in &mut chunk.columns {
            match self.known.iter().find(|(known, _)| known == name) {
                Some((_, number)) if *number != values.number_type() => match convert(values, *number) {
                    Ok(converted) => *values = converted,
                    Err(value) => {
                        let number = format!("{number:?}").to_lowercase();
                        fail!(HookFailed, "it gave `{name}` the value {value}, but that column is {number}")
                    }
                },
                None if self.is_written || PLANNED_FOR.contains(&name.as_str()) => {
                    fail!(HookFailed, "it added the column `{name}`, which it must declare in `adds`")
                }
                _ => {}
            }
        }
        if self.passes_only_needed {
            chunk.columns.retain(|(name, _)| is_needed(name));
        }
        Ok(chunk)
    }
}
