//! The memory that this process may use.

use std::sync::LazyLock;

use sysinfo::{MemoryRefreshKind, Process, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};

/// The machine's memory in bytes, or the process's cgroup limit if that is lower.
pub(crate) static MEMORY: LazyLock<Option<u64>> = LazyLock::new(|| {
    let ram = MemoryRefreshKind::nothing().with_ram();
    let mut system = System::new_with_specifics(RefreshKind::nothing().with_memory(ram)).ok()?;
    let own = sysinfo::get_current_pid().ok()?;
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, ProcessRefreshKind::nothing());
    let limits = [system.process(own).and_then(Process::cgroup_limits), system.cgroup_limits()];
    let limits = limits.into_iter().flatten().map(|limits| limits.total_memory);
    limits.chain([system.total_memory()]).filter(|&bytes| bytes > 0).min()
});

/// Whether `resident` bytes fit in memory, and another `more` bytes can be allocated under any `ulimit`.
pub(crate) fn has_room(resident: usize, more: usize) -> bool {
    const SURELY_FITS: usize = 1 << 24;
    const PROGRAM: usize = 1 << 26;
    resident.max(more) < SURELY_FITS
        || (MEMORY.is_none_or(|memory| resident.saturating_add(PROGRAM) as u64 <= memory)
            && memmap2::MmapMut::map_anon(more.saturating_add(PROGRAM)).is_ok())
}
