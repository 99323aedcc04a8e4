//! The parts of simulated annealing that do not depend on the objective.

mod schedule;

pub(crate) use schedule::{CoolingSchedule, Quench, SweepParams, interpolate_geometric};
