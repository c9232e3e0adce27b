//! Finds who needs each function and constant, as a linker finds dead code: by following relocations from the
//! exports, and then from each seam (`crates/core/src/deferred.rs`), but never across a seam.
//!
//! Only pointers to functions are ever left unfollowed, and the references of a function that is made a trap. So code has
//! every byte of data that it refers to, and a call of a function that is not loaded traps on an empty table slot.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use rustc_demangle::demangle;
use wasmparser::{ExternalKind, KnownCustom, Linking, RelocationType, SymbolInfo};

use crate::module::{Module, Result};

/// Part of the name of the function behind each seam.
const SEAM: &str = "swathe_core::deferred::beyond_the_seam";
/// Parts of the names of the functions to which pointers are not followed.
const CUT: [&str; 2] = [
    SEAM,
    // `proj-core` always registers its built-in datum grid (140 kB gzipped). `Shift::listed` takes no shift by a grid.
    "EmbeddedGridProvider as proj_core::grid::GridProvider>::",
];

/// Part of the names of functions that are linked but never run, whose bodies become a trap. `sirocco` links the CRC of
/// gzip (16 kB of tables), but Swathe gives it only zlib streams.
const NEVER_RUN: &str = "crc32fast::baseline::";

/// The linker's symbols, and who needs each.
pub struct Reach<'a> {
    pub symbols: Vec<Symbol<'a>>,
    /// The name of the function behind each seam.
    pub seams: Vec<&'a str>,
}

#[derive(Default)]
pub struct Symbol<'a> {
    /// Functions are known by name, since wasm-bindgen renumbers them.
    pub name: &'a str,
    /// Where its code or data lies in the file.
    pub place: Range<usize>,
    pub function: Option<u32>,
    pub addresses: Range<usize>,
    /// For a symbol of the main module, a symbol by which the exports lead to it. An export is its own.
    pub referrer: Option<usize>,
    /// For any other, the seams that lead to it, in order.
    pub seams: Vec<usize>,
}

struct Reference {
    /// Where the reference lies in the file.
    place: usize,
    symbol: usize,
    is_call: bool,
}

/// `linked` is the linker's own output. If it has no relocations, there are no symbols and no seams.
pub fn reach<'a>(linked: &Module<'a>) -> Result<Reach<'a>> {
    let mut symbols = symbols(linked)?;
    let mut edges = edges(&symbols, &references(linked)?, &cut(&symbols, &CUT)?);
    let is_trap = |symbol: &Symbol| symbol.function.is_some() && is_never_run(symbol.name);
    edges.iter_mut().zip(&symbols).filter(|(_, symbol)| is_trap(symbol)).for_each(|(edges, _)| edges.clear());
    let exports = linked.exports.iter().filter(|export| export.kind == ExternalKind::Func);
    let exported: HashSet<_> = exports.map(|export| Some(export.index)).collect();
    let mut pending: Vec<_> =
        (0..symbols.len()).filter(|&index| exported.contains(&symbols[index].function)).collect();
    pending.iter().for_each(|&export| symbols[export].referrer = Some(export));
    while let Some(from) = pending.pop() {
        for &to in &edges[from] {
            if symbols[to].referrer.is_none() {
                symbols[to].referrer = Some(from);
                pending.push(to);
            }
        }
    }

    let mut seams = Vec::new();
    for (root, _) in cut(&symbols, &[SEAM])?.into_iter().enumerate().filter(|(_, is_seam)| *is_seam) {
        if seams.contains(&symbols[root].name) {
            continue;
        }
        pending.push(root);
        while let Some(index) = pending.pop() {
            let symbol = &mut symbols[index];
            if symbol.referrer.is_none() && symbol.seams.last() != Some(&seams.len()) {
                symbol.seams.push(seams.len());
                pending.extend(&edges[index]);
            }
        }
        seams.push(symbols[root].name);
    }
    Ok(Reach { symbols, seams })
}

pub fn is_never_run(function: &str) -> bool {
    demangle(function).to_string().contains(NEVER_RUN)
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

/// For each symbol, those that it cannot do without.
fn edges(symbols: &[Symbol], references: &[Reference], cut: &[bool]) -> Vec<Vec<usize>> {
    // Functions are assigned to a module by name, so those that share a name stay together.
    let mut namesakes: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, symbol) in symbols.iter().enumerate().filter(|(_, symbol)| symbol.function.is_some()) {
        namesakes.entry(symbol.name).or_default().push(index);
    }
    let of = |Symbol { name, place, .. }: &Symbol| {
        let [first, end] = [place.start, place.end]
            .map(|edge| references.partition_point(|reference| reference.place < edge));
        let followed = references[first..end].iter().filter(|to| to.is_call || !cut[to.symbol]);
        followed.map(|to| to.symbol).chain(namesakes.get(name).into_iter().flatten().copied()).collect()
    };
    symbols.iter().map(of).collect()
}

impl Symbol<'_> {
    /// The crate and the top-level module that a function belongs to. Generic code belongs to the first of Swathe's
    /// types that it is made for.
    pub fn origin(&self) -> [String; 2] {
        let name = format!("{:#}", demangle(self.name));
        let path = name.find("swathe_").map_or(name.trim_start_matches(['<', '&']), |start| &name[start..]);
        let mut words = path.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        // The two colons of a path have an empty word between them.
        match (words.next(), words.next(), words.next()) {
            (Some(first), Some(""), Some(second)) => [first, second].map(str::to_lowercase),
            _ => ["core", "other"].map(str::to_owned),
        }
    }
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
            Some(Symbol {
                name: linked.names.get(&index)?,
                place,
                function: Some(index),
                ..Symbol::default()
            })
        }
        SymbolInfo::Data { name, symbol: Some(defined), .. } => {
            let segment = linked.segments.get(defined.index as usize)?;
            let from = |start: usize| {
                start + defined.offset as usize..start + (defined.offset + defined.size) as usize
            };
            Some(Symbol {
                name,
                place: from(segment.place),
                addresses: from(segment.address),
                ..Symbol::default()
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
