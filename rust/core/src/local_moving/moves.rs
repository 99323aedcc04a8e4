//! The moves that a task records in the propose phase.

/// The move of a vertex between two clusters.
#[derive(Clone, Copy, Default)]
pub struct Move {
    pub vertex: u32,
    pub from: u32,
    pub to: u32,
}

/// A move that the owner of the target cluster decides on.
#[derive(Clone, Copy, Default)]
pub struct MoveRequest<D> {
    pub proposal: Move,
    /// The block to which the target cluster belongs. The driver sets it after the propose phase.
    pub target_block: u32,
    /// Further input of the commit test.
    pub data: D,
}

/// The moves of one task in one sub-round.
#[derive(Default)]
pub struct MoveLog<D> {
    /// The number of direct moves and requests.
    pub(super) move_count: usize,
    pub(super) requests: Vec<MoveRequest<D>>,
    /// The direct moves whose source cluster belongs to another slice, and so has not been updated yet.
    pub(super) departures: Vec<Move>,
}

impl<D> MoveLog<D> {
    pub fn move_count(&self) -> usize {
        self.move_count
    }

    pub fn clear(&mut self) {
        self.move_count = 0;
        self.requests.clear();
        self.departures.clear();
    }

    /// Records a move that the task has applied to both of its clusters.
    #[inline(always)]
    pub fn record_internal_move(&mut self) {
        self.move_count += 1;
    }

    /// Records a move that the task has applied to its target, and whose source belongs to another slice.
    #[inline(always)]
    pub fn record_departure(&mut self, departure: Move) {
        self.move_count += 1;
        self.departures.push(departure);
    }

    /// Records a move that the task has applied to neither cluster. Until the end of the propose phase, the
    /// task should give the vertex a sentinel label: the weight of the target does not include the vertex
    /// yet, so neighbors that followed it could overfill the target.
    #[inline(always)]
    pub fn record_request(&mut self, proposal: Move, data: D) {
        self.move_count += 1;
        self.requests.push(MoveRequest { proposal, target_block: 0, data });
    }
}
