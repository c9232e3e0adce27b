//! The names in a group. The library's own listing opens each member in turn, which costs a round trip
//! apiece, and fails altogether if one of them uses a feature that it lacks.

use hdf5_reader::{
    Hdf5File, btree_v1,
    btree_v2::{self, BTreeV2Header, BTreeV2Record},
    error::Result,
    fractal_heap::FractalHeap,
    io::Cursor,
    local_heap::LocalHeap,
    messages::{HdfMessage, link, link_info::LinkInfoMessage, symbol_table_msg::SymbolTableMessage},
    symbol_table::SymbolTableNode,
};

use super::MAX_OBJECTS;

/// The names of a group's members, sorted. The list may stop early once it is longer than [`MAX_OBJECTS`].
pub fn names(file: &Hdf5File, address: u64) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for message in &file.get_or_parse_header(address)?.messages {
        match message {
            HdfMessage::Link(link) => names.push(link.name.clone()),
            HdfMessage::SymbolTable(table) => names.extend(in_symbol_table(file, table)?),
            HdfMessage::LinkInfo(info) => names.extend(in_fractal_heap(file, info)?),
            _ => {}
        }
    }
    names.sort();
    names.dedup();
    Ok(names)
}

fn in_symbol_table(file: &Hdf5File, table: &SymbolTableMessage) -> Result<Vec<String>> {
    let (storage, offsets, lengths) =
        (file.storage(), file.superblock().offset_size, file.superblock().length_size);
    let heap = LocalHeap::parse_at_storage(storage, table.heap_address, offsets, lengths)?;
    let tree = table.btree_address;
    let leaves = btree_v1::collect_btree_v1_leaves_storage(storage, tree, offsets, lengths, None, &[], None)?;
    let node = |address: u64| {
        let head = storage.read_range(address, 8)?;
        let count = usize::from(u16::from_le_bytes([head[6], head[7]]));
        let bytes = storage.read_range(address, 8 + count * (2 * usize::from(offsets) + 24))?;
        SymbolTableNode::parse(&mut Cursor::new(&bytes), offsets, lengths)
    };
    let (mut entries, mut outcome) = (Vec::new(), Ok(()));
    for (_, address) in leaves {
        match node(address) {
            Ok(node) => entries.extend(node.entries),
            Err(error) => outcome = Err(error),
        }
        if entries.len() > MAX_OBJECTS {
            break;
        }
    }
    let text = storage.read_range(heap.data_segment_address, heap.data_segment_size as usize)?;
    outcome?;
    let name = |at: u64| {
        let mut cursor = Cursor::new(&text);
        cursor.set_position(at);
        cursor.read_null_terminated_string()
    };
    entries.iter().map(|entry| name(entry.link_name_offset)).collect()
}

fn in_fractal_heap(file: &Hdf5File, info: &LinkInfoMessage) -> Result<Vec<String>> {
    let (storage, offsets, lengths) =
        (file.storage(), file.superblock().offset_size, file.superblock().length_size);
    if Cursor::is_undefined_offset(info.fractal_heap_address, offsets) {
        return Ok(Vec::new());
    }
    let heap = FractalHeap::parse_at_storage(storage, info.fractal_heap_address, offsets, lengths);
    let tree = BTreeV2Header::parse_at_storage(storage, info.btree_name_index_address, offsets, lengths)?;
    let records =
        btree_v2::collect_btree_v2_records_storage(storage, &tree, offsets, lengths, None, &[], None)?;
    let heap = heap?;
    let name = |id: &[u8]| {
        let bytes = heap.get_object_storage(id, storage, offsets, lengths)?;
        Ok(link::parse(&mut Cursor::new(&bytes), offsets, lengths, bytes.len())?.name)
    };
    let names = records.iter().take(MAX_OBJECTS + 1).filter_map(|record| match record {
        BTreeV2Record::LinkNameHash { heap_id, .. } => Some(name(heap_id)),
        _ => None,
    });
    // Try every name before returning the first failure, so that their cache misses are fetched together.
    names.collect::<Vec<_>>().into_iter().collect()
}
