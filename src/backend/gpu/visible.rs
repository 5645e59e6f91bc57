//! Which adapters a process may use: each card once, and only those that its scheduler gave it.

use wgpu::{AdapterInfo, Backend, DeviceType};

/// Vulkan ignores these variables, in which Slurm and Dask name a task's cards. Each applies to one PCI vendor.
pub(super) const VARIABLES: [(&str, u32); 2] =
    [("CUDA_VISIBLE_DEVICES", 0x10de), ("ROCR_VISIBLE_DEVICES", 0x1002)];

/// Windows lists a card under DX12 as well as Vulkan.
pub(super) fn is_twin<'a>(adapter: &AdapterInfo, mut all: impl Iterator<Item = &'a AdapterInfo>) -> bool {
    let is_same = |other: &AdapterInfo| (other.vendor, other.device) == (adapter.vendor, adapter.device);
    adapter.backend == Backend::Dx12 && all.any(|other| other.backend == Backend::Vulkan && is_same(other))
}

/// Whether two adapters stand for one card. Two drivers may each offer it, as RADV and AMDVLK do.
pub(super) fn is_one_card(a: &AdapterInfo, b: &AdapterInfo) -> bool {
    // Under DX12, wgpu gives every card of a model the bus ID of the first.
    let has_bus_id = |one: &AdapterInfo| one.backend != Backend::Dx12 && !one.device_pci_bus_id.is_empty();
    if has_bus_id(a) && has_bus_id(b) {
        a.device_pci_bus_id == b.device_pci_bus_id && a.vendor == b.vendor
    } else {
        is_twin(a, [b].into_iter()) || is_twin(b, [a].into_iter())
    }
}

/// The indices in `adapters` of the vendor's cards that `list` names, in the order of `list`.
///
/// Each API's cards are numbered along the PCI bus. As in CUDA, the list ends at the first entry that names no card.
pub(super) fn granted(list: &str, vendor: u32, adapters: &[(&AdapterInfo, Option<u128>)]) -> Vec<usize> {
    let info = |at: usize| adapters[at].0;
    let has_uuid = |start: &str, at: usize| {
        let start = start.replace('-', "").to_lowercase();
        adapters[at].1.is_some_and(|uuid| !start.is_empty() && format!("{uuid:032x}").starts_with(&start))
    };
    let mut own = Vec::from_iter((0..adapters.len()).filter(|&at| info(at).vendor == vendor));
    own.sort_by_key(|&at| (info(at).backend as u8, &info(at).device_pci_bus_id));
    let mut places = Vec::new();
    for of_api in own.chunk_by(|&a, &b| info(a).backend == info(b).backend) {
        // A card that is listed twice has one number.
        let cards = Vec::from_iter(of_api.chunk_by(|&a, &b| is_one_card(info(a), info(b))));
        let find = |entry: &str| match entry.strip_prefix("GPU-") {
            None => cards.get(entry.parse::<usize>().ok()?),
            Some(start) => cards.iter().find(|card| card.iter().any(|&at| has_uuid(start, at))),
        };
        places.extend(list.split(',').map(str::trim).map_while(find).copied().flatten());
    }
    places
}

/// The indices of the adapters that a process may use unless the user names others.
///
/// A Slurm job may take only cards of `slurm_vendors`, the vendors whose variable is set. If that leaves it none of
/// the machine's cards the answer is `None`, because a software adapter must not quietly stand in for one.
pub(super) fn usable(adapters: &[&AdapterInfo], slurm_vendors: Option<&[u32]>) -> Option<Vec<usize>> {
    let is_software = |&at: &usize| adapters[at].device_type == DeviceType::Cpu;
    let is_granted = |&at: &usize| slurm_vendors.is_none_or(|vendors| vendors.contains(&adapters[at].vendor));
    let places = Vec::from_iter((0..adapters.len()).filter(|at| is_software(at) || is_granted(at)));
    (places.len() == adapters.len() || !places.iter().all(is_software)).then_some(places)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NVIDIA: u32 = VARIABLES[0].1;

    fn adapter(vendor: u32, backend: Backend, bus: &str) -> AdapterInfo {
        let info = AdapterInfo::new(DeviceType::DiscreteGpu, backend);
        AdapterInfo { vendor, device: 7, device_pci_bus_id: format!("0000:{bus}:00.0"), ..info }
    }

    #[test]
    fn a_task_gets_the_cards_that_its_variable_names() {
        let infos = [(NVIDIA, "c1"), (0x8086, "00"), (NVIDIA, "18"), (NVIDIA, "2a")]
            .map(|(vendor, bus)| adapter(vendor, Backend::Vulkan, bus));
        let adapters: Vec<_> = infos.iter().zip([0xab12_cd34_5678 << 80, 1, 2, 3].map(Some)).collect();
        for (list, expected) in [
            ("0", &[2][..]),
            ("2, 0", &[0, 2]),
            ("GPU-AB12cd34-56,1", &[0, 3]),
            ("1,3,0", &[3]),
            ("", &[]),
            ("-1", &[]),
            ("NoDevFiles", &[]),
            ("GPU-", &[]),
            ("MIG-ab12cd34", &[]),
        ] {
            assert_eq!(granted(list, NVIDIA, &adapters), expected, "{list}");
        }
    }

    #[test]
    fn a_slurm_job_takes_only_what_it_was_granted() {
        let software = AdapterInfo::new(DeviceType::Cpu, Backend::Vulkan);
        let all =
            [&adapter(0x1002, Backend::Vulkan, "01"), &adapter(NVIDIA, Backend::Vulkan, "02"), &software];
        assert_eq!(usable(&all, None), Some(vec![0, 1, 2]));
        assert_eq!(usable(&all, Some(&[NVIDIA])), Some(vec![1, 2]));
        assert_eq!(usable(&all, Some(&[])), None);
        assert_eq!(usable(&all[2..], Some(&[])), Some(vec![0]));
    }

    #[test]
    fn a_card_that_is_listed_twice_shifts_no_number() {
        let infos = ["18", "2a", "18", "c1"].map(|bus| adapter(NVIDIA, Backend::Vulkan, bus));
        let adapters = Vec::from_iter(infos.iter().map(|info| (info, None)));
        let found = ["0", "1", "2", "3"].map(|list| granted(list, NVIDIA, &adapters));
        assert_eq!(found, [&[0, 2][..], &[1], &[3], &[]]);
    }

    #[test]
    fn two_like_cards_on_windows_count_as_two() {
        let all = [
            adapter(NVIDIA, Backend::Vulkan, "01"),
            adapter(NVIDIA, Backend::Vulkan, "02"),
            // As wgpu reports them.
            adapter(NVIDIA, Backend::Dx12, "01"),
            adapter(NVIDIA, Backend::Dx12, "01"),
            adapter(0x8086, Backend::Dx12, "00"),
        ];
        assert_eq!(all.each_ref().map(|one| is_twin(one, all.iter())), [false, false, true, true, false]);
        assert!(!is_one_card(&all[0], &all[1]) && !is_one_card(&all[2], &all[3]));
        assert!(is_one_card(&all[1], &all[3]) && !is_one_card(&all[1], &all[4]));
        let adapters: Vec<_> = all.iter().map(|info| (info, None)).collect();
        assert_eq!(granted("1", NVIDIA, &adapters), [1, 3]);
    }
}
