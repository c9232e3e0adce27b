//! The flags of the verbs that take the points of several inputs into one file.

use clap::Args;
use serde_json::{Value, json};

use super::{filters::Filters, given::given, inputs::Inputs, writing::Writing};

#[derive(Args)]
pub struct Combining {
    /// Combine inputs whose vertical datums differ, without shifting their heights
    #[arg(long)]
    allow_mixed_datums: bool,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    pub filters: Filters,
    #[command(flatten)]
    inputs: Inputs,
}

impl Combining {
    pub fn flags(&self) -> (&Inputs, &Writing) {
        (&self.inputs, &self.writing)
    }

    /// The arguments of the verb's last hook: those of its `own` that were given, and these flags.
    pub fn arguments(&self, own: Value) -> Value {
        let shared = json!({
            "allow_mixed_datums": self.allow_mixed_datums.then_some(true),
            "overwrite": self.writing.overwrite.then_some(true),
        });
        given(own).into_iter().chain(given(shared)).collect()
    }
}
