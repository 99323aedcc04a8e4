//! The activation counters that decide which vertices a sweep visits.
//!
//! The counter of a vertex is the number of its neighbors that must move before it is visited again. It grows
//! with the margin of the vertex's last decision, so a hub with a clear best cluster is rarely rated again.

/// The counter of a vertex that the next sweep visits.
pub const ACTIVE: u8 = 0;
/// This counter acts as 1, and also records that the vertex had no positive connection to another cluster.
pub const INTERIOR: u8 = u8::MAX;
/// The largest ordinary counter.
const MAX_COUNTER: u8 = INTERIOR - 1;

/// A vertex stays active if the absolute gain of its best move is below this many temperatures.
pub const ACTIVE_MARGIN: f64 = 2.0;
/// Otherwise it waits for this many neighbor moves for each mean edge weight by which it exceeds that margin.
const REACTIVATION_FACTOR: f32 = 0.75;

/// Returns the counter of a vertex with `degree` arcs, whose margin is the fraction `relative_margin` of its
/// total positive connection.
#[inline(always)]
pub fn compute_counter(degree: f32, relative_margin: f32) -> u8 {
    (REACTIVATION_FACTOR * degree * relative_margin).min(f32::from(MAX_COUNTER - 1)) as u8 + 1
}

/// Returns the counter after the move of a neighbor.
#[inline(always)]
pub fn decrement_counter(counter: u8) -> u8 {
    if counter == INTERIOR { ACTIVE } else { counter.saturating_sub(1) }
}
