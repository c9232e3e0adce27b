//! Writes a module as two: the main module, and the rest module, which is loaded on demand.
//!
//! The rest module has no state of its own. It imports the main module's memory, tables and globals, and the functions
//! that it calls there. Instantiating it fills in the table slots and the bytes that the main module left out.

use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
};

use rustc_demangle::demangle;
use wasm_encoder::{
    CodeSection, ConstExpr, DataSection, ElementSection, Elements, Encode, EntityType, ExportKind,
    ExportSection, FunctionSection, ImportSection, NameMap, NameSection, RefType, SectionId, TableSection,
    TableType,
};
use wasmparser::Operator;

use crate::{
    module::{Module, Result},
    order::by_similarity,
    reach::Deferred,
};

/// The table from which `pkg/src/instance.ts` takes the functions that the rest imports. As exports they would slow
/// the start of every instance.
const SHARED: &str = "shared";
/// Fewer bytes than this are not worth a segment of their own, and stay in the main module.
const LEAST_MOVED_BYTES: usize = 8;

#[derive(Clone)]
struct Function<'a> {
    index: u32,
    name: String,
    body: &'a [u8],
    /// Where the body holds the index of a function, and that index.
    calls: Vec<(Range<usize>, u32)>,
}

/// One of the two modules.
struct Half<'a> {
    whole: &'a Module<'a>,
    functions: Vec<Function<'a>>,
    /// From a function's index in the whole to its index here.
    indices: HashMap<u32, u32>,
    /// Runs of bytes that memory starts with, each after its address.
    data: Vec<(usize, &'a [u8])>,
}

/// Returns the main module and the rest module. Function names take a tenth of the download, and serve only a profiler.
pub fn divide(whole: &Module, deferred: &Deferred, keeps_names: bool) -> Result<[Vec<u8>; 2]> {
    let is_deferred = |function: &Function| {
        whole.names.get(&function.index).is_some_and(|name| deferred.functions.contains(name))
    };
    let (later, first): (Vec<_>, Vec<_>) = functions(whole)?.into_iter().partition(is_deferred);
    let mut shared: BTreeSet<u32> =
        later.iter().flat_map(|function| &function.calls).map(|call| call.1).collect();
    for function in &later {
        shared.remove(&function.index);
    }
    let [first_data, later_data] = data(whole, &deferred.bytes);
    let main = Half::new(whole, 0..whole.imported, packed(first), first_data);
    let rest = Half::new(whole, shared.iter().copied(), later, later_data);
    let mut modules = [main.as_main(&shared)?, rest.as_rest(&shared)?];
    if keeps_names {
        modules[0].section(&main.names());
        modules[1].section(&rest.names());
    }
    Ok(modules.map(wasm_encoder::Module::finish))
}

/// Reorders functions to compress 3% better than by name. That takes seconds, so only the main module gets it.
fn packed(functions: Vec<Function>) -> Vec<Function> {
    let bodies: Vec<&[u8]> = functions.iter().map(|function| function.body).collect();
    by_similarity(&bodies).into_iter().map(|index| functions[index].clone()).collect()
}

/// The functions sorted by name, which compresses a tenth better than wasm-bindgen's order by size.
fn functions<'a>(whole: &Module<'a>) -> Result<Vec<Function<'a>>> {
    let mut functions = Vec::new();
    for (index, body) in (whole.imported..).map_while(|index| Some((index, whole.body(index)?))) {
        let (mut operators, start, mut calls) =
            (body.get_operators_reader()?, body.range().start, Vec::new());
        while !operators.eof() {
            if let (
                Operator::Call { function_index }
                | Operator::ReturnCall { function_index }
                | Operator::RefFunc { function_index },
                opcode,
            ) = operators.read_with_offset()?
            {
                calls.push((opcode + 1 - start..operators.original_position() - start, function_index));
            }
        }
        let name = format!("{:#}", demangle(whole.names.get(&index).unwrap_or(&"")));
        functions.push(Function { index, name, body: body.as_bytes(), calls });
    }
    functions.sort_by(|a, b| (&a.name, a.body).cmp(&(&b.name, b.body)));
    Ok(functions)
}

fn data<'a>(whole: &Module<'a>, deferred: &[bool]) -> [Vec<(usize, &'a [u8])>; 2] {
    let mut halves = [Vec::new(), Vec::new()];
    for segment in &whole.segments {
        let addresses = segment.address..segment.address + segment.bytes.len();
        let mut moved: Vec<bool> = addresses.map(|address| deferred.get(address) == Some(&true)).collect();
        moved
            .chunk_by_mut(bool::eq)
            .filter(|run| run.len() < LEAST_MOVED_BYTES)
            .for_each(|run| run.fill(false));
        let mut start = 0;
        for run in moved.chunk_by(bool::eq) {
            halves[usize::from(run[0])].push((segment.address + start, &segment.bytes[start..][..run.len()]));
            start += run.len();
        }
    }
    halves
}

impl<'a> Half<'a> {
    fn new(
        whole: &'a Module<'a>,
        imports: impl Iterator<Item = u32>,
        functions: Vec<Function<'a>>,
        data: Vec<(usize, &'a [u8])>,
    ) -> Self {
        let indices = imports.chain(functions.iter().map(|function| function.index)).zip(0..).collect();
        Self { whole, functions, indices, data }
    }

    fn index(&self, function: u32) -> Result<u32> {
        let absent =
            || format!("the main module needs {:?}, which was deferred", self.whole.names.get(&function));
        Ok(*self.indices.get(&function).ok_or_else(absent)?)
    }

    fn as_main(&self, shared: &BTreeSet<u32>) -> Result<wasm_encoder::Module> {
        let (whole, mut tables, mut exports) = (self.whole, TableSection::new(), ExportSection::new());
        for export in &whole.exports {
            let kind = ExportKind::from(export.kind);
            let index = if kind == ExportKind::Func { self.index(export.index)? } else { export.index };
            exports.export(export.name, kind, index);
        }
        for (name, kind, index, _) in state(whole)? {
            exports.export(&name, kind, index);
        }
        for &table in &whole.tables {
            tables.table(table.try_into()?);
        }
        let (shared_table, minimum) = (tables.len(), shared.len() as u64);
        tables.table(TableType {
            element_type: RefType::FUNCREF,
            table64: false,
            minimum,
            maximum: None,
            shared: false,
        });
        exports.export(SHARED, ExportKind::Table, shared_table);
        let shared = shared.iter().map(|&function| self.index(function)).collect::<Result<Vec<_>>>()?;
        let mut elements = self.elements(0);
        elements.active(Some(shared_table), &ConstExpr::i32_const(0), Elements::Functions(shared.into()));

        let mut module = wasm_encoder::Module::new();
        module.section(&whole.section(SectionId::Type)).section(&whole.section(SectionId::Import));
        module.section(&self.types()).section(&tables);
        module.section(&whole.section(SectionId::Memory)).section(&whole.section(SectionId::Global));
        module.section(&exports).section(&elements).section(&self.code()?).section(&self.data());
        Ok(module)
    }

    fn as_rest(&self, shared: &BTreeSet<u32>) -> Result<wasm_encoder::Module> {
        let mut imports = ImportSection::new();
        for (place, &function) in shared.iter().enumerate() {
            imports.import(
                SHARED,
                &place.to_string(),
                EntityType::Function(self.whole.types[function as usize]),
            );
        }
        for (name, .., entity) in state(self.whole)? {
            imports.import("main", &name, entity);
        }
        let mut module = wasm_encoder::Module::new();
        module.section(&self.whole.section(SectionId::Type)).section(&imports).section(&self.types());
        module.section(&self.elements(shared.len() as u32)).section(&self.code()?).section(&self.data());
        Ok(module)
    }

    fn types(&self) -> FunctionSection {
        let mut types = FunctionSection::new();
        for function in &self.functions {
            types.function(self.whole.types[function.index as usize]);
        }
        types
    }

    /// The table slots of this module's functions, leaving out those whose index is below `first`.
    fn elements(&self, first: u32) -> ElementSection {
        let own = |&(slot, function): &(u32, u32)| Some((slot, *self.indices.get(&function)?));
        let slots: Vec<_> = self.whole.slots.iter().filter_map(own).filter(|slot| slot.1 >= first).collect();
        let mut elements = ElementSection::new();
        for run in slots.chunk_by(|a, b| a.0 + 1 == b.0) {
            let functions = Elements::Functions(run.iter().map(|slot| slot.1).collect());
            elements.active(None, &ConstExpr::i32_const(run[0].0 as i32), functions);
        }
        elements
    }

    fn code(&self) -> Result<CodeSection> {
        let mut code = CodeSection::new();
        for Function { body, calls, .. } in &self.functions {
            let (mut renumbered, mut copied) = (Vec::new(), 0);
            for (place, callee) in calls {
                renumbered.extend(&body[copied..place.start]);
                self.index(*callee)?.encode(&mut renumbered);
                copied = place.end;
            }
            renumbered.extend(&body[copied..]);
            code.raw(&renumbered);
        }
        Ok(code)
    }

    fn data(&self) -> DataSection {
        let mut data = DataSection::new();
        for (address, bytes) in &self.data {
            data.active(0, &ConstExpr::i32_const(*address as i32), bytes.iter().copied());
        }
        data
    }

    fn names(&self) -> NameSection {
        let (mut names, mut section) = (NameMap::new(), NameSection::new());
        self.functions
            .iter()
            .for_each(|function| names.append(self.indices[&function.index], &function.name));
        section.functions(&names);
        section
    }
}

/// The tables, memory and globals that both modules work on, with a name for each.
fn state(whole: &Module) -> Result<Vec<(String, ExportKind, u32, EntityType)>> {
    let mut state = Vec::new();
    let mut add = |kind, index, entity| state.push((format!("{kind:?}{index}"), kind, index, entity));
    for (index, &table) in (0..).zip(&whole.tables) {
        add(ExportKind::Table, index, EntityType::Table(table.try_into()?));
    }
    for (index, &memory) in (0..).zip(&whole.memories) {
        add(ExportKind::Memory, index, EntityType::Memory(memory.into()));
    }
    for (index, &global) in (0..).zip(&whole.globals) {
        add(ExportKind::Global, index, EntityType::Global(global.try_into()?));
    }
    Ok(state)
}
