//! Finds what the main module can do without, as a linker finds dead code: by following relocations from the
//! exports, except those that lead to code behind `deferred` (`crates/core/src/deferred.rs`).
//!
//! Only pointers to functions are ever left unfollowed. So the main module has every byte of data that its code refers
//! to, and a call of a function that is not loaded traps on an empty table slot.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use rustc_demangle::demangle;
use wasmparser::{ExternalKind, KnownCustom, Linking, RelocationType, SymbolInfo};

use crate::module::{Module, Result};

/// Parts of the names of the functions to which pointers are not followed.
const CUT: [&str; 2] = [
    "swathe_core::deferred::beyond_the_seam",
    // `proj-core` always registers its built-in datum grid (140 kB gzipped). `Shift::listed` takes no shift by a grid.
    "EmbeddedGridProvider as proj_core::grid::GridProvider>::",
];

/// The code and data that the main module does not reach.
#[derive(Default)]
pub struct Deferred<'a> {
    /// Functions are kept by name, since wasm-bindgen renumbers them.
    pub functions: HashSet<&'a str>,
    /// For each address of memory, whether its byte is deferred.
    pub bytes: Vec<bool>,
}

#[derive(Default)]
struct Symbol<'a> {
    name: &'a str,
    /// Where its code or data lies in the file.
    place: Range<usize>,
    function: Option<u32>,
    addresses: Range<usize>,
}

struct Reference {
    /// Where the reference lies in the file.
    place: usize,
    symbol: usize,
    is_call: bool,
}

/// `linked` is the linker's own output. If it has no relocations, nothing is deferred.
pub fn deferred<'a>(linked: &Module<'a>) -> Result<Deferred<'a>> {
    let symbols = symbols(linked)?;
    let reached = reached(linked, &symbols, &references(linked)?, &cut(&symbols, &CUT)?);
    let end = symbols.iter().map(|symbol| symbol.addresses.end).max().unwrap_or(0);
    let mut deferred = Deferred { functions: HashSet::new(), bytes: vec![false; end] };
    // Symbols may share bytes, so those that are reached come last and prevail.
    for is_deferred in [true, false] {
        for (symbol, _) in symbols.iter().zip(&reached).filter(|(_, reached)| **reached != is_deferred) {
            deferred.bytes[symbol.addresses.clone()].fill(is_deferred);
            deferred.functions.extend(symbol.function.filter(|_| is_deferred).map(|_| symbol.name));
        }
    }
    Ok(deferred)
}

/// For each symbol, whether its name contains one of `patterns`. It is an error to cut data, which would read as zeros.
fn cut(symbols: &[Symbol], patterns: &[&str]) -> Result<Vec<bool>> {
    let is_cut = |symbol: &Symbol| {
        let name = demangle(symbol.name).to_string();
        let matches = patterns.iter().any(|pattern| name.contains(pattern));
        if matches && symbol.function.is_none() {
            return Err(format!("`{name}` is data, and only functions may be cut").into());
        }
        Ok(matches)
    };
    symbols.iter().map(is_cut).collect()
}

/// For each symbol, whether the exports lead to it.
fn reached(linked: &Module, symbols: &[Symbol], references: &[Reference], cut: &[bool]) -> Vec<bool> {
    let exported: HashSet<u32> = linked
        .exports
        .iter()
        .filter(|export| export.kind == ExternalKind::Func)
        .map(|export| export.index)
        .collect();
    let is_root =
        |&index: &usize| symbols[index].function.is_some_and(|function| exported.contains(&function));
    let mut pending: Vec<usize> = (0..symbols.len()).filter(is_root).collect();
    // Functions are assigned to a module by name, so those that share a name stay together.
    let mut namesakes: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, symbol) in symbols.iter().enumerate().filter(|(_, symbol)| symbol.function.is_some()) {
        namesakes.entry(symbol.name).or_default().push(index);
    }
    let mut reached = vec![false; symbols.len()];
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut reached[index], true) {
            let place = &symbols[index].place;
            let [first, end] = [place.start, place.end]
                .map(|edge| references.partition_point(|reference| reference.place < edge));
            let followed = references[first..end].iter().filter(|to| to.is_call || !cut[to.symbol]);
            pending.extend(followed.map(|reference| reference.symbol));
            pending.extend(namesakes.remove(symbols[index].name).unwrap_or_default());
        }
    }
    reached
}

fn symbols<'a>(linked: &Module<'a>) -> Result<Vec<Symbol<'a>>> {
    let mut symbols = Vec::new();
    for custom in &linked.customs {
        let KnownCustom::Linking(subsections) = custom.as_known() else { continue };
        for subsection in subsections {
            let Linking::SymbolTable(table) = subsection? else { continue };
            for info in table {
                symbols.push(symbol(linked, info?).unwrap_or_default());
            }
        }
    }
    Ok(symbols)
}

/// `None` for a symbol that has no bytes in the file, such as an import or memory that starts as zeros.
fn symbol<'a>(linked: &Module<'a>, info: SymbolInfo<'a>) -> Option<Symbol<'a>> {
    match info {
        SymbolInfo::Func { index, .. } => {
            let place = linked.body(index)?.range();
            Some(Symbol { name: linked.names.get(&index)?, place, function: Some(index), addresses: 0..0 })
        }
        SymbolInfo::Data { name, symbol: Some(defined), .. } => {
            let segment = linked.segments.get(defined.index as usize)?;
            let from = |start: usize| {
                start + defined.offset as usize..start + (defined.offset + defined.size) as usize
            };
            Some(Symbol {
                name,
                place: from(segment.place),
                function: None,
                addresses: from(segment.address),
            })
        }
        _ => None,
    }
}

/// Every reference to a symbol, in file order.
fn references(linked: &Module) -> Result<Vec<Reference>> {
    let starts = HashMap::from([("reloc.CODE", linked.code_start), ("reloc.DATA", linked.data_start)]);
    let mut references = Vec::new();
    for custom in &linked.customs {
        let (Some(start), KnownCustom::Reloc(section)) = (starts.get(custom.name()), custom.as_known())
        else {
            continue;
        };
        for entry in section.entries() {
            let entry = entry?;
            // This kind of relocation refers to a type, not to a symbol.
            if entry.ty != RelocationType::TypeIndexLeb {
                let is_call = entry.ty == RelocationType::FunctionIndexLeb;
                references.push(Reference {
                    place: start + entry.offset as usize,
                    symbol: entry.index as usize,
                    is_call,
                });
            }
        }
    }
    references.sort_by_key(|reference| reference.place);
    Ok(references)
}
