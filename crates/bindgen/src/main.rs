//! Runs wasm-bindgen at the version in `Cargo.lock`, so nobody has to install a matching tool, and then divides the
//! module into a main one and the rest.
//!
//! The glue's default export is a factory. Each call gives bindings with their own instance,
//! which is how a trapped or bloated instance gets replaced.
#![allow(clippy::disallowed_methods, reason = "a build tool works on files")]

mod divide;
mod module;
mod order;
mod reach;

use std::{env, fs, path::Path};

use wasm_bindgen_cli_support::Bindgen;

use crate::module::{Module, Result};

const FACTORY: &str = "export default function bindings(): typeof wasm_bindgen & { \
    initSync(from: { module: WebAssembly.Module }): { memory: WebAssembly.Memory } };";

fn main() -> Result<()> {
    let [_, input, folder] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: swathe-bindgen IN.wasm OUT_DIR".into());
    };
    let mut bindgen = Bindgen::new();
    bindgen
        .input_path(input)
        .no_modules(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .demangle(false);
    bindgen.generate(folder)?;
    let stem = bindgen.stem()?;
    let path = |ending: &str| Path::new(folder).join(format!("{stem}{ending}"));

    let (glue, declared) = (fs::read_to_string(path(".js"))?, fs::read_to_string(path(".d.ts"))?);
    fs::write(
        path(".js"),
        format!("export default function bindings() {{\n{glue}\nreturn wasm_bindgen;\n}}\n"),
    )?;
    fs::write(path(".d.ts"), format!("{declared}\n{FACTORY}\n"))?;

    let (linked, bound) = (fs::read(input)?, fs::read(path("_bg.wasm"))?);
    let deferred = reach::deferred(&Module::parse(&linked)?)?;
    let keeps_names = env::var_os("SWATHE_WASM_NAMES").is_some();
    let [main, rest] = divide::divide(&Module::parse(&bound)?, &deferred, keeps_names)?;
    fs::write(path("_bg.wasm"), main)?;
    Ok(fs::write(path("_rest.wasm"), rest)?)
}
