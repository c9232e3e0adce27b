//! The parts of a WebAssembly module, as far as rustc and wasm-bindgen use them.

use std::collections::HashMap;

use wasm_encoder::{RawSection, SectionId};
use wasmparser::{
    ConstExpr, CustomSectionReader, DataKind, ElementItems, ElementKind, Export, FuncType, FunctionBody,
    GlobalType, KnownCustom, MemoryType, Name, Operator, Parser, Payload, TableType, TypeRef,
};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Default)]
pub struct Module<'a> {
    sections: HashMap<u8, &'a [u8]>,
    pub customs: Vec<CustomSectionReader<'a>>,
    /// The number of imported functions. They come first in the numbering.
    pub imported: u32,
    /// The type of each function.
    pub types: Vec<u32>,
    /// The types themselves.
    pub signatures: Vec<FuncType>,
    pub names: HashMap<u32, &'a str>,
    bodies: Vec<FunctionBody<'a>>,
    pub tables: Vec<TableType>,
    pub memories: Vec<MemoryType>,
    pub globals: Vec<GlobalType>,
    pub exports: Vec<Export<'a>>,
    /// The filled slots of the first table, each with its function.
    pub slots: Vec<(u32, u32)>,
    pub segments: Vec<Segment<'a>>,
    /// Where the contents of the code and data sections begin in the file.
    pub code_start: usize,
    pub data_start: usize,
}

/// Bytes that memory starts with.
pub struct Segment<'a> {
    pub address: usize,
    /// Where the bytes lie in the file.
    pub place: usize,
    pub bytes: &'a [u8],
}

impl<'a> Module<'a> {
    pub fn parse(file: &'a [u8]) -> Result<Self> {
        let mut module = Self::default();
        for payload in Parser::new(0).parse_all(file) {
            let payload = payload?;
            module.sections.extend(payload.as_section().map(|(id, range)| (id, &file[range])));
            module.add(payload)?;
        }
        Ok(module)
    }

    /// `None` for an imported function.
    pub fn body(&self, function: u32) -> Option<&FunctionBody<'a>> {
        self.bodies.get(function.checked_sub(self.imported)? as usize)
    }

    /// An unchanged copy of a section.
    pub fn section(&self, id: SectionId) -> RawSection<'a> {
        RawSection { id: id.into(), data: self.sections.get(&id.into()).copied().unwrap_or(&[0]) }
    }

    fn add(&mut self, payload: Payload<'a>) -> Result<()> {
        match payload {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let TypeRef::Func(index) = import?.ty else {
                        return Err("it imports more than functions".into());
                    };
                    self.types.push(index);
                    self.imported += 1;
                }
            }
            Payload::TypeSection(types) => {
                self.signatures = types.into_iter_err_on_gc_types().collect::<std::result::Result<_, _>>()?;
            }
            Payload::FunctionSection(types) => self.types.extend(all(types)?),
            Payload::TableSection(tables) => {
                self.tables = all(tables)?.iter().map(|table| table.ty).collect()
            }
            Payload::MemorySection(memories) => self.memories = all(memories)?,
            Payload::GlobalSection(globals) => {
                self.globals = all(globals)?.iter().map(|global| global.ty).collect()
            }
            Payload::ExportSection(exports) => self.exports = all(exports)?,
            Payload::ElementSection(elements) => {
                for element in all(elements)? {
                    let (
                        ElementKind::Active { table_index: None | Some(0), offset_expr },
                        ElementItems::Functions(functions),
                    ) = (element.kind, element.items)
                    else {
                        return Err("it has elements other than functions of the first table".into());
                    };
                    self.slots.extend((constant(&offset_expr)?..).zip(all(functions)?));
                }
            }
            Payload::CodeSectionStart { range, .. } => self.code_start = range.start,
            Payload::CodeSectionEntry(body) => self.bodies.push(body),
            Payload::DataSection(segments) => {
                self.data_start = segments.range().start;
                for data in all(segments)? {
                    let DataKind::Active { offset_expr, .. } = data.kind else {
                        return Err("it has passive data".into());
                    };
                    let (address, place) =
                        (constant(&offset_expr)? as usize, data.range.end - data.data.len());
                    self.segments.push(Segment { address, place, bytes: data.data });
                }
            }
            Payload::CustomSection(custom) => {
                if let KnownCustom::Name(subsections) = custom.as_known() {
                    for subsection in subsections {
                        let Name::Function(names) = subsection? else { continue };
                        self.names.extend(all(names)?.iter().map(|naming| (naming.index, naming.name)));
                    }
                }
                self.customs.push(custom);
            }
            Payload::Version { .. } | Payload::DataCountSection { .. } | Payload::End(_) => {}
            other => return Err(format!("it has a section that would be lost: {other:?}").into()),
        }
        Ok(())
    }
}

fn all<T>(items: impl IntoIterator<Item = wasmparser::Result<T>>) -> wasmparser::Result<Vec<T>> {
    items.into_iter().collect()
}

fn constant(expression: &ConstExpr) -> Result<u32> {
    match expression.get_operators_reader().read()? {
        Operator::I32Const { value } => Ok(value as u32),
        _ => Err("an offset is not a constant".into()),
    }
}
