//! Formats a graph as a METIS file, with one parallel task for each range of vertices.

use std::ops::Range;

use crate::graph::{Graph, Scalar, WeightArray};
use crate::runtime::parallel;

/// Tasks run in batches of this many for each thread. Each batch is appended to the output before the next one
/// reuses its buffers.
const BATCH_TASKS_PER_THREAD: usize = 4;

/// Returns the contents of a METIS file for `graph`. Every weight is parsed back to the same number.
pub fn write_metis(graph: &Graph) -> Vec<u8> {
    let (vertex_weights, has_edge_weights) = (graph.vertex_weights(), graph.weights().is_some());
    let vertex_sizes = graph.attributes().vertex_sizes.as_ref().map_or(&[][..], |sizes| sizes.columns());
    // `fmt` 100 has another meaning in the DIMACS challenge, so unit vertex weights are added to make it 110.
    let unit_weights = (!vertex_sizes.is_empty() && vertex_weights.is_empty() && !has_edge_weights)
        .then(|| WeightArray::I32(parallel::tabulate(graph.n(), |_| 1).into()));
    let vertex_columns: Vec<_> = vertex_sizes.iter().chain(vertex_weights).chain(&unit_weights).collect();
    let has_vertex_weights = vertex_columns.len() > vertex_sizes.len();
    let fmt = 100 * u8::from(!vertex_sizes.is_empty())
        + 10 * u8::from(has_vertex_weights)
        + u8::from(has_edge_weights);
    let mut header = format!("{} {}", graph.n(), graph.m());
    header.extend((fmt != 0).then(|| format!(" {fmt:03}")));
    header.extend((vertex_weights.len() > 1).then(|| format!(" {}", vertex_weights.len())));

    let (mut output, tasks) = ((header + "\n").into_bytes(), graph.adjacency().split_into_tasks());
    let mut buffers = vec![Vec::new(); BATCH_TASKS_PER_THREAD * parallel::thread_count()];
    let mut finished_task_count = 0;
    for batch in tasks.chunks(buffers.len()) {
        buffers = parallel::map_items(batch.iter().zip(buffers), |_, (vertices, buffer)| {
            write_vertex_lines(graph, &vertex_columns, vertices.clone(), buffer)
        });
        finished_task_count += batch.len();
        // The final length is extrapolated with a margin of 25%, so that `output` is rarely reallocated.
        let len = output.len() + buffers.iter().map(Vec::len).sum::<usize>();
        let capacity_hint = len / finished_task_count * tasks.len() * 5 / 4;
        parallel::extend_with_capacity_hint(
            &mut output,
            buffers.iter().map(|buffer| buffer.iter().copied()),
            capacity_hint,
        );
    }
    output
}

/// Replaces the contents of `buffer` by the lines of `vertices`, each of which starts with its entries in
/// `vertex_columns`.
fn write_vertex_lines(
    graph: &Graph,
    vertex_columns: &[&WeightArray],
    vertices: Range<usize>,
    mut buffer: Vec<u8>,
) -> Vec<u8> {
    let adjacency = graph.adjacency();
    buffer.clear();
    for v in vertices {
        vertex_columns.iter().for_each(|column| write_number(&mut buffer, column.get(v)));
        for (arc, &u) in adjacency.arcs(v).zip(adjacency.neighbors(v)) {
            write_number(&mut buffer, Scalar::Integer(i128::from(u) + 1));
            if let Some(weights) = graph.weights() {
                write_number(&mut buffer, weights.get(arc));
            }
        }
        buffer.pop_if(|last| *last == b' ');
        buffer.push(b'\n');
    }
    buffer
}

/// Appends `number` and a space. A float loses a trailing `.0`, because METIS itself reads only integers.
#[inline(always)]
fn write_number(buffer: &mut Vec<u8>, number: Scalar) {
    match number {
        Scalar::Integer(integer) => buffer.extend(itoa::Buffer::new().format(integer as i64).as_bytes()),
        Scalar::Float(float) => {
            let mut formatter = ryu::Buffer::new();
            let digits = formatter.format(float);
            buffer.extend(digits.strip_suffix(".0").unwrap_or(digits).as_bytes());
        }
    }
    buffer.push(b' ');
}
