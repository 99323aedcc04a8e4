//! Partitions a grid into four parts on all cores: `cargo run --release --example partition`.

use partita_core::graph::Graph;
use partita_core::measures::{Labels, compute_edge_cut};
use partita_core::partition::{PartitionOptions, partition_graph};
use partita_core::runtime::{get_default_thread_count, run};

/// The number of vertices in each row and column of the grid.
const SIDE: u32 = 100;

fn main() -> partita_core::Result<()> {
    let horizontal_edges = (0..SIDE * SIDE).filter(|v| v % SIDE > 0).map(|v| (v - 1, v));
    let vertical_edges = (SIDE..SIDE * SIDE).map(|v| (v - SIDE, v));
    let (sources, targets): (Vec<_>, Vec<_>) = horizontal_edges.chain(vertical_edges).unzip();
    let graph = Graph::from_edges((SIDE * SIDE) as usize, &sources, &targets, None, None)?;

    let solve = || partition_graph(&graph, 4, &PartitionOptions::default());
    // `run` creates the thread pool. Its last argument receives the progress, and returns whether to continue.
    let (solution, timing) = run(get_default_thread_count(), solve, |_| true)?;
    let cut = compute_edge_cut(&graph, Labels::new(&graph, &solution.labels)?)?;
    println!("cut {cut} in {:?}", timing.total);
    Ok(())
}
