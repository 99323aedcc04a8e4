//! Runs the phases of a sub-round. With b blocks, the cost on top of the client's is linear in the running
//! vertices, plus O(log b) for each request, plus O(b × min(b, `MAX_OWNER_COUNT`)).

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::moves::{Move, MoveLog, MoveRequest};
use super::slice_view::SliceView;
use crate::collections::KeyGroups;
use crate::runtime::parallel;

/// The maximum number of tasks in the commit phase. Each such *owner* has a run of consecutive blocks, and
/// reads one group of requests from every block. The number does not affect the result.
const MAX_OWNER_COUNT: usize = 256;

/// The client's part of the commit and depart phases. `D` is the data of a request, and `T` the client's
/// state of one block.
pub trait CommitRule<D, T>: Sync {
    /// Decides on `request`, which the block with the state `requester` has made. If it returns `true`, it
    /// has added the vertex to the weights of the target, which no other task accesses in this phase.
    fn try_commit_move(&self, request: &MoveRequest<D>, requester: &T) -> bool;
    /// Subtracts a vertex that has moved from the weights of its source. Other tasks may do so concurrently.
    fn remove_from_source(&self, departure: Move);
    /// Is called in the depart phase for each vertex whose request was rejected.
    fn handle_rejection(&self, _vertex: u32) {}
    /// Is called in the depart phase for each block that has recorded a move.
    fn finish_block(&self, _block: usize, _state: &T) {}
}

/// The buffers of one block. The alignment prevents false sharing.
#[repr(align(128))]
struct BlockTask<D, T> {
    state: T,
    view: SliceView,
    log: MoveLog<D>,
    /// The requests of `log`, grouped by the owner of their target.
    requests_by_owner: KeyGroups<MoveRequest<D>>,
}

pub struct SubroundDriver<'a, D, T> {
    labels: &'a [AtomicU32],
    cluster_arrays: Vec<&'a [AtomicU32]>,
    /// The end of the vertex range of each block. The last one is n.
    block_ends: Vec<u32>,
    /// An owner has 2^`owner_shift` blocks.
    owner_shift: u32,
    tasks: Vec<BlockTask<D, T>>,
}

impl<'a, D: Copy + Default + Send + Sync, T: Send + Sync> SubroundDriver<'a, D, T> {
    /// Creates the driver for blocks that consist of `slices_per_block` consecutive `slices` each. The last
    /// block may have fewer. `cluster_arrays` hold weights by label; empty ones are ignored. They and `labels`
    /// need n entries, followed by space for the copies of all slices that run in one sub-round.
    pub fn new(
        labels: &'a [AtomicU32],
        cluster_arrays: &[&'a [AtomicU32]],
        slices: &[Range<usize>],
        slices_per_block: usize,
        create_state: impl Fn() -> T,
    ) -> Self {
        let block_ends: Vec<_> =
            slices.chunks(slices_per_block).map(|block| block[block.len() - 1].end as u32).collect();
        let create_task = |_| BlockTask {
            state: create_state(),
            view: SliceView::new(0..0, 0),
            log: MoveLog::default(),
            requests_by_owner: KeyGroups::default(),
        };
        Self {
            labels,
            cluster_arrays: cluster_arrays.iter().copied().filter(|array| !array.is_empty()).collect(),
            owner_shift: block_ends.len().div_ceil(MAX_OWNER_COUNT).next_power_of_two().ilog2(),
            tasks: block_ends.iter().map(create_task).collect(),
            block_ends,
        }
    }

    /// The client's state of each block.
    pub fn block_states(&self) -> impl Iterator<Item = &T> {
        self.tasks.iter().map(|task| &task.state)
    }

    /// Runs the propose phase on the `running` slice of each block, which may be empty, and returns the
    /// number of recorded moves. Each block receives one of `inputs`. If `prepare_slice` returns `true`, the
    /// slice is copied and `visit_slice` chooses its moves.
    pub fn propose_moves<I: Send>(
        &mut self,
        running: &[Range<usize>],
        inputs: impl IntoIterator<Item = I>,
        prepare_slice: impl Fn(SliceView, &I, &mut T) -> bool + Sync,
        visit_slice: impl Fn(SliceView, I, &mut T, &mut MoveLog<D>) + Sync,
    ) -> usize {
        assert_eq!(running.len(), self.tasks.len(), "`running` must have one slice for each block");
        let mut tasks = std::mem::take(&mut self.tasks);
        let mut copy_start = self.block_ends.last().map_or(0, |&n| n as usize);
        for (task, slice) in tasks.iter_mut().zip(running) {
            task.view = SliceView::new(slice.clone(), copy_start);
            copy_start += slice.len();
        }
        let owner_count = self.block_ends.len().div_ceil(1 << self.owner_shift);
        let completed = parallel::map_items(tasks.iter_mut().zip(inputs), |_, (task, input)| {
            let BlockTask { state, view, log, requests_by_owner } = task;
            log.clear();
            if prepare_slice(*view, &input, state) {
                let vertices = view.vertices();
                self.copy_entries(vertices.start, view.copy_index(vertices.start), vertices.len());
                visit_slice(*view, input, state, log);
            }
            for MoveRequest { proposal, target_block, .. } in &mut log.requests {
                // The label assumes that the request is accepted. The depart phase corrects it otherwise.
                self.labels[view.copy_index(proposal.vertex as usize)].store(proposal.to, Relaxed);
                *target_block = self.block_ends.partition_point(|&end| end <= proposal.to) as u32;
            }
            requests_by_owner
                .fill(&log.requests, 0..owner_count, |request| request.target_block >> self.owner_shift);
        });
        assert_eq!(completed.len(), running.len(), "`inputs` must have one item for each block");
        self.tasks = tasks;
        self.tasks.iter().map(|task| task.log.move_count).sum()
    }

    /// Runs the commit and depart phases on the moves of the last [`Self::propose_moves`].
    pub fn commit_moves(&self, rule: &impl CommitRule<D, T>) {
        if self.tasks.iter().all(|task| task.log.move_count == 0) {
            return;
        }
        let owners = self.tasks.chunks(1 << self.owner_shift);
        let decisions = parallel::map_items(owners.clone(), |owner, owned_tasks| {
            for BlockTask { view, .. } in owned_tasks.iter().filter(|task| task.log.move_count > 0) {
                let vertices = view.vertices();
                self.copy_entries(view.copy_index(vertices.start), vertices.start, vertices.len());
            }
            let request_count = self.tasks.iter().map(|task| task.requests_by_owner.range(owner).len()).sum();
            let mut decisions = Vec::with_capacity(request_count);
            for BlockTask { state, requests_by_owner, .. } in &self.tasks {
                let requests = &requests_by_owner.items()[requests_by_owner.range(owner)];
                decisions.extend(
                    requests.iter().map(|request| (request.proposal, rule.try_commit_move(request, state))),
                );
            }
            decisions
        });
        parallel::map_items(owners.zip(&decisions), |owner, (owned_tasks, decisions)| {
            for (offset, task) in owned_tasks.iter().enumerate().filter(|(_, task)| task.log.move_count > 0) {
                rule.finish_block((owner << self.owner_shift) + offset, &task.state);
                task.log.departures.iter().for_each(|&departure| rule.remove_from_source(departure));
            }
            for &(proposal, is_accepted) in decisions {
                if is_accepted {
                    rule.remove_from_source(proposal);
                } else {
                    self.labels[proposal.vertex as usize].store(proposal.from, Relaxed);
                    rule.handle_rejection(proposal.vertex);
                }
            }
        });
    }

    /// Copies `len` entries within each shared array.
    fn copy_entries(&self, source_start: usize, target_start: usize, len: usize) {
        for array in std::iter::once(&self.labels).chain(&self.cluster_arrays) {
            let pairs = array[source_start..][..len].iter().zip(&array[target_start..][..len]);
            pairs.for_each(|(source, target)| target.store(source.load(Relaxed), Relaxed));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::memory::as_atomic_slice;
    use crate::testing::{assert_same_on_any_thread_count, make_random_labels};

    const MAX_CLUSTER_SIZE: u32 = 3;

    struct SizeLimit<'a>(&'a [AtomicU32]);

    impl CommitRule<(), ()> for SizeLimit<'_> {
        fn try_commit_move(&self, request: &MoveRequest<()>, (): &()) -> bool {
            let increment = |size| (size < MAX_CLUSTER_SIZE).then_some(size + 1);
            self.0[request.proposal.to as usize].fetch_update(Relaxed, Relaxed, increment).is_ok()
        }

        fn remove_from_source(&self, departure: Move) {
            self.0[departure.from as usize].fetch_sub(1, Relaxed);
        }
    }

    #[test]
    fn requests_are_decided_in_vertex_order_for_any_block_count() {
        let n = 6000;
        let targets = make_random_labels(n, n / 4, 1);
        let (mut expected_labels, mut sizes): (Vec<_>, _) = ((0..n as u32).collect(), vec![1; n]);
        for (v, &target) in targets.iter().enumerate() {
            if sizes[target as usize] < MAX_CLUSTER_SIZE {
                sizes[target as usize] += 1;
                expected_labels[v] = target;
            }
        }
        let expected_sizes = parallel::sum_by_key(n, n, |v| (expected_labels[v] as usize, 1_u32));
        for block_count in [1, 10, 600] {
            let slices: Vec<_> = parallel::split_range(n, n / block_count).collect();
            let (labels, sizes) = assert_same_on_any_thread_count(|| {
                let (mut labels, mut sizes): (Vec<_>, _) = ((0..2 * n as u32).collect(), vec![1; 2 * n]);
                let shared_sizes = as_atomic_slice(&mut sizes);
                let mut driver =
                    SubroundDriver::new(as_atomic_slice(&mut labels), &[shared_sizes], &slices, 1, || ());
                let request_all = |view: SliceView, _, _: &mut (), log: &mut MoveLog<()>| {
                    for v in view.vertices() {
                        log.record_request(Move { vertex: v as u32, from: v as u32, to: targets[v] }, ());
                    }
                };
                assert_eq!(driver.propose_moves(&slices, 0..block_count, |_, _, _| true, request_all), n);
                driver.commit_moves(&SizeLimit(shared_sizes));
                (labels[..n].to_vec(), sizes[..n].to_vec())
            });
            assert_eq!((&labels, &sizes), (&expected_labels, &expected_sizes));
        }
    }
}
