//! Writing COPC: records go to a temporary file, and come back a subtree at a time.

use futures::{Stream, StreamExt, TryFutureExt, future::try_join_all, stream};
use swathe_core::{Host, Output, Result, Task, ordered, out_of_line};
use swathe_formats::{
    copc::write::{Built, Cube, Listing, Node, Subtree, hierarchy, quotas},
    las::write::{Totals, chunk_table, laszip_record},
    octree::Key,
};
use swathe_job::target::Appender;
use swathe_laz::TableEntry;
use swathe_spill::scratch::Scratch;

use super::{
    las::LasOutput,
    octree::{NodeUnit, SubtreeUnit},
    relay::{Batches, writing_limits},
    spill::{Places, Spill},
};

impl<H: Host> LasOutput<'_, H> {
    pub async fn copc(mut self, mut batches: Batches) -> Result<Appender<H::Output>> {
        // Headers may be wrong and filters remove points, so only the records can place the cube.
        let (mut totals, mut spilled) = (Totals::default(), Scratch::new(self.host));
        while let Some(batch) = batches.next().await {
            totals.add(&batch.totals);
            spilled.append(&batch.bytes).await?;
        }
        let cube = Cube::new(&self.layout, &totals);
        let spill = Spill::new(self.host, cube, spilled);
        let subtrees = out_of_line(spill.subtrees()).await?;

        self.layout.records.insert(0, cube.info_record(0..0, totals.times)?);
        self.layout.records.insert(1, laszip_record(cube.format, None)?);
        self.file.length = self.layout.points_start() + size_of::<u64>() as u64;
        let (mut built, mut listings) = (build(self.host, cube, &spill, &subtrees), Vec::new());
        while let Some(nodes) = built.next().await.transpose()? {
            for Node { key, points, chunk } in nodes {
                let start = self.file.length;
                self.file.append(&chunk).await?;
                listings.push(Listing { key, points, place: start..self.file.length });
            }
        }

        let entry =
            |node: &Listing| TableEntry { points: node.points, bytes: node.place.end - node.place.start };
        let table: Vec<_> = listings.iter().map(entry).collect();
        let table_start = self.file.length;
        self.file.append(&chunk_table(cube.format, None, &table)?).await?;
        let extended_start = self.copy_extended_records().await?;
        let (pages, root_page) = hierarchy(listings, self.file.length)?;
        self.file.append(&pages).await?;
        self.layout.records[0] = cube.info_record(root_page, totals.times)?;
        let mut head = self.layout.head(&totals, true, extended_start, 1)?;
        head.extend(table_start.to_le_bytes());
        self.file.file.write(0, &head).await?;
        Ok(self.file)
    }
}

/// Builds each subtree in a worker. Yields its nodes, and any of its ancestors that no later
/// subtree adds to.
fn build<H: Host>(
    host: &H,
    cube: Cube,
    spill: &Spill<H>,
    subtrees: &[(Key, Places)],
) -> impl Stream<Item = Result<Vec<Node>>> + Unpin {
    let keys: Vec<Key> = subtrees.iter().map(|&(key, _)| key).collect();
    let tasks =
        subtrees.iter().zip(quotas(&keys, cube.format)).map(move |(&(key, ref places), quotas)| Task {
            bytes: 3 * places.bytes,
            future: async move {
                let unit = SubtreeUnit(Subtree { cube, key, quotas });
                host.run(unit, spill.read(places).await?).await.map(|(built, _)| built)
            },
        });

    // The records so far of each ancestor of the latest subtree, from the root down.
    let mut above: Vec<Vec<u8>> = Vec::new();
    let finish = move |(index, mut built): (usize, Result<Built>)| {
        let (key, next) = (keys[index], keys.get(index + 1));
        above.resize(key.depth() as usize, Vec::new());
        let samples = built.iter_mut().flat_map(|built| std::mem::take(&mut built.samples));
        above.iter_mut().zip(samples).for_each(|(records, sample)| records.extend(sample.into_vec()));
        let is_shared = |&depth: &u32| next.is_some_and(|next| next.ancestor(depth) == key.ancestor(depth));
        let shared = (0..key.depth()).take_while(is_shared).count();
        let whole = (shared as u32..).zip(above.split_off(shared)).filter(|(_, records)| !records.is_empty());
        let whole: Vec<_> = whole.collect();
        Task {
            bytes: whole.iter().map(|(_, records)| 3 * records.len() as u64).sum(),
            future: async move {
                let mut nodes = built?.nodes;
                let compress = |(depth, records)| {
                    host.run(NodeUnit(key.ancestor(depth), cube.format), records).map_ok(|(node, _)| node)
                };
                nodes.extend(try_join_all(whole.into_iter().map(compress)).await?);
                Ok(nodes)
            },
        }
    };
    let limits = writing_limits(host);
    ordered(ordered(stream::iter(tasks), limits).enumerate().map(finish), limits)
}
