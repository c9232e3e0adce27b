//! Runs wasm-bindgen at the version in `Cargo.lock`, so nobody has to install a matching tool, and then divides the
//! module into a main one and its parts.
//!
//! The glue's default export is a factory. Each call gives bindings with their own instance,
//! which is how a trapped or bloated instance gets replaced.
#![allow(clippy::disallowed_methods, reason = "a build tool works on files")]

mod divide;
mod module;
mod order;
mod parts;
mod reach;
mod report;

use std::{env, fs, path::Path};

use wasm_bindgen_cli_support::Bindgen;

use crate::{
    module::{Module, Result},
    parts::Parts,
};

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
    let (reach, whole) = (reach::reach(&Module::parse(&linked)?)?, Module::parse(&bound)?);
    let parts = Parts::of(&reach);
    let modules = divide::divide(&whole, &parts, env::var_os("SWATHE_WASM_NAMES").is_some())?;
    fs::write(path("_bg.wasm"), &modules[0])?;
    if reach.seams.is_empty() {
        return Ok(());
    }
    let folder = Path::new(folder);
    fs::create_dir_all(folder.join("parts"))?;
    for (name, module) in parts.names.iter().zip(&modules[1..]) {
        fs::write(folder.join(format!("parts/{name}.wasm")), module)?;
    }
    fs::write(folder.join("seams.ts"), seams(&whole, &parts))?;
    fs::write(folder.join("parts.ts"), urls(&parts))?;
    print!("{}", report::report(&reach, env::var("SWATHE_WASM_WHY").ok().as_deref()));
    Ok(())
}

/// TypeScript: the parts that each seam needs, by the seam's slot in the function table.
fn seams(whole: &Module, parts: &Parts) -> String {
    let line = |(slot, function): &(u32, u32)| {
        let needed = parts.of_seams.get(whole.names.get(function)?)?;
        Some(format!("[{slot}, {:?}],\n", needed.iter().map(|&part| &parts.names[part]).collect::<Vec<_>>()))
    };
    let lines: String = whole.slots.iter().filter_map(line).collect();
    format!("export const seams = new Map<number, string[]>([\n{lines}]);\n")
}

/// TypeScript: where each part is, beside the bundle. Bundlers find a file only by this very expression.
fn urls(parts: &Parts) -> String {
    let line = |name| format!("{name:?}: () => new URL(\"./parts/{name}.wasm\", import.meta.url),\n");
    let lines: String = parts.names.iter().map(line).collect();
    format!("export const partUrls: Record<string, () => URL> = {{\n{lines}}};\n")
}
