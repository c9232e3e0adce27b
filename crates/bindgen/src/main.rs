//! Runs wasm-bindgen at the version in `Cargo.lock`, so nobody has to install a matching tool.
//!
//! The glue's default export is a factory. Each call gives bindings with their own instance,
//! which is how a trapped or bloated instance gets replaced.
#![allow(clippy::disallowed_methods, reason = "a build tool works on files")]

use std::{env, error::Error, fs, path::Path};

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, input, folder] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: swathe-bindgen IN.wasm OUT_DIR".into());
    };
    let mut bindgen = Bindgen::new();
    bindgen.input_path(input).no_modules(true)?.typescript(true).omit_default_module_path(true);
    // Function names take a tenth of the download, and serve only a profiler.
    bindgen.remove_name_section(env::var_os("SWATHE_WASM_NAMES").is_none()).remove_producers_section(true);
    bindgen.generate(folder)?;

    let stem = Path::new(folder).join(bindgen.stem()?);
    let (script, types) = (stem.with_extension("js"), stem.with_extension("d.ts"));
    let glue = fs::read_to_string(&script)?;
    fs::write(script, format!("export default function bindings() {{\n{glue}\nreturn wasm_bindgen;\n}}\n"))?;
    let declared = fs::read_to_string(&types)?;
    let factory = "export default function bindings(): typeof wasm_bindgen & \
                   { initSync(from: { module: WebAssembly.Module }): { memory: WebAssembly.Memory } };";
    Ok(fs::write(types, format!("{declared}\n{factory}\n"))?)
}
