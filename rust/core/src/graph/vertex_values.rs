//! Vertex weights and vertex sizes.

use super::weights::{Scalar, WeightArray, WeightSum, with_weight};
use crate::Result;
use crate::error::bail_invalid;
use crate::runtime::parallel;

/// Non-negative values for the vertices, in one or more columns. They are copied, because they are small
/// compared to the edges. A column whose values are all integral is stored as integers.
#[derive(Clone, Debug)]
pub struct VertexValues {
    columns: Vec<WeightArray<'static>>,
}

impl VertexValues {
    /// Copies `values`, a row-major matrix with `n` rows and `column_count` columns. Errors call it `name`.
    pub fn new(name: &str, values: &WeightArray, n: usize, column_count: usize) -> Result<Self> {
        if column_count == 0 || values.len() != n.saturating_mul(column_count) {
            bail_invalid!(
                "{name} has {} entries, but the graph has {n} vertices",
                values.len() / column_count.max(1)
            );
        }
        let get_column = |column| {
            with_weight!(Some(values), |get_value| copy_column(name, n, |v| get_value(
                v * column_count + column
            )))
        };
        Ok(Self { columns: (0..column_count).map(get_column).collect::<Result<_>>()? })
    }

    /// One array for each column, as 64-bit integers or floats.
    pub fn columns(&self) -> &[WeightArray<'static>] {
        &self.columns
    }
}

fn copy_column<T: WeightSum>(
    name: &str,
    n: usize,
    get_value: impl Fn(usize) -> T + Sync,
) -> Result<WeightArray<'static>> {
    if let Some(v) = parallel::find_first(n, |v| !(0.0..f64::INFINITY).contains(&get_value(v).to_f64())) {
        bail_invalid!("{name}[{v}] is {}; it must be finite and not negative", get_value(v).to_scalar());
    }
    let to_integer = |v: usize| match get_value(v).to_scalar() {
        Scalar::Integer(integer) => Some(integer as i64),
        Scalar::Float(float) => {
            Some(float as i64).filter(|&integer| integer < i64::MAX && integer as f64 == float)
        }
    };
    if parallel::find_first(n, |v| to_integer(v).is_none()).is_none() {
        return Ok(WeightArray::I64(parallel::tabulate(n, |v| to_integer(v).unwrap_or(0)).into()));
    }
    let floats = parallel::tabulate(n, |v| get_value(v).to_f64());
    if floats.iter().sum::<f64>().is_infinite() {
        bail_invalid!("the sum of {name} overflows a 64-bit float; scale them down");
    }
    Ok(WeightArray::F64(floats.into()))
}
