//! Allocation of the buffers that grow with the graph, atomic views of them, and prefetching.
//!
//! A failed allocation here ends the job with [`Error::OutOfMemory`] instead of aborting the process. Large
//! buffers get huge pages.

use std::sync::atomic::{AtomicU8, AtomicU32};

use bytemuck::Zeroable;

use super::job_context::unwind_with_error;
use crate::Error;

/// The available memory is checked only for buffers of at least this size. Filling one takes far longer
/// than the check.
const MIN_CHECKED_BYTES: usize = 32 << 20;

/// Allocates `len` zeros. The pages of a large buffer are mapped when a task first writes them.
pub fn alloc_zeroed<T: Zeroable>(len: usize) -> Vec<T> {
    check_available_memory::<T>(len);
    with_huge_pages(alloc_zeroed_lazy(len))
}

/// Allocates `len` zeros without huge pages, for a buffer of which only a small part may be written.
pub fn alloc_zeroed_lazy<T: Zeroable>(len: usize) -> Vec<T> {
    bytemuck::try_zeroed_vec(len).unwrap_or_else(|()| unwind_out_of_memory::<T>(len))
}

/// Allocates an empty vector. Capacity that is never used costs no physical memory.
pub fn alloc_with_capacity<T>(capacity: usize) -> Vec<T> {
    let mut buffer = Vec::new();
    buffer.try_reserve_exact(capacity).unwrap_or_else(|_| unwind_out_of_memory::<T>(capacity));
    with_huge_pages(buffer)
}

/// Ends the job with [`Error::OutOfMemory`] if `len` more items exceed the available physical memory.
pub(crate) fn check_available_memory<T>(len: usize) {
    let bytes = len.saturating_mul(size_of::<T>());
    if bytes >= MIN_CHECKED_BYTES
        && partita_memory::get_available_memory().is_some_and(|available| bytes as u64 > available)
    {
        unwind_out_of_memory::<T>(len);
    }
}

/// Returns a view through which several tasks can read and write `values` concurrently.
pub fn as_atomic_slice(values: &mut [u32]) -> &[AtomicU32] {
    const { assert!(align_of::<AtomicU32>() == align_of::<u32>()) };
    // SAFETY: `AtomicU32` has the size, alignment and bit validity of `u32`, and the exclusive
    // borrow rules out plain access for as long as the atomic view lives.
    unsafe { &*(values as *mut [u32] as *const [AtomicU32]) }
}

/// Like [`as_atomic_slice`], for bytes.
pub fn as_atomic_bytes(values: &mut [u8]) -> &[AtomicU8] {
    // SAFETY: `AtomicU8` has the layout of `u8`, and the borrow is exclusive.
    unsafe { &*(values as *mut [u8] as *const [AtomicU8]) }
}

/// Starts loading `values[index]` into the cache. An index out of range does nothing.
#[inline(always)]
pub fn prefetch<T>(values: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint. It reads nothing and cannot fault, whatever the address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(values.as_ptr().wrapping_add(index).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (values, index);
}

fn unwind_out_of_memory<T>(len: usize) -> ! {
    unwind_with_error(Error::OutOfMemory(len.saturating_mul(size_of::<T>())))
}

/// Requests huge pages, as NumPy does. One page fault then maps 2 MiB, and random reads have fewer TLB misses.
fn with_huge_pages<T>(buffer: Vec<T>) -> Vec<T> {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let address = buffer.as_ptr() as usize;
        let start = address.next_multiple_of(HUGE_PAGE);
        let end = (address + buffer.capacity() * size_of::<T>()) / HUGE_PAGE * HUGE_PAGE;
        if start < end {
            // SAFETY: the range lies inside the allocation, and this advice never changes contents.
            unsafe { libc::madvise(start as *mut _, end - start, libc::MADV_HUGEPAGE) };
        }
    }
    buffer
}
