//! Which adapters a process may use: each card once, and only those that its scheduler gave it.

use wgpu::{AdapterInfo, Backend};

/// Vulkan ignores these variables, in which Slurm and Dask name a task's cards. Each binds one PCI vendor.
pub(super) const VARIABLES: [(&str, u32); 2] =
    [("CUDA_VISIBLE_DEVICES", 0x10de), ("ROCR_VISIBLE_DEVICES", 0x1002)];

/// Windows lists a card under DX12 as well as Vulkan.
pub(super) fn is_twin<'a>(adapter: &AdapterInfo, mut all: impl Iterator<Item = &'a AdapterInfo>) -> bool {
    let is_same = |other: &AdapterInfo| (other.vendor, other.device) == (adapter.vendor, adapter.device);
    adapter.backend == Backend::Dx12 && all.any(|other| other.backend == Backend::Vulkan && is_same(other))
}

/// Two drivers may each offer one card, as RADV and AMDVLK do.
pub(super) fn is_one_card(a: &AdapterInfo, b: &AdapterInfo) -> bool {
    match (&a.device_pci_bus_id[..], &b.device_pci_bus_id[..]) {
        ("", _) | (_, "") => is_twin(a, [b].into_iter()) || is_twin(b, [a].into_iter()),
        (here, there) => here == there && a.vendor == b.vendor,
    }
}

/// The places among `adapters` of the vendor's cards that `list` names, in its order.
///
/// Each API's cards are numbered along the PCI bus. As in CUDA, the list ends at the first entry that names no card.
pub(super) fn granted(list: &str, vendor: u32, adapters: &[(&AdapterInfo, Option<u128>)]) -> Vec<usize> {
    let mut cards: Vec<_> = (0..adapters.len()).filter(|&at| adapters[at].0.vendor == vendor).collect();
    cards.sort_by_key(|&at| (adapters[at].0.backend as u8, &adapters[at].0.device_pci_bus_id));
    let find = |entry: &str, cards: &[usize]| match entry.trim().strip_prefix("GPU-") {
        None => cards.get(entry.trim().parse::<usize>().ok()?).copied(),
        Some(uuid) => {
            let start = uuid.replace('-', "").to_lowercase();
            let fits = |uuid: u128| !start.is_empty() && format!("{uuid:032x}").starts_with(&start);
            cards.iter().copied().find(|&at| adapters[at].1.is_some_and(fits))
        }
    };
    let by_api = cards.chunk_by(|&a, &b| adapters[a].0.backend == adapters[b].0.backend);
    by_api.flat_map(|cards| list.split(',').map_while(move |entry| find(entry, cards))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const NVIDIA: u32 = VARIABLES[0].1;

    fn adapter(vendor: u32, backend: Backend, bus: &str) -> AdapterInfo {
        let info = AdapterInfo::new(wgpu::DeviceType::DiscreteGpu, backend);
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
    fn two_like_cards_on_windows_count_as_two() {
        let all = [
            adapter(NVIDIA, Backend::Vulkan, "01"),
            adapter(NVIDIA, Backend::Vulkan, "02"),
            adapter(NVIDIA, Backend::Dx12, "01"),
            adapter(NVIDIA, Backend::Dx12, "02"),
            adapter(0x8086, Backend::Dx12, "00"),
        ];
        assert_eq!(all.each_ref().map(|one| is_twin(one, all.iter())), [false, false, true, true, false]);
        assert_eq!(all.each_ref().map(|one| is_one_card(one, &all[1])), [false, true, false, true, false]);
        let adapters: Vec<_> = all.iter().map(|info| (info, None)).collect();
        assert_eq!(granted("1", NVIDIA, &adapters), [1, 3]);
    }
}
