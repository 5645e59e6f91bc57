//! What Vulkan knows of a card, and wgpu does not pass on.

#[derive(Debug, Clone, Copy)]
pub(super) struct Card {
    /// Its largest heap of its own memory.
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
