//! Queries the memory limits of the process, and maps pages.
//!
//! Linux overcommits memory, and kills the process when it touches more pages than there are. Other systems
//! swap or fail the allocation, so the queries are implemented for Linux only.

use std::path::Path;

/// Whether a small allocation can fail, which is the case under a limit on address space or data size.
pub fn can_allocations_fail() -> bool {
    #[cfg(target_os = "linux")]
    return [libc::RLIMIT_AS, libc::RLIMIT_DATA].into_iter().any(|resource| {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the call only writes to `limit`.
        unsafe { libc::getrlimit(resource, &mut limit) };
        limit.rlim_cur != libc::RLIM_INFINITY
    });
    #[cfg(not(target_os = "linux"))]
    false
}

/// Maps `size` bytes. It bypasses `malloc`, which might keep a freed block in the arena of one thread.
pub(super) fn map_pages(size: usize) -> Option<*mut usize> {
    #[cfg(target_os = "linux")]
    {
        let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping touches no other memory.
        let block =
            unsafe { libc::mmap(std::ptr::null_mut(), size, access, kind | libc::MAP_NORESERVE, -1, 0) };
        (block != libc::MAP_FAILED).then_some(block.cast())
    }
    #[cfg(not(target_os = "linux"))]
    {
        let _ = size;
        None
    }
}

/// # Safety
///
/// `block` came from [`map_pages`] with this `size`, and is not used again.
pub(super) unsafe fn unmap_pages(block: *mut usize, size: usize) {
    #[cfg(target_os = "linux")]
    // SAFETY: the caller guarantees that this is an unused mapping of `size` bytes.
    unsafe {
        libc::munmap(block.cast(), size)
    };
    #[cfg(not(target_os = "linux"))]
    let _ = (block, size);
}

/// Returns how many more bytes this process can use under the limits of the machine and of its control groups,
/// ignoring other processes. Returns `None` if that is unknown.
pub fn get_available_memory() -> Option<u64> {
    let read = |path: &Path| std::fs::read_to_string(path).ok();
    let [meminfo, status, cgroups] =
        ["meminfo", "self/status", "self/cgroup"].map(|name| read(&Path::new("/proc").join(name)));
    compute_available_memory(&meminfo?, &status?, &cgroups.unwrap_or_default(), read)
}

fn compute_available_memory(
    meminfo: &str,
    status: &str,
    cgroups: &str,
    read: impl Fn(&Path) -> Option<String>,
) -> Option<u64> {
    let parse_bytes = |text: &str, key: &str| {
        let kibibytes = text.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?;
        Some(1024 * kibibytes.parse::<u64>().ok()?)
    };
    let mut limit = parse_bytes(meminfo, "MemTotal:")?;
    for (controllers, group) in cgroups.lines().filter_map(|line| line.split_once(':')?.1.split_once(":/")) {
        let (root, file) = match controllers {
            "" => ("/sys/fs/cgroup", "memory.max"),
            "memory" => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
            _ => continue,
        };
        let files = Path::new(group).ancestors().map(|group| Path::new(root).join(group).join(file));
        limit = files.filter_map(|file| read(&file)?.trim().parse().ok()).fold(limit, u64::min);
    }
    // A sixteenth of the limit is left for kernel tables and program code.
    let usable = limit - limit / 16 + parse_bytes(meminfo, "SwapTotal:")?;
    Some(usable.saturating_sub(parse_bytes(status, "RssAnon:")?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_smallest_limit_applies() {
        let (meminfo, status) = ("MemTotal:  1600 kB\nSwapTotal: 0 kB\n", "RssAnon:\t 100 kB\n");
        let read = |path: &Path| match path.to_str()?.replace('\\', "/").as_str() {
            "/sys/fs/cgroup/jobs/7/memory.max" => Some("max\n".into()),
            "/sys/fs/cgroup/jobs/memory.max" => Some("819200\n".into()),
            "/sys/fs/cgroup/memory/memory.limit_in_bytes" => Some("327680\n".into()),
            _ => None,
        };
        let get_available_kib =
            |cgroups| compute_available_memory(meminfo, status, cgroups, read).map(|bytes| bytes / 1024);
        assert_eq!(
            ["", "0::/jobs/7\n", "5:cpu:/\n4:memory:/a\n"].map(get_available_kib),
            [1400, 650, 200].map(Some)
        );
    }
}
