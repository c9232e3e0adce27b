//! The soundings of a chart's cell, as its base file and each update leave them.

use std::collections::{BTreeMap, HashMap, hash_map};

use swathe_core::{ErrorCode, Result, fail};

use super::records::{Record, number};
use crate::cursor::Cursor;

pub const SOUNDG: u16 = 129;
/// The class of the areas whose soundings are on another datum than the cell's.
pub const M_SDAT: u16 = 309;
/// The kinds of record that are nodes, which alone hold soundings.
const NODES: [u8; 2] = [110, 120];
const UNIT_END: u8 = 0x1f;
/// The value by which an update removes an attribute.
const REMOVED: &[u8] = b"\x7f";
const INSERT: u8 = 1;
const DELETE: u8 = 2;
const MODIFY: u8 = 3;

/// A record's kind and number.
pub type Name = [u8; 5];

#[derive(Default)]
pub struct Cell {
    pub edition: usize,
    /// The last update that the cell includes.
    pub update: usize,
    pub parameters: Parameters,
    /// The features of the two classes that matter here, by their numbers.
    pub features: BTreeMap<u32, Feature>,
    pub nodes: HashMap<Name, Node>,
}

/// What the cell's numbers mean, in S-57's codes.
#[derive(Default)]
pub struct Parameters {
    pub horizontal_datum: u8,
    pub sounding_datum: u8,
    pub depth_unit: u8,
    pub coordinate_unit: u8,
    /// What stored coordinates are divided by.
    pub coordinate_factor: u32,
    /// What stored depths are divided by.
    pub depth_factor: u32,
}

#[derive(Default)]
pub struct Feature {
    version: u16,
    pub class: u16,
    pub attributes: BTreeMap<u16, String>,
    /// Each is a node's [`Name`] and three flags.
    pub pointers: Vec<[u8; 8]>,
}

#[derive(Default)]
pub struct Node {
    version: u16,
    /// Each is y, x and depth, as little-endian integers.
    pub soundings: Vec<[u8; 12]>,
}

impl Cell {
    /// Reads a base file.
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let mut cell = Self::default();
        (cell.edition, cell.update) = cell.read(bytes, true)?;
        if cell.parameters.coordinate_factor == 0 || cell.parameters.depth_factor == 0 {
            fail!(Damaged, "it does not say what its coordinates and depths are multiplied by");
        }
        Ok(cell)
    }

    /// Applies the next update. One of edition 0 withdraws the cell.
    pub fn apply(&mut self, bytes: &[u8]) -> Result<()> {
        let (edition, update) = self.read(bytes, false)?;
        if update != self.update + 1 || ![0, self.edition].contains(&edition) {
            fail!(
                Damaged,
                "it is update {update} of edition {edition}, but the cell is of edition {}",
                self.edition
            );
        }
        if edition == 0 {
            self.features.clear();
        }
        (self.edition, self.update) = (edition, update);
        Ok(())
    }

    /// Returns the file's edition and the number of its update.
    fn read(&mut self, mut bytes: &[u8], is_base: bool) -> Result<(usize, usize)> {
        let description = Record::take(&mut bytes).ok().and_then(|record| record.first(b"DSID"));
        let says = |word: &[u8]| description.is_some_and(|own| memchr::memmem::find(own, word).is_some());
        if !says(b"EXPP") || !says(b"b11,b14") {
            fail!(
                Unsupported,
                "it is not a binary S-57 chart; S-101 and charts encrypted by S-63 are not read"
            );
        }
        let (mut identity, mut counts, mut stated) = (None, [0; 2], None);
        while !bytes.is_empty() {
            let record = Record::take(&mut bytes)?;
            if let Some(field) = record.first(b"VRID") {
                self.change_node(Cursor(field), &record, is_base)?;
                counts[1] += 1;
            } else if let Some(field) = record.first(b"FRID") {
                self.change_feature(Cursor(field), &record, is_base)?;
                counts[0] += 1;
            } else if let Some(field) = record.first(b"DSPM") {
                self.parameters = Parameters::read(Cursor(field))?;
            } else if let Some(field) = record.first(b"DSID") {
                let mut numbers = Cursor::at(field, 7)?.0.split(|&byte| byte == UNIT_END).skip(1).map(number);
                identity = numbers.next().flatten().zip(numbers.next().flatten());
                stated = record.first(b"DSSI").and_then(|field| field.get(3..35));
            }
        }
        // Only these counts show that a file was cut between two records: four of features, and four of vectors.
        for (stated, count) in stated.unwrap_or_default().chunks(16).zip(counts) {
            let stated: u64 =
                stated.as_chunks().0.iter().map(|&own| u64::from(u32::from_le_bytes(own))).sum();
            if is_base && count < stated {
                fail!(Damaged, "cut short: it has {count} of {stated} records of one kind; fetch it again");
            }
        }
        identity.ok_or_else(|| ErrorCode::Damaged.error("it does not state its edition"))
    }

    fn change_node(&mut self, mut field: Cursor, record: &Record, is_base: bool) -> Result<()> {
        let (name, version, action): (Name, _, _) = (field.array()?, short(&mut field)?, field.byte()?);
        if !NODES.contains(&name[0]) {
            return Ok(());
        }
        let soundings = record.items(b"SG3D")?;
        match (if is_base { INSERT } else { action }, self.nodes.entry(name)) {
            (INSERT, entry) if !soundings.is_empty() => drop(entry.insert_entry(Node { version, soundings })),
            (DELETE, hash_map::Entry::Occupied(node)) => drop(node.remove()),
            (MODIFY, hash_map::Entry::Occupied(mut node)) => {
                let node = node.get_mut();
                follow(&mut node.version, version)?;
                match record.first(b"SGCC") {
                    Some(control) => edit(&mut node.soundings, Cursor(control), soundings)?,
                    None if soundings.is_empty() => {}
                    None => fail!(Damaged, "it gives soundings without saying which they replace"),
                }
            }
            (MODIFY, _) if !soundings.is_empty() => {
                fail!(Damaged, "it changes soundings that the cell lacks")
            }
            _ => {}
        }
        Ok(())
    }

    fn change_feature(&mut self, mut field: Cursor, record: &Record, is_base: bool) -> Result<()> {
        let (_, id, _) = (field.byte()?, field.length()? as u32, field.take(2)?);
        let (class, version, action) = (short(&mut field)?, short(&mut field)?, field.byte()?);
        let is_wanted = [SOUNDG, M_SDAT].contains(&class);
        let feature = match (if is_base { INSERT } else { action }, self.features.get_mut(&id)) {
            (INSERT, _) if is_wanted => {
                let feature = self.features.entry(id).or_default();
                *feature = Feature { version, class, pointers: record.items(b"FSPT")?, ..Feature::default() };
                feature
            }
            (DELETE, Some(_)) => {
                self.features.remove(&id);
                return Ok(());
            }
            (MODIFY, Some(feature)) => {
                follow(&mut feature.version, version)?;
                if let Some(control) = record.first(b"FSPC") {
                    edit(&mut feature.pointers, Cursor(control), record.items(b"FSPT")?)?;
                }
                feature
            }
            _ if is_wanted => fail!(Damaged, "it changes soundings that the cell lacks"),
            _ => return Ok(()),
        };
        for mut field in record.all(b"ATTF").map(Cursor) {
            while !field.0.is_empty() {
                let code = short(&mut field)?;
                let value = field.take(memchr::memchr(UNIT_END, field.0).unwrap_or(field.0.len()))?;
                field.0 = field.0.get(1..).unwrap_or_default();
                match value {
                    REMOVED | [] => feature.attributes.remove(&code),
                    _ => feature.attributes.insert(code, value.iter().copied().map(char::from).collect()),
                };
            }
        }
        Ok(())
    }
}

impl Parameters {
    fn read(mut field: Cursor) -> Result<Self> {
        field.take(5)?;
        let ([horizontal_datum, _, sounding_datum], _) = (field.array()?, field.take(4)?);
        let [depth_unit, _, _, coordinate_unit] = field.array()?;
        let (coordinate_factor, depth_factor) = (field.length()? as u32, field.length()? as u32);
        Ok(Self {
            horizontal_datum,
            sounding_datum,
            depth_unit,
            coordinate_unit,
            coordinate_factor,
            depth_factor,
        })
    }
}

fn short(field: &mut Cursor) -> Result<u16> {
    field.array().map(u16::from_le_bytes)
}

/// Moves a record on to its next version.
fn follow(version: &mut u16, next: u16) -> Result<()> {
    if version.checked_add(1) != Some(next) {
        fail!(Damaged, "it makes version {next} of a record whose version is {version}");
    }
    *version = next;
    Ok(())
}

/// Inserts, deletes or replaces some items of a list. `control` says which, counting from 1.
fn edit<T>(list: &mut Vec<T>, mut control: Cursor, given: Vec<T>) -> Result<()> {
    let (action, first, count) = (control.byte()?, short(&mut control)?, usize::from(short(&mut control)?));
    let removed = if action == INSERT { 0 } else { count };
    let added = if action == DELETE { 0 } else { count };
    match usize::from(first).checked_sub(1) {
        Some(first)
            if (INSERT..=MODIFY).contains(&action)
                && first + removed <= list.len()
                && given.len() >= added =>
        {
            list.splice(first..first + removed, given.into_iter().take(added));
            Ok(())
        }
        _ => fail!(Damaged, "it changes {count} items from number {first} on, in a list of {}", list.len()),
    }
}
