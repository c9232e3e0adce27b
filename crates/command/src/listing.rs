//! `swathe hooks`, `swathe modules` and the like: what can be named, and what each takes.

use clap::{Args, Subcommand};
use serde_json::Value;
use swathe_core::{Result, unknown_name};
use swathe_pipeline::{Catalog, Job, Listed};

use crate::{Task, arguments::Configuration, report::printable};

#[derive(Args)]
pub struct Browse {
    #[command(subcommand)]
    pub action: Action,
    #[command(flatten)]
    pub configuration: Configuration,
}

#[derive(Args)]
pub struct Recipes {
    #[command(subcommand)]
    action: RecipeAction,
    #[command(flatten)]
    pub configuration: Configuration,
}

#[derive(Subcommand)]
pub enum Action {
    /// List them, each with its origin
    List {
        /// Only those whose name or description holds this
        #[arg(long, value_name = "TEXT")]
        search: Option<String>,
        /// Print them as JSON
        #[arg(long)]
        json: bool,
    },
    /// Describe one
    Info { name: String },
}

#[derive(Subcommand)]
enum RecipeAction {
    #[command(flatten)]
    Browse(Action),
    /// Check recipes without running them
    Validate {
        /// Paths, URLs or names
        #[arg(required = true, value_name = "RECIPE")]
        recipes: Vec<String>,
    },
    /// Print a JSON Schema of recipes, for an editor
    Schema,
}

impl Recipes {
    pub fn browsing(&self) -> Option<&Action> {
        if let RecipeAction::Browse(action) = &self.action { Some(action) } else { None }
    }

    pub fn to_validate(&self) -> &[String] {
        if let RecipeAction::Validate { recipes } = &self.action { recipes } else { &[] }
    }

    pub fn tasks(&self) -> Vec<Task> {
        let task = |action, job| Task { action, job: Job { options: self.configuration.options(), ..job } };
        match &self.action {
            RecipeAction::Browse(_) => vec![task(crate::Action::Catalog(Catalog::Recipes), Job::default())],
            RecipeAction::Schema => vec![task(crate::Action::Schema, Job::default())],
            RecipeAction::Validate { recipes } => {
                recipes.iter().map(|recipe| task(crate::Action::Explain, Job::from_words([recipe]))).collect()
            }
        }
    }
}

impl Action {
    pub fn text(&self, kind: Catalog, mut items: Vec<Listed>) -> Result<String> {
        match self {
            Self::List { search, json } => {
                let wanted = search.clone().unwrap_or_default().to_lowercase();
                items.retain(|item| {
                    format!("{} {}", item.names.join(" "), item.description).to_lowercase().contains(&wanted)
                });
                Ok(if *json { format!("{:#}\n", serde_json::json!(items)) } else { table(&items) })
            }
            Self::Info { name } => {
                let found =
                    items.iter().find(|item| item.names.iter().any(|own| own.eq_ignore_ascii_case(name)));
                let noun = format!("{kind:?}").to_lowercase();
                found.map(details).ok_or_else(|| {
                    unknown_name(
                        noun.trim_end_matches('s'),
                        name,
                        items.iter().map(|item| item.names[0].as_str()),
                    )
                })
            }
        }
    }
}

fn table(items: &[Listed]) -> String {
    let row = |item: &Listed| {
        let stage = item.stages.first().map(ToString::to_string).unwrap_or_default();
        let sentence =
            item.description.split(". ").next().unwrap_or_default().trim_end_matches('.').replace('\n', " ");
        [item.names[0].clone(), stage, item.origin.clone(), sentence].map(|cell| printable(&cell))
    };
    let rows: Vec<_> = items.iter().map(row).collect();
    let widths =
        [0, 1, 2, 3].map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; 4]| {
        let cells = row
            .iter()
            .zip(widths)
            .filter(|(_, width)| *width > 0)
            .map(|(cell, width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

fn details(item: &Listed) -> String {
    let mut lines = vec![format!("{} ({})", item.names[0], item.origin), item.description.clone()];
    let stages: Vec<_> = item.stages.iter().map(ToString::to_string).collect();
    for (label, words) in [
        ("Also called", &item.names[1..]),
        ("Stages, the default first", &stages),
        ("Extensions", &item.extensions),
    ] {
        lines.extend((!words.is_empty()).then(|| format!("{label}: {}", words.join(", "))));
    }
    let schema = item.arguments.clone().unwrap_or_default();
    for (name, argument) in schema["properties"].as_object().into_iter().flatten() {
        let required =
            if schema["required"].as_array().is_some_and(|names| names.contains(&name.as_str().into())) {
                " (required)"
            } else {
                ""
            };
        let choices: Vec<_> =
            argument["enum"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        let choices =
            if choices.is_empty() { String::new() } else { format!(" One of {}.", choices.join(", ")) };
        lines.push(format!(
            "\n  {name}{required}\n      {}{choices}",
            argument["description"].as_str().unwrap_or_default()
        ));
    }
    lines.extend(item.text.as_ref().map(|text| format!("\n{text}")));
    lines.join("\n").lines().map(|line| printable(line) + "\n").collect()
}
