//! The parts of the exact solver that need no LP solver.
//!
//! `decomposition` splits an instance into independent components, and `kernel` shrinks each by contractions
//! that preserve the optimum. `relaxation` supplies the objective, the cutting planes and the rounding for
//! the integer program of a kernel. The caller runs the cutting-plane loop with an LP solver of its own.

mod decomposition;
mod kernel;
mod relaxation;

pub use decomposition::{Decomposition, decompose_instance};
pub use relaxation::{LpRows, Relaxation};
