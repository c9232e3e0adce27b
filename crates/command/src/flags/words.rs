//! The words of `run` and `plan`, which mix the run's own options with modules, hooks and their arguments.

use std::ffi::OsString;

use clap::{Arg, Args, Command};
use serde_json::json;
use swathe_core::Result;
use swathe_job::{job::Job, library::is_yaml};

use super::{given::given, reading::Reading};

/// Flags whose place among the words matters. They are declared to clap only so that the help shows them. Some
/// modules have a `layer` or a `where` of their own.
const AMONG_WORDS: [&str; 5] = ["hook", "global-hook", "pipe", "layer", "where"];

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

impl Words {
    /// A job for each of the recipes that lead the words. The remaining words apply to every job.
    pub fn jobs(&self) -> Result<Vec<Job>> {
        if self.words.iter().any(|word| word == "--pipe") {
            self.reading.refuse_json("--pipe")?;
        }
        let mut options = self.reading.options_with_reader_args()?;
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

/// For a verb that takes [`Words`], moves all arguments but its own options behind a `--`, so that they keep their order.
pub fn separate_words(command: &Command, mut arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut own: Vec<_> = arguments.by_ref().take(2).collect();
    let verb = own.get(1).and_then(|name| command.find_subcommand(name));
    let takes_words = |verb: &&Command| verb.get_arguments().any(|argument| argument.get_id() == "words");
    let Some(mut verb) = verb.filter(takes_words).cloned() else {
        return own.into_iter().chain(arguments).collect();
    };
    verb.build();
    let options: Vec<_> = verb.get_arguments().collect();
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
