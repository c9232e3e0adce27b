//! Groups what lies beyond the seams into parts, as a bundler makes chunks.
//!
//! Symbols that the same seams need begin in one group. Each small group then joins the one with which the fewest bytes
//! are loaded in vain. Nothing is in two parts.

use std::collections::{BTreeMap, HashMap};

use crate::reach::{Reach, Symbol};

/// A smaller part costs more to fetch and instantiate than its bytes would in another.
const LEAST_PART_BYTES: usize = 128 << 10;

/// Where a function or a byte of data goes. A later variant outranks an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Home {
    Nowhere,
    Part(usize),
    Main,
}

pub struct Parts<'a> {
    /// Each part is named after the module that fills most of it.
    pub names: Vec<String>,
    /// The parts that a seam needs, by the name of its function.
    pub of_seams: HashMap<&'a str, Vec<usize>>,
    pub functions: HashMap<&'a str, Home>,
    /// For each address of memory, the home of its byte, if a symbol has it.
    pub bytes: Vec<Option<Home>>,
}

struct Group {
    symbols: Vec<usize>,
    bytes: usize,
    /// A bit for each seam that loads it.
    seams: Vec<u64>,
}

impl<'a> Parts<'a> {
    pub fn of(Reach { symbols, seams }: &Reach<'a>) -> Self {
        let groups = merged(alike(symbols, seams.len()));
        let mut homes: Vec<_> =
            symbols.iter().map(|symbol| symbol.referrer.map_or(Home::Nowhere, |_| Home::Main)).collect();
        let mut names = Vec::new();
        for (part, group) in groups.iter().enumerate() {
            group.symbols.iter().for_each(|&symbol| homes[symbol] = Home::Part(part));
            names.push(name(group, symbols, &names));
        }
        let needs = |seam: usize| {
            (0..groups.len()).filter(|&part| groups[part].seams[seam / 64] >> (seam % 64) & 1 == 1).collect()
        };
        let of_seams = seams.iter().enumerate().map(|(seam, &name)| (name, needs(seam))).collect();

        let end = symbols.iter().map(|symbol| symbol.addresses.end).max().unwrap_or(0);
        let (mut functions, mut bytes) = (HashMap::new(), vec![None; end]);
        for (symbol, home) in symbols.iter().zip(homes) {
            functions.extend(symbol.function.map(|_| (symbol.name, home)));
            for byte in &mut bytes[symbol.addresses.clone()] {
                // The linker lets strings share bytes. Those that two parts need stay in the main module.
                *byte = match (*byte, home) {
                    (Some(Home::Part(one)), Home::Part(other)) if one != other => Some(Home::Main),
                    (earlier, home) => earlier.max(Some(home)),
                };
            }
        }
        Self { names, of_seams, functions, bytes }
    }
}

fn alike(symbols: &[Symbol], seams: usize) -> Vec<Group> {
    let mut groups = BTreeMap::new();
    for (index, symbol) in symbols.iter().enumerate().filter(|(_, symbol)| !symbol.seams.is_empty()) {
        let group = groups.entry(&symbol.seams).or_insert_with(|| {
            let mut bits = vec![0; seams.div_ceil(64)];
            symbol.seams.iter().for_each(|seam| bits[seam / 64] |= 1 << (seam % 64));
            Group { symbols: Vec::new(), bytes: 0, seams: bits }
        });
        group.symbols.push(index);
        group.bytes += symbol.place.len();
    }
    groups.into_values().collect()
}

/// The largest comes first.
fn merged(mut groups: Vec<Group>) -> Vec<Group> {
    loop {
        groups.sort_by_key(|group| std::cmp::Reverse(group.bytes));
        let has_others = groups.len() > 1;
        let Some(small) = groups.pop_if(|last| has_others && last.bytes < LEAST_PART_BYTES) else {
            return groups;
        };
        if let Some(host) = groups.iter_mut().min_by_key(|other| other.waste(&small) + small.waste(other)) {
            host.symbols.extend(small.symbols);
            host.bytes += small.bytes;
            host.seams.iter_mut().zip(small.seams).for_each(|(own, bits)| *own |= bits);
        }
    }
}

impl Group {
    /// The bytes of this group that the seams of `other` would load in vain, if the two were one.
    fn waste(&self, other: &Self) -> usize {
        let more: u32 =
            self.seams.iter().zip(&other.seams).map(|(own, theirs)| (theirs & !own).count_ones()).sum();
        self.bytes * more as usize
    }
}

fn name(group: &Group, symbols: &[Symbol], taken: &[String]) -> String {
    let mut sizes = BTreeMap::<_, usize>::new();
    for symbol in
        group.symbols.iter().map(|&index| &symbols[index]).filter(|symbol| symbol.function.is_some())
    {
        *sizes.entry(symbol.origin()).or_default() += symbol.place.len();
    }
    let is_general = |[name, _]: &[String; 2]| !name.starts_with("swathe_") || name == "swathe_core";
    let most = sizes.into_iter().max_by_key(|(origin, size)| (!is_general(origin), *size));
    let stem = most.map_or("data".to_owned(), |(origin, _)| origin.join("-"));
    let stem = stem.trim_start_matches("swathe_").replace('_', "-");
    let numbered = (2..).map(|number| format!("{stem}-{number}"));
    std::iter::once(stem.clone()).chain(numbered).find(|name| !taken.contains(name)).unwrap_or_default()
}
