//! The `exec` hook.

use std::{collections::HashMap, pin::pin, time::Duration};

use futures::future::{Either, select};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use swathe_core::{
    Arguments, ErrorCode, HookStage, Host, Limits, PathStyle, Remedy, Result, Spelling, fail, is_in_memory,
    paths,
};
use swathe_entries::{context::Context, item::Item};
use swathe_job::{
    options,
    target::{PRINTED, Target, make_durable},
};
use swathe_remote::without_login;

use super::template::{fill, stem_and_extension};
use crate::entry_hook::{Effect, EntryHook, Needs, ON_FILES};

/// The longest wait that JavaScript's timers take.
const MAX_TIMEOUT_SECONDS: f64 = 2_000_000.0;

/// Runs a program on each file, with no shell. If it fails, so does the run.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["cmd"]))]
pub struct ExecArgs {
    /// A list of words, or text that is split as a shell would. Then `{file}`, `{dir}`, `{filename}`, `{stem}`, `{name}`, `{url}` and `{output}` are filled in.
    pub cmd: Option<Spelling>,
    /// A mapping of `output_path`, `suffix`, `extension`, `artifact_id`, `update_entry` and `overwrite`, which may also be given beside it.
    pub output: Option<Arguments>,
    #[serde(flatten)]
    pub flat: ExecOutput,
    /// Seconds after which the program is killed.
    pub timeout: Option<f64>,
    /// How many programs run at once. Default: one for each worker if there is an output, else 1.
    pub jobs: Option<u8>,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ExecOutput {
    /// A folder, a file's name, or a template of `{stem}`, `{name}`, `{suffix}` and `{index}`. Default: beside the input.
    pub output_path: Option<String>,
    /// What follows the input's stem in the output's name. Default: `_processed`.
    pub suffix: Option<Spelling>,
    /// The output's. Default: the input's.
    pub extension: Option<String>,
    /// The output's name among the entry's artifacts. Default: `exec`.
    pub artifact_id: Option<String>,
    /// Whether later hooks take the output in place of the input. Default: true.
    pub update_entry: Option<bool>,
    /// Replaces an output that exists.
    pub overwrite: bool,
}

impl ExecArgs {
    fn words(&self, style: PathStyle) -> Result<Vec<String>> {
        let words = match &self.cmd {
            Some(Spelling::List(words)) => Some(words.iter().map(Spelling::to_string).collect()),
            // On Windows a backslash separates a path, and escapes nothing.
            Some(text) if style == PathStyle::Windows => shlex::split(&text.to_string().replace('\\', "\0"))
                .map(|words| words.iter().map(|word| word.replace('\0', "\\")).collect()),
            Some(text) => shlex::split(&text.to_string()),
            None => Some(Vec::new()),
        };
        match words {
            Some(words) if words.is_empty() => fail!(InvalidArgument, "it needs `cmd`"),
            Some(words) => Ok(words),
            None => fail!(InvalidArgument, "`cmd` has a quote that is never closed"),
        }
    }

    /// The output's settings. `None` unless the command uses `{output}`.
    fn output(&self, style: PathStyle) -> Result<Option<ExecOutput>> {
        let nested: ExecOutput = options::parse("output key", &self.output.clone().unwrap_or_default())?;
        let flat = self.flat.clone();
        let output = ExecOutput {
            output_path: nested.output_path.or(flat.output_path),
            suffix: nested.suffix.or(flat.suffix),
            extension: nested.extension.or(flat.extension),
            artifact_id: nested.artifact_id.or(flat.artifact_id),
            update_entry: nested.update_entry.or(flat.update_entry),
            overwrite: nested.overwrite || flat.overwrite,
        };
        let is_named = output.output_path.is_some() || output.suffix.is_some() || output.extension.is_some();
        let is_taken = self.words(style)?.iter().any(|word| word.replace("{{", "").contains("{output}"));
        if (is_named || self.output.is_some()) && !is_taken {
            fail!(InvalidArgument, "it has an output, so `cmd` must hold `{{output}}`");
        }
        Ok(is_taken.then_some(output))
    }

    fn command(&self, style: PathStyle, file: &str, url: &str, output: &str) -> Result<Vec<String>> {
        let (folder, filename) = paths::split(file);
        let (dir, stem) =
            (folder.get(..folder.len().max(2) - 1).unwrap_or("."), stem_and_extension(filename).0);
        let fields = [
            ("file", file),
            ("dir", dir),
            ("filename", filename),
            ("stem", stem),
            ("name", stem),
            ("url", url),
            ("output", output),
        ];
        // Programs take words that start like this for options, or for files of options.
        let is_option = |word: &str| word.starts_with(['-', '+', '@']);
        let word = |template: &String| {
            let word = fill(template, &fields)?;
            Ok(if is_option(&word) && !is_option(template) { format!("./{word}") } else { word })
        };
        self.words(style)?.iter().map(word).collect()
    }

    async fn run(&self, host: &impl Host, item: &Item, output: &str) -> Result<()> {
        if is_in_memory(item.location()) {
            fail!(Unsupported, "it is in memory, and a program needs a file; save it, and give its path");
        }
        let file = paths::absolute(host, item.path()).await?;
        let words = self.command(host.path_style(), &file, &without_login(item.url()), output)?;
        let expiry = async {
            let Some(seconds) = self.timeout else { return std::future::pending().await };
            host.sleep(Duration::from_secs_f64(seconds)).await;
            ErrorCode::Io.error(format!("it was killed after {seconds} s"))
        };
        let outcome = match select(pin!(host.execute(&words[0], &words[1..])), pin!(expiry)).await {
            Either::Left((outcome, _)) => outcome,
            Either::Right((expired, _)) => Err(expired),
        };
        // Only the program is named, since its arguments may hold credentials.
        outcome.map_err(|error| {
            error.within(format_args!("`{}`", self.words(host.path_style()).unwrap_or_default().remove(0)))
        })
    }

    /// A key for the making of `target` from `item`: the command's words, and then the entry's
    /// path.
    fn making(&self, host: &impl Host, item: &Item, target: &Target) -> Result<Vec<String>> {
        let words = self.command(host.path_style(), item.path(), item.url(), &target.name)?;
        Ok([words, vec![item.path().to_owned()]].concat())
    }

    /// Runs the program with a hidden file as its output, and renames that to `target` on success.
    async fn make(&self, host: &impl Host, item: &Item, target: &Target) -> Result<()> {
        let (folder, name) = paths::split(&target.name);
        host.create_folder(folder).await?;
        let hidden = format!("{folder}.swathe-{:x}.part{}", host.random(), stem_and_extension(name).1);
        let make = async {
            self.run(host, item, &hidden).await?;
            if host.inspect(&hidden).await?.is_none_or(|made| made.directory) {
                fail!(Io, "the program wrote no file at `{{output}}`");
            }
            make_durable(host, &hidden).await?;
            host.rename(&hidden, &target.name, target.overwrite)
                .await
                .map_err(|error| error.within(&target.name))
        };
        let outcome = make.await;
        if outcome.is_err() {
            drop(host.remove(&hidden).await);
        }
        outcome
    }
}

impl ExecOutput {
    async fn target<H: Host>(&self, cx: &Context<'_, H>, input: &str, index: usize) -> Result<Target> {
        let (folder, name) = paths::split(input);
        let (stem, own_extension) = stem_and_extension(name);
        let extension = self.extension.as_deref().unwrap_or(own_extension).trim_start_matches('.');
        let dot = if extension.is_empty() { "" } else { "." };
        let file_name = format!("{stem}{}{dot}{extension}", self.suffix());
        let path = match &self.output_path {
            None => format!("{folder}{file_name}"),
            Some(template) if template.contains('{') => self.fill(template, name, index)?,
            Some(path) => {
                let found = cx.host.inspect(&cx.target(path, false).name).await?;
                let is_folder = paths::split(path).1.is_empty() || found.is_some_and(|found| found.directory);
                if is_folder { paths::join(path, &file_name) } else { path.clone() }
            }
        };
        let target = cx.target(&path, self.overwrite);
        let name = if self.output_path.is_some() { &target.name } else { &path };
        Ok(Target { name: paths::absolute(cx.host, name).await?, overwrite: target.overwrite })
    }

    fn suffix(&self) -> String {
        self.suffix.as_ref().map_or_else(|| "_processed".to_owned(), Spelling::to_string)
    }

    fn fill(&self, template: &str, name: &str, index: usize) -> Result<String> {
        let (suffix, index) = (self.suffix(), index.to_string());
        fill(
            template,
            &[("stem", stem_and_extension(name).0), ("name", name), ("suffix", &suffix), ("index", &index)],
        )
    }

    /// The output for each input's path. All are checked before any program runs.
    async fn targets<H: Host>(
        &self,
        cx: &Context<'_, H>,
        exec: &ExecArgs,
        items: &[Item],
    ) -> Result<HashMap<String, Target>> {
        let (mut all, mut targets) = (HashMap::new(), Vec::new());
        for (index, item) in items.iter().filter(|item| !item.has_failed()).enumerate() {
            let target = self.target(cx, item.path(), index).await?;
            // Boxes of a region that share a source ask for the same output, which is made once.
            if !cx.host.ledger.has_run(&exec.making(cx.host, item, &target)?) {
                targets.push(target.clone());
            }
            all.insert(item.path().to_owned(), target);
        }
        cx.note_inputs(items.iter())?;
        let names: Vec<_> = targets.iter().map(|target| target.name.clone()).collect();
        if let Some([_, second]) = cx.host.reserve(&names).await? {
            let clash = ErrorCode::InvalidArgument.error("the output is also that of another entry");
            return Err(clash.in_file(&names[second]));
        }
        for Target { name, overwrite } in &targets {
            if paths::split(name).1 == PRINTED {
                fail!(InvalidArgument, "`output_path` names a file, and cannot be `{PRINTED}`");
            }
            if !overwrite && cx.host.inspect(name).await?.is_some() {
                return Err(ErrorCode::OutputExists
                    .error("it already exists")
                    .with(Remedy::overwrite())
                    .in_file(name));
            }
        }
        Ok(all)
    }
}

impl EntryHook for ExecArgs {
    const NAMES: &'static [&'static str] = &["exec"];
    const STAGES: &'static [HookStage] = ON_FILES;
    const NEEDS: Needs = Needs::Programs;
    const EFFECT: Effect = Effect::Unrepeatable;

    fn check(&self, host: &impl Host) -> Result<()> {
        if !host.runs_programs() {
            fail!(Unsupported, "programs cannot be run here");
        }
        if self.timeout.is_some_and(|seconds| !(seconds > 0.0 && seconds <= MAX_TIMEOUT_SECONDS)) {
            fail!(InvalidArgument, "`timeout` must be above 0 and at most {MAX_TIMEOUT_SECONDS} seconds");
        }
        if let Some(output) = self.output(host.path_style())? {
            output.fill(output.output_path.as_deref().unwrap_or(""), "", 0)?;
        }
        self.command(host.path_style(), "", "", "").map(drop)
    }

    async fn apply<H: Host>(&self, cx: &Context<'_, H>, items: &mut Vec<Item>) -> Result<()> {
        let limits = |default| Limits { tasks: self.jobs.map_or(default, usize::from), bytes: u64::MAX };
        let Some(output) = self.output(cx.host.path_style())? else {
            // Programs with no output run one at a time by default, since they may all append to
            // one file.
            let run = async |item: &mut Item| self.run(cx.host, item, "").await.map(|()| None);
            return cx.each_within(limits(1), items, run).await;
        };
        let targets = output.targets(cx, self, items).await?;
        let make = async |item: &mut Item| {
            let target = &targets[item.path()];
            let making = self.making(cx.host, item, target)?;
            if !cx.host.ledger.has_run(&making) {
                let is_replaced = cx.host.inspect(&target.name).await?.is_some();
                self.make(cx.host, item, target).await?;
                if is_replaced {
                    cx.remove_overriding(&target.name, None).await?;
                }
                cx.host.ledger.note_command(&making);
            }
            cx.mark_if_foreign(&target.name, item.path(), item.is_from_url()).await?;
            cx.outputs.borrow_mut().push(target.name.clone());
            item.set_within(
                "artifacts",
                output.artifact_id.as_deref().unwrap_or(Self::NAMES[0]),
                &*target.name,
            );
            if output.update_entry != Some(false) {
                *item = item.derive(&target.name);
            }
            Ok(None)
        };
        let before = cx.outputs.borrow().len();
        let outcome = cx.each_within(limits(cx.host.workers()), items, make).await;
        cx.outputs.borrow_mut()[before..].sort();
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_keeps_its_backslashes_on_windows() {
        let cmd = Some(Spelling::Text(r#""C:\Program Files\fix.exe" \\nas\rules.txt {file}"#.into()));
        let words = ExecArgs { cmd, ..ExecArgs::default() }.command(PathStyle::Windows, r"D:\a.laz", "", "");
        assert_eq!(words.unwrap(), [r"C:\Program Files\fix.exe", r"\\nas\rules.txt", r"D:\a.laz"]);
    }
}
