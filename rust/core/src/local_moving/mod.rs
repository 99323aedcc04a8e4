//! The deterministic parallel driver of local moving, in which vertices move between clusters. Coarsening
//! (size-constrained label propagation) and the clustering engine both run on it.
//!
//! The vertices are divided into *blocks*, one for each task, and each block into *slices* of consecutive IDs.
//! Such a block is a unit of scheduling, and not a block of a partition.
//! A sweep consists of *sub-rounds*, each of which runs one slice of every block. The label of a cluster is a
//! vertex ID, so each cluster belongs to a slice too. The vertex with that ID need not be a member.
//! A sub-round has three parallel phases:
//!
//! 1. **Propose.** A task visits the vertices of its running slice in order. It works on a private copy of
//!    the labels and cluster weights of that slice, and sees all others as they were at the start of the
//!    sub-round. A *direct* move has its target in the slice, and updates the copy at once. Any other move,
//!    and any that the client defers, becomes a [`MoveRequest`]. A *proposal* is a move of either kind.
//! 2. **Commit.** The copies are written back. The task that owns a cluster then accepts or rejects the
//!    requests to join it, in the order of their vertices.
//! 3. **Depart.** Vertices that have moved are subtracted from their old clusters, and rejected vertices get
//!    their old labels back.
//!
//! In the first two phases each entry has one writer, and the atomic subtractions of the third commute. The
//! result therefore does not depend on the thread count. If vertex IDs have locality, most moves stay within
//! a slice, and the result is close to that of a sequential sweep.
//!
//! A client supplies the rating, as the closure of [`SubroundDriver::propose_moves`], and a [`CommitRule`].

mod driver;
mod moves;
mod slice_view;

pub(crate) use driver::{CommitRule, SubroundDriver};
pub(crate) use moves::{Move, MoveLog, MoveRequest};
pub(crate) use slice_view::SliceView;
