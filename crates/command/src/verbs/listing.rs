//! `swathe hooks`, `swathe readers` and the like, which list what can be named and describe its arguments.

use clap::{Args, Subcommand};
use serde_json::Value;
use swathe_core::{Result, unknown_name};
use swathe_job::{
    job::Job,
    listing::{Listed, ProviderFacts},
};
use swathe_recipes::catalog::Catalog;

use crate::{
    flags::Configuration,
    report::Report,
    task::{Action, CommandTask, Outcome},
    terminal::printable,
    verb::{SharedFlags, Verb},
};

/// Defines the verb for the [`Catalog`] of the same name.
macro_rules! listing_verb {
    ($catalog:ident, $about:literal) => {
        #[derive(Args)]
        #[command(about = $about)]
        pub struct $catalog {
            #[command(subcommand)]
            browse: Browse,
            #[command(flatten)]
            configuration: Configuration,
        }

        impl Verb for $catalog {
            fn shared_flags(&self) -> SharedFlags<'_> {
                SharedFlags::of_configuration(&self.configuration)
            }

            fn tasks(&self) -> Result<Vec<CommandTask>> {
                let job = Job { options: self.configuration.options(), ..Job::default() };
                Ok(vec![CommandTask { action: Action::Catalog(Catalog::$catalog), job }])
            }

            fn report(&self, outcome: &Outcome, report: &mut Report) -> Result<()> {
                self.browse.report(Catalog::$catalog, outcome, report)
            }
        }
    };
}

listing_verb!(Hooks, "List or describe the hooks");
listing_verb!(Presets, "List or describe the presets, which are lists of hooks");
listing_verb!(Bundles, "List or describe the bundles, which are lists of modules");
listing_verb!(Readers, "List or describe the readers");
listing_verb!(Profiles, "List or describe the reader profiles");

#[derive(Subcommand)]
pub enum Browse {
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

impl Browse {
    pub fn report(&self, kind: Catalog, outcome: &Outcome, report: &mut Report) -> Result<()> {
        if let Outcome::Listing(listing) = outcome {
            report.print(&self.text(kind, listing.items.clone())?);
        }
        Ok(())
    }

    fn text(&self, kind: Catalog, mut items: Vec<Listed>) -> Result<String> {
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
    let ProviderFacts { crs, vertical_datum, checked_against } = item.provider.clone().unwrap_or_default();
    for (label, fact) in
        [("CRS", crs), ("Vertical datum", vertical_datum), ("Checked against", checked_against)]
    {
        lines.extend(fact.map(|fact| format!("{label}: {}", fact.trim())));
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
