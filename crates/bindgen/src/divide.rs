//! Writes a module as several: the main module, and parts that are loaded on demand.
//!
//! A part has no state of its own. It imports the main module's memory, tables and globals, and instantiating it fills
//! in the table slots and the bytes that the main module left out. It calls functions elsewhere through the table, so
//! parts can be loaded in any order.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    hash::{DefaultHasher, Hash, Hasher},
    ops::Range,
};

use rustc_demangle::demangle;
use wasm_encoder::{
    BlockType, CodeSection, ConstExpr, DataSection, ElementSection, Elements, Encode, EntityType, ExportKind,
    ExportSection, FunctionSection, ImportSection, Instruction, NameMap, NameSection, SectionId,
    TableSection, TypeSection,
};
use wasmparser::{BlockType::FuncType as Typed, Operator};

use crate::{
    module::{Module, Result},
    order::by_similarity,
    parts::{Home, Parts},
    reach::is_never_run,
};

/// Fewer bytes than this are not worth a segment of their own, and stay in the main module.
const LEAST_MOVED_BYTES: usize = 8;
/// A body with no locals: `unreachable` and `end`.
const TRAP: &[u8] = &[0, 0x00, 0x0b];

#[derive(Clone)]
struct Function<'a> {
    index: u32,
    name: String,
    body: &'a [u8],
    /// The instructions that name a function or a type, each after its place in the body.
    uses: Vec<(Range<usize>, Use)>,
}

#[derive(Clone, Copy)]
enum Use {
    Call(u32),
    CallIndirect {
        type_index: u32,
        table_index: u32,
    },
    /// The start of a block with a type, which the function makes again from a new index.
    Block(fn(BlockType) -> Instruction<'static>, u32),
}

impl Function<'_> {
    fn callees(&self) -> impl Iterator<Item = u32> {
        self.uses
            .iter()
            .filter_map(|(_, used)| if let Use::Call(callee) = used { Some(*callee) } else { None })
    }
}

/// Runs of bytes that memory starts with, each after its address.
type Data<'a> = Vec<(usize, &'a [u8])>;

/// What all the modules have in common.
struct Links<'a> {
    whole: &'a Module<'a>,
    /// The filled slots of the function table, each with its function. Those after the whole's serve calls from parts.
    slots: Vec<(u32, u32)>,
    slot_of: HashMap<u32, u32>,
    /// The tables, memory and globals, each with the name that the main module exports it by.
    state: Vec<(String, ExportKind, u32, EntityType)>,
}

/// The main module or a part.
struct Share<'a> {
    links: &'a Links<'a>,
    home: Home,
    functions: Vec<Function<'a>>,
    /// From a function's index in the whole to its index here.
    indices: HashMap<u32, u32>,
    /// The types that it has, by their indices in the whole, in order. An engine spends time on each of a module's.
    types: Vec<u32>,
    data: Data<'a>,
}

/// Returns the main module and then each part. Function names take a tenth of the download, and serve only a profiler.
pub fn divide(whole: &Module, parts: &Parts, keeps_names: bool) -> Result<Vec<Vec<u8>>> {
    let home_of = |function: u32| {
        let name = whole.names.get(&function).filter(|_| function >= whole.imported);
        name.and_then(|name| parts.functions.get(name)).copied().unwrap_or(Home::Main)
    };
    let mut functions = BTreeMap::<Home, Vec<Function>>::new();
    let mut called_across = Vec::new();
    for function in all_functions(whole)? {
        let home = home_of(function.index);
        if let Home::Part(_) = home {
            called_across.extend(function.callees().filter(|&to| home_of(to) != home));
        }
        functions.entry(home).or_default().push(function);
    }
    // Each module's new slots are then one run.
    called_across.sort_by_key(|&function| (home_of(function), function));
    let (links, mut data) = (Links::new(whole, &called_across)?, data(whole, &parts.bytes));

    let write = |home: Home| {
        let (functions, data) = (functions.remove(&home), data.remove(&home));
        let share = Share::new(&links, home, functions.unwrap_or_default(), data.unwrap_or_default());
        let mut module = if home == Home::Main { share.as_main()? } else { share.as_part()? };
        if keeps_names {
            module.section(&share.names());
        }
        Ok(module.finish())
    };
    std::iter::once(Home::Main).chain((0..parts.names.len()).map(Home::Part)).map(write).collect()
}

/// Maps each function that does just what an earlier one does to that one. Every crate has its own copy of the generic
/// code that it uses, and once the callees are one, so are their callers. Table slots stay distinct.
fn twins(whole: &Module, functions: &[Function]) -> HashMap<u32, u32> {
    let mut twins = HashMap::new();
    loop {
        let (mut first_with, mut found) = (HashMap::new(), HashMap::new());
        for function in functions {
            let (mut code, mut copied) = (Vec::new(), 0);
            for (place, used) in &function.uses {
                if let Use::Call(callee) = used {
                    code.extend(&function.body[copied..place.start]);
                    Instruction::Call(*twins.get(callee).unwrap_or(callee)).encode(&mut code);
                    copied = place.end;
                }
            }
            code.extend(&function.body[copied..]);
            let first =
                *first_with.entry((whole.types[function.index as usize], code)).or_insert(function.index);
            found.extend((first != function.index).then_some((function.index, first)));
        }
        if found.len() == twins.len() {
            return found;
        }
        twins = found;
    }
}

/// Reorders functions to compress 3% better than by name. That takes seconds, so only the main module gets it.
fn packed(functions: Vec<Function>) -> Vec<Function> {
    let bodies: Vec<&[u8]> = functions.iter().map(|function| function.body).collect();
    by_similarity(&bodies).into_iter().map(|index| functions[index].clone()).collect()
}

/// The functions sorted by name, which compresses a tenth better than wasm-bindgen's order by size.
fn all_functions<'a>(whole: &Module<'a>) -> Result<Vec<Function<'a>>> {
    let mut functions = Vec::new();
    for (index, body) in (whole.imported..).map_while(|index| Some((index, whole.body(index)?))) {
        let (mut operators, start, mut uses) = (body.get_operators_reader()?, body.range().start, Vec::new());
        while !operators.eof() {
            let (operator, opcode) = operators.read_with_offset()?;
            let used = match operator {
                Operator::Call { function_index } => Use::Call(function_index),
                Operator::CallIndirect { type_index, table_index } => {
                    Use::CallIndirect { type_index, table_index }
                }
                Operator::Block { blockty: Typed(index) } => Use::Block(Instruction::Block, index),
                Operator::Loop { blockty: Typed(index) } => Use::Block(Instruction::Loop, index),
                Operator::If { blockty: Typed(index) } => Use::Block(Instruction::If, index),
                Operator::ReturnCall { .. }
                | Operator::ReturnCallIndirect { .. }
                | Operator::RefFunc { .. } => {
                    return Err(format!("it has an instruction that cannot be moved: {operator:?}").into());
                }
                _ => continue,
            };
            uses.push((opcode - start..operators.original_position() - start, used));
        }
        let name = format!("{:#}", demangle(whole.names.get(&index).unwrap_or(&"")));
        let (body, uses) = if is_never_run(&name) { (TRAP, Vec::new()) } else { (body.as_bytes(), uses) };
        functions.push(Function { index, name, body, uses });
    }
    functions.sort_by(|a, b| (&a.name, a.body).cmp(&(&b.name, b.body)));
    Ok(functions)
}

fn data<'a>(whole: &Module<'a>, homes: &[Option<Home>]) -> BTreeMap<Home, Data<'a>> {
    let mut data = BTreeMap::<Home, Data>::new();
    for segment in &whole.segments {
        let (mut placed, mut latest) = (Vec::new(), Home::Main);
        for (address, &byte) in (segment.address..).zip(segment.bytes) {
            // Padding goes with what it follows, to keep the runs long.
            latest =
                homes.get(address).copied().flatten().unwrap_or(if byte == 0 { latest } else { Home::Main });
            placed.push(latest);
        }
        let short = placed.chunk_by_mut(Home::eq).filter(|run| run.len() < LEAST_MOVED_BYTES);
        short.for_each(|run| run.fill(Home::Main));
        let mut start = 0;
        for run in placed.chunk_by(Home::eq) {
            data.entry(run[0])
                .or_default()
                .push((segment.address + start, &segment.bytes[start..][..run.len()]));
            start += run.len();
        }
    }
    data
}

impl<'a> Links<'a> {
    fn new(whole: &'a Module<'a>, called_across: &[u32]) -> Result<Self> {
        let mut slots = whole.slots.clone();
        let mut slot_of: HashMap<_, _> = slots.iter().map(|&(slot, function)| (function, slot)).collect();
        let mut tables = whole.tables.clone();
        for &function in called_across {
            slot_of.entry(function).or_insert_with(|| {
                let slot = tables[0].initial as u32;
                slots.push((slot, function));
                tables[0].initial += 1;
                tables[0].maximum = Some(tables[0].initial);
                slot
            });
        }

        // A part from another build, as a stale cache could give, then fails to link instead of running wrongly.
        let mut build = DefaultHasher::new();
        [SectionId::Code, SectionId::Data].map(|id| whole.section(id).data).hash(&mut build);
        let (build, mut state) = (build.finish() as u32, Vec::new());
        let mut add =
            |kind, index, entity| state.push((format!("{kind:?}{index}-{build:x}"), kind, index, entity));
        for (index, table) in (0..).zip(tables) {
            add(ExportKind::Table, index, EntityType::Table(table.try_into()?));
        }
        for (index, &memory) in (0..).zip(&whole.memories) {
            add(ExportKind::Memory, index, EntityType::Memory(memory.into()));
        }
        for (index, &global) in (0..).zip(&whole.globals) {
            add(ExportKind::Global, index, EntityType::Global(global.try_into()?));
        }
        Ok(Self { whole, slots, slot_of, state })
    }
}

impl<'a> Share<'a> {
    fn new(links: &'a Links<'a>, home: Home, mut functions: Vec<Function<'a>>, data: Data<'a>) -> Self {
        let twins = twins(links.whole, &functions);
        functions.retain(|function| !twins.contains_key(&function.index));
        let (imported, functions) =
            if home == Home::Main { (links.whole.imported, packed(functions)) } else { (0, functions) };
        let own = (0..imported).chain(functions.iter().map(|function| function.index));
        let mut indices: HashMap<_, _> = own.zip(0..).collect();
        for (twin, kept) in twins {
            indices.insert(twin, indices[&kept]);
        }
        let mut types: Vec<u32> = (0..links.whole.signatures.len() as u32).collect();
        if home != Home::Main {
            let used = functions.iter().flat_map(|function| &function.uses).map(|(_, used)| match *used {
                Use::Call(callee) => links.whole.types[callee as usize],
                Use::CallIndirect { type_index, .. } | Use::Block(_, type_index) => type_index,
            });
            let own = functions.iter().map(|function| links.whole.types[function.index as usize]);
            types = Vec::from_iter(own.chain(used).collect::<BTreeSet<_>>());
        }
        Self { links, home, functions, indices, types, data }
    }

    fn type_index(&self, in_whole: u32) -> u32 {
        self.types.partition_point(|&index| index < in_whole) as u32
    }

    fn type_of(&self, function: u32) -> u32 {
        self.type_index(self.links.whole.types[function as usize])
    }

    fn index(&self, function: u32) -> Result<u32> {
        let name = self.links.whole.names.get(&function);
        Ok(*self
            .indices
            .get(&function)
            .ok_or_else(|| format!("the main module needs {name:?}, which was deferred"))?)
    }

    fn as_main(&self) -> Result<wasm_encoder::Module> {
        let (whole, mut tables, mut exports) = (self.links.whole, TableSection::new(), ExportSection::new());
        for export in &whole.exports {
            let kind = ExportKind::from(export.kind);
            let index = if kind == ExportKind::Func { self.index(export.index)? } else { export.index };
            exports.export(export.name, kind, index);
        }
        for (name, kind, index, entity) in &self.links.state {
            exports.export(name, *kind, *index);
            if let EntityType::Table(table) = entity {
                tables.table(*table);
            }
        }
        let mut module = wasm_encoder::Module::new();
        module.section(&whole.section(SectionId::Type)).section(&whole.section(SectionId::Import));
        module.section(&self.types()).section(&tables);
        module.section(&whole.section(SectionId::Memory)).section(&whole.section(SectionId::Global));
        module.section(&exports).section(&self.elements()).section(&self.code()?).section(&self.data());
        Ok(module)
    }

    fn as_part(&self) -> Result<wasm_encoder::Module> {
        let mut imports = ImportSection::new();
        for (name, .., entity) in &self.links.state {
            imports.import("main", name, *entity);
        }
        let mut module = wasm_encoder::Module::new();
        let mut signatures = TypeSection::new();
        for &index in &self.types {
            signatures.ty().func_type(&self.links.whole.signatures[index as usize].clone().try_into()?);
        }
        module.section(&signatures).section(&imports).section(&self.types());
        module.section(&self.elements()).section(&self.code()?).section(&self.data());
        Ok(module)
    }

    fn types(&self) -> FunctionSection {
        let mut types = FunctionSection::new();
        for function in &self.functions {
            types.function(self.type_of(function.index));
        }
        types
    }

    /// The table slots of this module's functions.
    fn elements(&self) -> ElementSection {
        let own = |&(slot, function): &(u32, u32)| Some((slot, *self.indices.get(&function)?));
        let slots: Vec<_> = self.links.slots.iter().filter_map(own).collect();
        let mut elements = ElementSection::new();
        for run in slots.chunk_by(|a, b| a.0 + 1 == b.0) {
            let functions = Elements::Functions(run.iter().map(|slot| slot.1).collect());
            elements.active(None, &ConstExpr::i32_const(run[0].0 as i32), functions);
        }
        elements
    }

    fn code(&self) -> Result<CodeSection> {
        let mut code = CodeSection::new();
        for Function { body, uses, .. } in &self.functions {
            let (mut rewritten, mut copied) = (Vec::new(), 0);
            for (place, used) in uses {
                rewritten.extend(&body[copied..place.start]);
                let instruction = match *used {
                    Use::Call(callee) if self.home == Home::Main || self.indices.contains_key(&callee) => {
                        Instruction::Call(self.index(callee)?)
                    }
                    Use::Call(callee) => {
                        Instruction::I32Const(self.links.slot_of[&callee] as i32).encode(&mut rewritten);
                        Instruction::CallIndirect { type_index: self.type_of(callee), table_index: 0 }
                    }
                    Use::CallIndirect { type_index, table_index } => {
                        Instruction::CallIndirect { type_index: self.type_index(type_index), table_index }
                    }
                    Use::Block(start, index) => start(BlockType::FunctionType(self.type_index(index))),
                };
                instruction.encode(&mut rewritten);
                copied = place.end;
            }
            rewritten.extend(&body[copied..]);
            code.raw(&rewritten);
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
