//! Lets a program report an out-of-memory condition as an error, where it would otherwise abort or be killed.
//!
//! [`get_available_memory`] tells whether a large buffer fits before it is written. [`Allocator`] and
//! [`EmergencyReserve`] let any other allocation that fails succeed once, so that the job can end in order.

#![warn(missing_docs)]

mod allocator;
mod system;

pub use allocator::{Allocator, EmergencyReserve, get_failed_allocation_size};
pub use system::{can_allocations_fail, get_available_memory};
