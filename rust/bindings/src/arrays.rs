//! Borrows NumPy arrays as slices, and moves vectors into NumPy arrays, without copies.
//!
//! The core stores vertex indices and labels as `u32`, and Python sees the same memory as `int32`. A negative
//! value therefore reaches the core as an index above every valid one.

use std::borrow::Cow;

use bytemuck::{Pod, cast_slice, cast_vec};
use numpy::{Element, IntoPyArray, PyArray1, PyReadonlyArray1};
use partita_core::graph::{Offsets, Scalar, WeightArray, narrow_ids};
use pyo3::prelude::*;

/// An owned one-dimensional NumPy array.
pub type PyVector<T> = Py<PyArray1<T>>;

/// A NumPy array of vertex indices, labels or offsets.
#[derive(FromPyObject)]
pub enum PyIndexArray<'py> {
    Narrow(PyReadonlyArray1<'py, i32>),
    Wide(PyReadonlyArray1<'py, i64>),
}

/// The memory of a [`PyIndexArray`], which other threads may read without the GIL.
#[derive(Clone, Copy)]
pub enum IndexSlice<'a> {
    Narrow(&'a [i32]),
    Wide(&'a [i64]),
}

impl PyIndexArray<'_> {
    pub fn as_slice(&self) -> PyResult<IndexSlice<'_>> {
        Ok(match self {
            Self::Narrow(array) => IndexSlice::Narrow(array.as_slice()?),
            Self::Wide(array) => IndexSlice::Wide(array.as_slice()?),
        })
    }
}

impl<'a> IndexSlice<'a> {
    pub fn len(self) -> usize {
        match self {
            Self::Narrow(values) => values.len(),
            Self::Wide(values) => values.len(),
        }
    }

    pub fn as_offsets(self) -> Offsets<'a> {
        match self {
            Self::Narrow(values) => Offsets::Narrow(cast_slice(values).into()),
            Self::Wide(values) => Offsets::Wide(cast_slice(values).into()),
        }
    }

    /// Returns the values as `u32`. 32-bit values are borrowed, and the core checks their range. 64-bit values
    /// are copied after a check that they are below `bound`, whose error names `parameter`.
    pub fn to_ids(self, parameter: &str, bound: usize) -> partita_core::Result<Cow<'a, [u32]>> {
        Ok(match self {
            Self::Narrow(values) => cast_slice(values).into(),
            Self::Wide(values) => narrow_ids(parameter, values, bound)?.into(),
        })
    }
}

/// A NumPy array of weights. The variants are tried in this order.
#[derive(FromPyObject)]
pub enum PyWeightArray<'py> {
    F64(PyReadonlyArray1<'py, f64>),
    I64(PyReadonlyArray1<'py, i64>),
    F32(PyReadonlyArray1<'py, f32>),
    I32(PyReadonlyArray1<'py, i32>),
}

impl PyWeightArray<'_> {
    pub fn as_weights(&self) -> PyResult<WeightArray<'_>> {
        Ok(match self {
            Self::F64(array) => WeightArray::F64(array.as_slice()?.into()),
            Self::I64(array) => WeightArray::I64(array.as_slice()?.into()),
            Self::F32(array) => WeightArray::F32(array.as_slice()?.into()),
            Self::I32(array) => WeightArray::I32(array.as_slice()?.into()),
        })
    }
}

/// A Python number, which stays exact if it is an integer that fits in 64 bits.
#[derive(Clone, Copy, FromPyObject)]
pub enum PyScalar {
    Integer(i64),
    Float(f64),
}

impl From<PyScalar> for Scalar {
    fn from(scalar: PyScalar) -> Self {
        match scalar {
            PyScalar::Integer(value) => Self::Integer(value.into()),
            PyScalar::Float(value) => Self::Float(value),
        }
    }
}

/// Borrows an `int32` array of vertex indices or labels.
pub fn as_id_slice<'a>(array: &'a PyReadonlyArray1<i32>) -> PyResult<&'a [u32]> {
    Ok(cast_slice(array.as_slice()?))
}

/// Borrows an array that may be `None`.
pub fn as_optional_slice<'a, T: Element>(
    array: &'a Option<PyReadonlyArray1<T>>,
) -> PyResult<Option<&'a [T]>> {
    Ok(array.as_ref().map(PyReadonlyArray1::as_slice).transpose()?)
}

/// Moves `values` into a NumPy array.
pub fn into_array<T: Element>(py: Python<'_>, values: Vec<T>) -> PyVector<T> {
    values.into_pyarray(py).unbind()
}

/// Moves vertex indices or labels into an `int32` array.
pub fn into_id_array(py: Python<'_>, ids: Vec<u32>) -> PyVector<i32> {
    into_array(py, cast_vec(ids))
}

/// Returns the CSR offsets, which start with 0, of the rows that end at `row_ends`.
pub fn make_offset_array(py: Python<'_>, row_ends: impl IntoIterator<Item = usize>) -> PyVector<i64> {
    into_array(py, [0].into_iter().chain(row_ends).map(|offset| offset as i64).collect())
}

/// Clears the `writeable` flag of a NumPy array.
pub fn make_readonly(array: Bound<'_, PyAny>) -> PyResult<Py<PyAny>> {
    array.call_method1(pyo3::intern!(array.py(), "setflags"), (false,))?;
    Ok(array.unbind())
}

/// Moves owned `values` into a read-only array of `T`. Borrowed values give `None`.
pub fn into_readonly_array<S: Pod, T: Pod + Element>(
    py: Python<'_>,
    values: Cow<'_, [S]>,
) -> PyResult<Option<Py<PyAny>>> {
    let Cow::Owned(values) = values else { return Ok(None) };
    make_readonly(cast_vec::<S, T>(values).into_pyarray(py).into_any()).map(Some)
}

/// Moves owned `weights` into a read-only array of their type. Borrowed weights give `None`.
pub fn into_readonly_weight_array(py: Python<'_>, weights: WeightArray<'_>) -> PyResult<Option<Py<PyAny>>> {
    match weights {
        WeightArray::I32(values) => into_readonly_array::<_, i32>(py, values),
        WeightArray::I64(values) => into_readonly_array::<_, i64>(py, values),
        WeightArray::F32(values) => into_readonly_array::<_, f32>(py, values),
        WeightArray::F64(values) => into_readonly_array::<_, f64>(py, values),
    }
}
