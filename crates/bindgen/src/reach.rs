//! Finds what the main module can do without, as a linker finds dead code: by following relocations from the
//! exports, but not across the seam of `crates/core/src/deferred.rs`.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use rustc_demangle::demangle;
use wasmparser::{ExternalKind, KnownCustom, Linking, RelocationType, SymbolInfo};

use crate::{Result, module::Module};

/// Parts of the names of symbols that no pointer is followed to.
const CUT: [&str; 3] = [
    "swathe_core::deferred::beyond_the_seam",
    // Swathe never uses these two: a datum shift's grid, and tables of encodings other than UTF-8 and UTF-16.
    "EmbeddedGridProvider as proj_core::grid::GridProvider>::",
    "encoding_rs::data::",
];

/// What is reached only across the seam.
#[derive(Default)]
pub struct Deferred<'a> {
    /// By name, since wasm-bindgen renumbers them.
    pub functions: HashSet<&'a str>,
    /// Whether each address of memory is.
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
    /// In the file.
    place: usize,
    symbol: usize,
    is_call: bool,
}

/// `linked` is the linker's own output. Without relocations, nothing is deferred.
pub fn deferred<'a>(linked: &Module<'a>) -> Result<Deferred<'a>> {
    let symbols = symbols(linked)?;
    let reached = reached(linked, &symbols, &references(linked)?);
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

fn reached(linked: &Module, symbols: &[Symbol], references: &[Reference]) -> Vec<bool> {
    let exported: HashSet<u32> = linked
        .exports
        .iter()
        .filter(|export| export.kind == ExternalKind::Func)
        .map(|export| export.index)
        .collect();
    let is_cut = |symbol: &Symbol| {
        let name = demangle(symbol.name).to_string();
        CUT.iter().any(|part| name.contains(part))
    };
    let cut: Vec<bool> = symbols.iter().map(is_cut).collect();
    let is_root =
        |&index: &usize| symbols[index].function.is_some_and(|function| exported.contains(&function));
    let mut pending: Vec<usize> = (0..symbols.len()).filter(is_root).collect();
    // Only its name tells which module a function goes to, so those that share one go together.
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

/// Nothing for what has no bytes in the file, such as an import or memory that starts as zeros.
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

/// In the order of their places.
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
            // The index of this kind is a type's, not a symbol's.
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
