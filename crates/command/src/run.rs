//! `swathe run`, whose words mix the run's own options with modules, hooks and their arguments.

use std::ffi::OsString;

use clap::{Arg, Args, CommandFactory};
use serde_json::json;
use swathe_core::Result;
use swathe_pipeline::{Job, is_yaml};

use crate::arguments::{Cli, Reading, given};

pub const EXAMPLES: &str = "Examples:
  swathe run recipe.yaml -D out/
  swathe run -R loc:denver copernicus --pipe
  swathe run charts -R -124.2/-124/44.5/44.7 --hook unzip --hook pipe
  swathe run tiles/ --hook range-z:min_z=0 --hook grid:inc=1,output=dem.tif --hook hillshade --audit-full

A module's arguments follow it: `tnm --datasets 2` or `tnm:datasets=2`. A preset is also a flag.
See `swathe modules list`, `swathe hooks list` and `swathe presets list`.";

/// Their place among the words matters, so they are declared only for the help.
const AMONG_WORDS: [&str; 3] = ["hook", "global-hook", "pipe"];

#[derive(Args)]
pub struct Run {
    /// Do one task, counted from 0, of the plan that SOURCE names
    #[arg(long, value_name = "K", conflicts_with_all = ["explain", "export"])]
    pub task: Option<usize>,
    /// Check everything and print the plan, without running it
    #[arg(long)]
    pub explain: bool,
    #[command(flatten)]
    pub export: Export,
    #[command(flatten)]
    pub words: Words,
}

#[derive(Args)]
pub struct Words {
    /// Recipes, modules, paths or URLs
    #[arg(required = true, value_name = "SOURCE")]
    pub words: Vec<String>,
    /// A hook or preset for the module or paths before it
    #[arg(long, value_name = "NAME:K=V,...")]
    hook: Vec<String>,
    /// A hook or preset for every entry
    #[arg(long, value_name = "NAME:K=V,...")]
    global_hook: Vec<String>,
    /// Print the path of each file
    #[arg(long)]
    pipe: bool,
    /// The folder for outputs and downloads [default: the working directory]
    #[arg(short = 'D', long, value_name = "DIR")]
    outdir: Option<String>,
    /// Another folder for downloads, which runs can share
    #[arg(long, value_name = "DIR")]
    shared_cache: Option<String>,
    /// Replace outputs that exist
    #[arg(long)]
    overwrite: bool,
    /// Combine inputs whose vertical datums differ, without shifting their heights
    #[arg(long)]
    allow_mixed_datums: bool,
    /// Download files again, even if an earlier run has
    #[arg(long)]
    refresh: bool,
    /// How many files to download at once [default: 6]
    #[arg(long, value_name = "N")]
    downloads: Option<u8>,
    /// Find the entries and run manifest hooks and logs, but fetch nothing
    #[arg(long)]
    discover_only: bool,
    /// Fetch over 1,000 files or 10 GB with no region, without asking
    #[arg(short, long)]
    yes: bool,
    /// Let a recipe from a URL run programs, and write outside the output folder
    #[arg(long)]
    trust_recipe: bool,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Export {
    /// Write this command as a recipe, without running it
    #[arg(long, value_name = "FILE")]
    pub export: Option<String>,
}

impl Export {
    /// Lets a command's `--overwrite`, which is otherwise its hook's, replace the recipe too.
    pub fn allow(&self, overwrite: bool, job: Job) -> Job {
        if overwrite && self.export.is_some() { job.option("overwrite", true) } else { job }
    }
}

/// If the command is `run` or `plan`, moves all but its own options behind a `--`, where they keep their order.
pub fn separate_words(mut arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut own: Vec<_> = arguments.by_ref().take(2).collect();
    let Some(name) = own.get(1).filter(|name| ["run", "build", "plan"].iter().any(|known| name == known))
    else {
        return own.into_iter().chain(arguments).collect();
    };
    let mut command = Cli::command();
    command.build();
    let options: Vec<_> =
        command.find_subcommand(name).into_iter().flat_map(|run| run.get_arguments()).collect();
    let mut words = vec![OsString::from("--")];
    while let Some(argument) = arguments.next() {
        let text = argument.to_string_lossy();
        let long = text.strip_prefix("--").and_then(|flag| flag.split('=').next());
        let (option, has_value) = match long {
            Some(_) => (options.iter().copied().find(|option| option.get_long() == long), text.contains('=')),
            None => last_short(text.strip_prefix('-').unwrap_or_default(), &options),
        };
        let count = option.and_then(|option| option.get_num_args()).map_or(0, |range| range.min_values());
        let values = arguments.by_ref().take(count.saturating_sub(has_value.into()));
        let is_own = option.is_some() && !long.is_some_and(|long| AMONG_WORDS.contains(&long));
        if is_own { &mut own } else { &mut words }.extend([argument].into_iter().chain(values));
    }
    [own, words].concat()
}

/// The option that ends a bundle of short flags such as `qR`, and whether more follows it in the same word.
fn last_short<'a>(bundle: &str, options: &[&'a Arg]) -> (Option<&'a Arg>, bool) {
    let (mut letters, mut last) = (bundle.chars(), None);
    while let Some(letter) = letters.next()
        && let Some(&option) = options.iter().find(|option| option.get_short() == Some(letter))
    {
        last = Some(option);
        if option.get_action().takes_values() {
            break;
        }
    }
    (last, letters.next().is_some())
}

impl Words {
    /// One for each recipe that is named, with the other words.
    pub fn jobs(&self) -> Result<Vec<Job>> {
        let mut options = self.reading.options()?;
        options.extend(self.reading.reader_args()?);
        options.extend(given(json!({
            "outdir": self.outdir,
            "sharedCache": self.shared_cache,
            "overwrite": self.overwrite.then_some(true),
            "allow_mixed_datums": self.allow_mixed_datums.then_some(true),
            "refresh": self.refresh.then_some(true),
            "downloads": self.downloads,
            "discoverOnly": self.discover_only.then_some(true),
            "yes": self.yes.then_some(true),
            "trustRecipe": self.trust_recipe.then_some(true),
        })));
        let is_recipe = |word: &&String| is_yaml(word) && !word.starts_with('-');
        let leading = self.words.iter().take_while(is_recipe).count();
        let (recipes, rest) = self.words.split_at(leading.max(1));
        let job =
            |recipe| Job { options: options.clone(), ..Job::from_words([recipe].into_iter().chain(rest)) };
        Ok(recipes.iter().map(job).collect())
    }
}
