//! The GPUs of this machine, and the choice among them.

use std::path::Path;
use std::sync::LazyLock;

use wgpu::DeviceType;

use super::visible::{self, VARIABLES};
use crate::error::{Result, excerpt, input_error, run_error};

/// Past this share of a card's memory a new buffer is refused, because the driver might page or lose the device.
const MOST_MEMORY_PERCENT: u8 = 95;

/// Some drivers do not survive being loaded twice, so the process keeps one instance. Validation layers stay off
/// so that debug builds compile shaders as release builds do.
static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(|| {
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    let mut descriptor =
        wgpu::InstanceDescriptor { flags: wgpu::InstanceFlags::empty(), ..descriptor }.with_env();
    descriptor.memory_budget_thresholds.for_resource_creation = Some(MOST_MEMORY_PERCENT);
    wgpu::Instance::new(descriptor)
});

#[derive(Clone)]
pub(crate) struct Adapter {
    pub(super) handle: wgpu::Adapter,
    pub info: wgpu::AdapterInfo,
    card: Option<Card>,
}

impl Adapter {
    /// Each card that this process may use, the most promising first.
    pub fn all() -> Vec<Self> {
        Self::without_twins(&Self::with_twins())
    }

    /// Loading the drivers takes a hundred megabytes, which is wasted where Linux shows no card at all.
    pub fn may_have_hardware() -> bool {
        const NODES: [&str; 6] = ["dri", "nvidiactl", "dxg", "nvmap", "mali0", "kgsl-3d0"];
        !cfg!(target_os = "linux") || NODES.iter().any(|node| Path::new("/dev").join(node).exists())
    }

    fn without_twins(all: &[Self]) -> Vec<Self> {
        let is_twin = |adapter: &Self| visible::is_twin(&adapter.info, all.iter().map(|other| &other.info));
        all.iter().filter(|adapter| !is_twin(adapter)).cloned().collect()
    }

    fn with_twins() -> Vec<Self> {
        let handles = pollster::block_on(INSTANCE.enumerate_adapters(wgpu::Backends::PRIMARY));
        let adapter =
            |handle: wgpu::Adapter| Self { info: handle.get_info(), card: Card::of(&handle), handle };
        let mut adapters: Vec<_> = handles.into_iter().map(adapter).collect();
        for (_, vendor, list) in restrictions() {
            let cards: Vec<_> =
                adapters.iter().map(|one| (&one.info, one.card.map(|card| card.uuid))).collect();
            let granted = visible::granted(&list, vendor, &cards).into_iter().map(|at| &adapters[at]);
            adapters =
                granted.chain(adapters.iter().filter(|one| one.info.vendor != vendor)).cloned().collect();
        }
        adapters.sort_by_key(|adapter| match adapter.info.device_type {
            DeviceType::DiscreteGpu => 0,
            DeviceType::IntegratedGpu => 1,
            DeviceType::VirtualGpu | DeviceType::Other => 2,
            DeviceType::Cpu => 3,
        });
        adapters
    }

    /// The adapters that `--device` names, each card once. Without it, the first that this process was granted.
    pub fn choose(wanted: Option<&str>) -> Result<Vec<Self>> {
        let all = Self::with_twins();
        let listed = Self::without_twins(&all);
        let restriction = |(name, _, list): (_, _, String)| format!(" ({name} is `{}`)", excerpt(&list));
        let within: String = restrictions().map(restriction).collect();
        let find = |wanted: &str| match wanted.parse::<usize>() {
            Ok(number) if number < listed.len() => Some(&listed[number]),
            // A longer number may be part of a name, as in `4090`.
            Ok(..100) => None,
            _ => {
                all.iter().find(|adapter| adapter.describe().to_lowercase().contains(&wanted.to_lowercase()))
            }
        };
        let unmatched = |wanted: &str| {
            let wanted = excerpt(wanted);
            input_error!("--device `{wanted}` matches no adapter{within}; `streamsweep devices` lists them")
        };
        let is_slurm_job = std::env::var_os("SLURM_JOB_ID").is_some();
        let vendors = Vec::from_iter(restrictions().map(|(_, vendor, _)| vendor));
        let granted = || {
            let infos = Vec::from_iter(listed.iter().map(|adapter| &adapter.info));
            let places = visible::usable(&infos, is_slurm_job.then_some(&vendors)).ok_or_else(|| {
                run_error!(
                    "Slurm has granted this job no GPU{within}; ask for one with --gpus, name one with --device, or use \
                     --backend=cpu"
                )
            });
            places.map(|places| places.into_iter().map(|at| &listed[at]))
        };
        let chosen = match wanted {
            None | Some("first") => granted()?.take(1).collect(),
            Some("all") => granted()?.collect(),
            // A name may have a comma in it.
            Some(wanted) if let Some(adapter) = find(wanted) => vec![adapter],
            Some(list) => {
                let find =
                    |item: &str| find(item).filter(|_| !item.is_empty()).ok_or_else(|| unmatched(item));
                list.split(',').map(str::trim).map(find).collect::<Result<_>>()?
            }
        };
        if chosen.is_empty() {
            return Err(run_error!(
                "no GPU adapter was found{within}; install a Vulkan, Metal or DX12 driver, or use --backend=cpu. In an \
                 NVIDIA container, add `graphics` to NVIDIA_DRIVER_CAPABILITIES"
            ));
        }
        let is_new = |&(at, adapter): &(usize, &&Self)| {
            !chosen[..at].iter().any(|other| other.is_one_card_with(adapter))
        };
        Ok(chosen.iter().enumerate().filter(is_new).map(|(_, &adapter)| adapter.clone()).collect())
    }

    fn is_one_card_with(&self, other: &Self) -> bool {
        self.handle == other.handle || visible::is_one_card(&self.info, &other.info)
    }

    /// Bytes of device memory, which only Vulkan reports.
    pub fn memory(&self) -> Option<u64> {
        self.card.map(|card| card.memory)
    }

    pub fn is_software(&self) -> bool {
        self.info.device_type == DeviceType::Cpu
    }

    /// The most bytes in a storage binding, and in workgroup memory.
    pub fn binding_and_workgroup_bytes(&self) -> (u64, u32) {
        (self.limits().max_storage_buffer_binding_size, self.limits().max_compute_workgroup_storage_size)
    }

    pub fn limits(&self) -> wgpu::Limits {
        self.handle.limits()
    }

    pub fn driver(&self) -> String {
        format!("{} {}", self.info.driver, self.info.driver_info).trim().into()
    }

    pub fn describe(&self) -> String {
        let kind = if self.is_software() { "software" } else { "hardware" };
        format!("{}, {kind}, {}, {}", self.info.name, self.info.backend, self.driver())
    }
}

/// Each device-visibility variable that is set, with its vendor and its list of cards.
fn restrictions() -> impl Iterator<Item = (&'static str, u32, String)> {
    VARIABLES.into_iter().filter_map(|(name, vendor)| Some((name, vendor, std::env::var(name).ok()?)))
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Card {
    /// Bytes in the card's largest device-local heap.
    pub memory: u64,
    /// As `nvidia-smi` gives it.
    pub uuid: u128,
}

impl Card {
    #[cfg(target_vendor = "apple")]
    pub fn of(_: &wgpu::Adapter) -> Option<Self> {
        None
    }

    #[cfg(not(target_vendor = "apple"))]
    #[allow(unsafe_code)]
    pub fn of(adapter: &wgpu::Adapter) -> Option<Self> {
        use ash::vk;
        let mut identity = vk::PhysicalDeviceIDProperties::default();
        // SAFETY: the handles are only read, while the guard keeps them alive. The second query needs Vulkan 1.1.
        let memory = unsafe {
            let adapter = adapter.as_hal::<wgpu::hal::api::Vulkan>()?;
            let (shared, card) = (adapter.shared_instance(), adapter.raw_physical_device());
            let version = adapter.physical_device_capabilities().properties().api_version;
            if version.min(shared.instance_api_version()) >= vk::API_VERSION_1_1 {
                let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut identity);
                shared.raw_instance().get_physical_device_properties2(card, &mut properties);
            }
            shared.raw_instance().get_physical_device_memory_properties(card)
        };
        let heaps = memory.memory_heaps_as_slice().iter();
        let own = heaps.filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        Some(Self {
            memory: own.map(|heap| heap.size).max()?,
            uuid: u128::from_be_bytes(identity.device_uuid),
        })
    }
}
