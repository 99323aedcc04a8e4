//! Lets a job survive a failed allocation, on which Rust would abort the process.
//!
//! An allocator must not unwind. Each job therefore maps an [`EmergencyReserve`] that it never uses. When an
//! allocation fails, [`Allocator`] unmaps all reserves and retries. Each running job then sees
//! [`get_failed_allocation_size`] at its next interruption check, and ends with an error.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::SeqCst};

use crate::system::{self, can_allocations_fail};

/// The reserves of the running jobs. The first word of a block is its size. The thread that replaces a
/// pointer here by null owns the block. Jobs beyond the length of this table run without a reserve.
static RESERVES: [AtomicPtr<usize>; 64] = [const { AtomicPtr::new(null_mut()) }; 64];
static RETRY_LOCK: Mutex<()> = Mutex::new(());
static RESERVE_COUNT: AtomicUsize = AtomicUsize::new(0);
/// The size of the failed allocation, or 0. It is reset when the last reserve is dropped.
static FAILED_SIZE: AtomicUsize = AtomicUsize::new(0);

/// The system allocator, with one retry after the release of all [`EmergencyReserve`]s. A program installs it
/// as its `#[global_allocator]`.
pub struct Allocator;

// SAFETY: every call goes to `System` with the caller's arguments. A failed call changes nothing, so it
// can be made again.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds the contract of `GlobalAlloc`.
        allocate_with_retry(layout.size(), || unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds the contract of `GlobalAlloc`.
        allocate_with_retry(layout.size(), || unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller upholds the contract of `GlobalAlloc`.
        allocate_with_retry(size, || unsafe { System.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller upholds the contract of `GlobalAlloc`.
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline(always)]
fn allocate_with_retry(size: usize, allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let block = allocate();
    if block.is_null() { release_reserves_and_retry(size, &allocate) } else { block }
}

#[cold]
fn release_reserves_and_retry(size: usize, allocate: &dyn Fn() -> *mut u8) -> *mut u8 {
    // Threads that fail concurrently must wait until the first one has released the reserves.
    let _guard = RETRY_LOCK.lock();
    if RESERVE_COUNT.load(SeqCst) > 0 {
        FAILED_SIZE.store(size, SeqCst);
    }
    RESERVES.iter().for_each(|slot| release_block(slot.swap(null_mut(), SeqCst)));
    allocate()
}

fn release_block(block: *mut usize) {
    if !block.is_null() {
        // SAFETY: `EmergencyReserve::new` mapped it with this size, and the caller took it from its slot.
        unsafe { system::unmap_pages(block, block.read()) };
    }
}

/// Address space for the allocations of a job between a failure and its next interruption check. Nothing is
/// mapped unless [`can_allocations_fail`] holds.
pub struct EmergencyReserve(Option<(&'static AtomicPtr<usize>, *mut usize)>);

impl EmergencyReserve {
    /// Maps `size` bytes until the reserve is dropped. Returns `None` if they are not available.
    pub fn new(size: usize) -> Option<Self> {
        if !can_allocations_fail() {
            return Some(Self(None));
        }
        let size = size.max(size_of::<usize>());
        let block = system::map_pages(size)?;
        // SAFETY: the block is aligned for a `usize`, and at least as large.
        unsafe { block.write(size) };
        let Some(slot) =
            RESERVES.iter().find(|slot| slot.compare_exchange(null_mut(), block, SeqCst, SeqCst).is_ok())
        else {
            release_block(block);
            return Some(Self(None));
        };
        if RESERVE_COUNT.fetch_add(1, SeqCst) == 0 {
            FAILED_SIZE.store(0, SeqCst);
        }
        Some(Self(Some((slot, block))))
    }
}

impl Drop for EmergencyReserve {
    fn drop(&mut self) {
        let Some((slot, block)) = self.0 else { return };
        release_block(slot.compare_exchange(block, null_mut(), SeqCst, SeqCst).unwrap_or(null_mut()));
        if RESERVE_COUNT.fetch_sub(1, SeqCst) == 1 {
            FAILED_SIZE.store(0, SeqCst);
        }
    }
}

/// Returns the size of the allocation that failed, if the reserves of the running jobs have been released.
#[inline]
pub fn get_failed_allocation_size() -> Option<usize> {
    Some(FAILED_SIZE.load(SeqCst)).filter(|&size| size > 0)
}
