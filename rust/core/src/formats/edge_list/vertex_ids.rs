//! Maps vertex names to vertex indices, in ascending order of the names.
//!
//! The parser first gives each endpoint a provisional 32-bit ID. If the names are integers in a dense range,
//! each name is its own ID, which needs neither hashing nor sorting. Otherwise a [`NameInterner`] assigns the
//! IDs. In both cases the distinct IDs are then listed in the order of their names, and
//! [`replace_ids_by_ranks`] converts them to indices.

use std::hash::BuildHasher;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::Result;
use crate::collections::KeyGroups;
use crate::formats::numbers::parse_canonical_integer;
use crate::formats::string_arena::StringArena;
use crate::formats::vertex_names::VertexNames;
use crate::graph::check_vertex_count;
use crate::runtime::{memory, parallel};

/// Integer names are dense if their range has at most this many values for each edge. This bounds the lookup
/// table by twice the size of the endpoint arrays.
const MAX_ID_RANGE_PER_EDGE: usize = 4;
/// The number of separately locked hash tables, which is large enough that threads rarely wait for a lock.
const SHARD_COUNT: usize = 128;
/// The shard is selected by the bits of a hash from this one upward, because `hashbrown` uses the lowest bits
/// and the highest seven.
const SHARD_HASH_SHIFT: u32 = 40;

/// The array of all sources and the array of all targets.
pub(super) type EndpointArrays = [Vec<u32>; 2];

/// Converts IDs that are the integer names themselves to vertex indices, and returns the names. Returns `None`,
/// and leaves `endpoints` unchanged, if there are no edges or the IDs are not dense.
pub(super) fn number_dense_integers(endpoints: &mut EndpointArrays) -> Option<VertexNames> {
    let iter_chunks = || endpoints.iter().flat_map(|ids| ids.chunks(parallel::CHUNK_SIZE));
    let min_id =
        parallel::map_items(iter_chunks(), |_, ids| ids.iter().copied().min()).into_iter().flatten().min()?;
    let max_id =
        parallel::map_items(iter_chunks(), |_, ids| ids.iter().copied().max()).into_iter().flatten().max()?;
    let (range_len, edge_count) = ((max_id - min_id) as usize + 1, endpoints[0].len());
    if range_len > MAX_ID_RANGE_PER_EDGE * edge_count {
        return None;
    }
    // The table first holds a flag for each ID that occurs, and is then reused for the ranks.
    let mut table = memory::alloc_zeroed::<u32>(range_len);
    let flags = memory::as_atomic_slice(&mut table);
    parallel::map_items(iter_chunks(), |_, ids| {
        // Writing only unset flags keeps the cache lines of frequent IDs shared between the threads.
        let unset_flags =
            ids.iter().map(|&id| &flags[(id - min_id) as usize]).filter(|flag| flag.load(Relaxed) == 0);
        unset_flags.for_each(|flag| flag.store(1, Relaxed));
    });
    let sorted_offsets = parallel::filter_indices(range_len, |offset| flags[offset].load(Relaxed) == 1);
    replace_ids_by_ranks(endpoints, min_id, &sorted_offsets, table);
    Some(VertexNames::Integers(parallel::tabulate(sorted_offsets.len(), |v| {
        (min_id + sorted_offsets[v]).into()
    })))
}

/// Replaces each `id` in `endpoints` by the index of `id - min_id` in `sorted_offsets`. `ranks` is a buffer with
/// arbitrary contents that has an entry for each such offset.
#[inline(always)]
fn replace_ids_by_ranks(
    endpoints: &mut EndpointArrays,
    min_id: u32,
    sorted_offsets: &[u32],
    mut ranks: Vec<u32>,
) {
    parallel::invert_mapping(sorted_offsets, &mut ranks);
    for ids in endpoints {
        parallel::update_each(ids, |_, id| *id = ranks[(*id - min_id) as usize]);
    }
}

/// A concurrent string interner. The ID of a name is `index_in_shard * SHARD_COUNT + shard_index`.
///
/// The IDs depend on the order in which the tasks run, but the result of [`Self::number_vertices`] does not.
pub(super) struct NameInterner {
    shards: Vec<Mutex<InternerShard>>,
}

#[derive(Default)]
struct InternerShard {
    /// Indices into `names`, hashed by the name that they refer to.
    name_indices: HashTable<u32>,
    names: StringArena,
}

/// The names of one chunk, and the buffers that [`NameInterner::intern_batch`] reuses.
#[derive(Default)]
pub(super) struct NameBatch {
    /// The source and the target of each edge, alternating.
    pub names: StringArena,
    hashed_names: Vec<HashedName>,
    names_by_shard: KeyGroups<HashedName>,
}

#[derive(Clone, Copy, Default)]
struct HashedName {
    hash: u64,
    index_in_batch: usize,
}

impl HashedName {
    fn shard_index(&self) -> usize {
        (self.hash >> SHARD_HASH_SHIFT) as usize % SHARD_COUNT
    }
}

fn hash_name(name: &str) -> u64 {
    FxBuildHasher.hash_one(name.as_bytes())
}

impl NameInterner {
    pub fn new() -> Self {
        Self { shards: (0..SHARD_COUNT).map(|_| Mutex::default()).collect() }
    }

    /// Returns the IDs of the names in `batch`. They are grouped by shard, so each shard is locked once.
    pub fn intern_batch(&self, batch: &mut NameBatch) -> Result<EndpointArrays> {
        let NameBatch { names: batch_names, hashed_names, names_by_shard } = batch;
        let mut endpoints = std::array::from_fn(|_| vec![0; batch_names.len() / 2]);
        hashed_names.clear();
        hashed_names.extend(
            batch_names
                .iter()
                .enumerate()
                .map(|(index_in_batch, name)| HashedName { hash: hash_name(name), index_in_batch }),
        );
        names_by_shard.fill(hashed_names, 0..SHARD_COUNT, |name| name.shard_index() as u32);
        // Each task starts at a pseudo-random shard, so that the tasks do not wait for the same locks in turn.
        let first_shard = hashed_names.last().map_or(0, HashedName::shard_index);
        for shard_index in (first_shard..SHARD_COUNT).chain(0..first_shard) {
            let InternerShard { name_indices, names } = &mut *self.shards[shard_index].lock().unwrap();
            for &HashedName { hash, index_in_batch } in
                &names_by_shard.items()[names_by_shard.range(shard_index)]
            {
                let name = &batch_names[index_in_batch];
                let existing_index =
                    name_indices.find(hash, |&index| &names[index as usize] == name).copied();
                let index_in_shard = existing_index.unwrap_or_else(|| {
                    let new_index = names.len() as u32;
                    names.push(name);
                    name_indices.insert_unique(hash, new_index, |&index| hash_name(&names[index as usize]));
                    new_index
                });
                endpoints[index_in_batch % 2][index_in_batch / 2] =
                    index_in_shard.wrapping_mul(SHARD_COUNT as u32) + shard_index as u32;
            }
            // The vertex limit is half the range of a `u32`, so this fails if an ID has wrapped around.
            check_vertex_count((names.len() * SHARD_COUNT / 2) as u64)?;
        }
        Ok(endpoints)
    }

    /// Converts the IDs in `endpoints` to vertex indices, and returns the names. They are sorted as integers if
    /// all are canonical integers, and by their bytes otherwise.
    pub fn number_vertices(self, endpoints: &mut EndpointArrays) -> VertexNames {
        let shards: Vec<StringArena> =
            self.shards.into_iter().map(|shard| shard.into_inner().unwrap().names).collect();
        let get_name = |id: u32| &shards[id as usize % SHARD_COUNT][id as usize / SHARD_COUNT];
        let parse_name = |id| parse_canonical_integer(get_name(id).as_bytes());
        let id_bound = SHARD_COUNT * shards.iter().map(StringArena::len).max().unwrap_or(0);
        let mut ids =
            parallel::filter_indices(id_bound, |id| id / SHARD_COUNT < shards[id % SHARD_COUNT].len());
        let names = if parallel::find_first(ids.len(), |index| parse_name(ids[index]).is_none()).is_none() {
            sort_by_cached_key(&mut ids, parse_name);
            VertexNames::Integers(parallel::tabulate(ids.len(), |v| {
                parse_name(ids[v]).expect("all names are integers")
            }))
        } else {
            sort_by_cached_key(&mut ids, |id| (pack_prefix(get_name(id)), get_name(id)));
            VertexNames::Text(ids.iter().map(|&id| get_name(id)).collect())
        };
        replace_ids_by_ranks(endpoints, 0, &ids, memory::alloc_zeroed(id_bound));
        names
    }
}

/// Packs the first 16 bytes of `name` into an integer with the same order, so that most comparisons of a sort
/// do not dereference the names.
fn pack_prefix(name: &str) -> u128 {
    u128::from_be_bytes(std::array::from_fn(|index| name.as_bytes().get(index).copied().unwrap_or(0)))
}

fn sort_by_cached_key<K: Ord + Copy + Send + Sync>(ids: &mut [u32], compute_key: impl Fn(u32) -> K + Sync) {
    let mut keyed_ids = parallel::tabulate(ids.len(), |index| (compute_key(ids[index]), ids[index]));
    parallel::sort(&mut keyed_ids);
    parallel::update_each(ids, |index, id| (_, *id) = keyed_ids[index]);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_same_on_any_thread_count, make_random_labels};

    /// Interns `names`, in which sources and targets alternate, in parallel batches.
    fn number_by_interning(names: &[String]) -> (VertexNames, EndpointArrays) {
        let interner = NameInterner::new();
        let batches = parallel::map_items(names.chunks(1000), |_, names| {
            let mut batch =
                NameBatch { names: names.iter().map(String::as_str).collect(), ..Default::default() };
            interner.intern_batch(&mut batch).unwrap()
        });
        let mut endpoints = [0, 1].map(|side| batches.iter().flat_map(|batch| batch[side].clone()).collect());
        (interner.number_vertices(&mut endpoints), endpoints)
    }

    #[test]
    fn interned_strings_round_trip_and_are_sorted() {
        let to_name =
            |id: u32| if id < 500 { format!("a prefix of more than 16 bytes {id}") } else { id.to_string() };
        let names: Vec<_> = make_random_labels(40_000, 25_000, 0).into_iter().map(to_name).collect();
        let (vertex_names, endpoints) = assert_same_on_any_thread_count(|| number_by_interning(&names));
        let VertexNames::Text(vertex_names) = vertex_names else { panic!("the names must be strings") };
        assert!(vertex_names.iter().is_sorted_by(|previous, next| previous < next));
        for (index, name) in names.iter().enumerate() {
            assert_eq!(&vertex_names[endpoints[index % 2][index / 2] as usize], name);
        }
    }

    #[test]
    fn dense_numbering_equals_interning() {
        let ids: Vec<_> = make_random_labels(40_000, 30_000, 1).into_iter().map(|id| id + 95).collect();
        let dense = assert_same_on_any_thread_count(|| {
            let mut endpoints = [0, 1].map(|side| ids[side..].iter().step_by(2).copied().collect());
            (number_dense_integers(&mut endpoints).unwrap(), endpoints)
        });
        assert!(dense == number_by_interning(&ids.iter().map(u32::to_string).collect::<Vec<_>>()));
    }

    #[test]
    fn dense_numbering_rejects_sparse_ids() {
        let mut endpoints = [vec![0], vec![u32::MAX - 1]];
        assert_eq!(number_dense_integers(&mut endpoints), None);
        assert_eq!(endpoints, [[0], [u32::MAX - 1]]);
    }
}
