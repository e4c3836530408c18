//! What a device is and can do.

use std::fmt;

use super::archs::{FeatureSet, TargetArchs};
use crate::backend;
use crate::types::device_id::DeviceId;
use crate::types::error::Result;

/// The description of a device. It prints in full, and as one line with `{:#}`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias = "printCudaDeviceInfo", alias = "printShortCudaDeviceInfo")]
#[non_exhaustive]
pub struct DeviceInfo {
    /// Which device this is.
    #[doc(alias = "deviceID")]
    pub id: DeviceId,
    /// The product's name, or the CPU's thread count.
    pub name: String,
    /// The size of its memory in bytes. For the CPU, only Linux tells.
    #[doc(alias = "totalGlobalMem")]
    pub total_memory: Option<usize>,
    /// What only a GPU has.
    pub gpu: Option<GpuInfo>,
}

/// Who may use a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ComputeMode {
    /// Any number of processes.
    Default,
    /// One thread. Current drivers no longer have this mode.
    Exclusive,
    /// Nobody.
    Prohibited,
    /// One process.
    ExclusiveProcess,
}

/// A property that is made from the driver's answers.
trait FromAttributes<const N: usize> {
    fn from_attributes(values: [u32; N]) -> Self;
}

impl FromAttributes<1> for u32 {
    fn from_attributes([value]: [u32; 1]) -> Self {
        value
    }
}

impl FromAttributes<1> for bool {
    fn from_attributes([value]: [u32; 1]) -> Self {
        value != 0
    }
}

impl FromAttributes<1> for ComputeMode {
    fn from_attributes([value]: [u32; 1]) -> Self {
        match value {
            0 => Self::Default,
            1 => Self::Exclusive,
            2 => Self::Prohibited,
            _ => Self::ExclusiveProcess,
        }
    }
}

impl<const N: usize> FromAttributes<N> for [u32; N] {
    fn from_attributes(values: [u32; N]) -> Self {
        values
    }
}

/// Each line is a field, the numbers of its `CUdevice_attribute`s, its OpenCV name and its meaning.
macro_rules! properties {
    ($($field:ident: $type:ty = [$($attribute:literal),+] $alias:literal $doc:literal;)*) => {
        /// The properties of a GPU, as its driver reports them. One that it does not know is 0.
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct GpuInfo {
            /// The newest CUDA version that the driver supports, such as 12040 for 12.4.
            pub driver_version: u32,
            $(#[doc = $doc] #[doc(alias = $alias)] pub $field: $type,)*
        }

        impl GpuInfo {
            #[cfg_attr(not(feature = "driver"), expect(dead_code, reason = "only a GPU has these"))]
            pub(crate) fn query(driver_version: u32, attribute: impl Fn(u32) -> Result<u32>) -> Result<Self> {
                Ok(Self { driver_version, $($field: FromAttributes::from_attributes([$(attribute($attribute)?),+]),)* })
            }

            fn properties(&self) -> impl Iterator<Item = (&'static str, &dyn fmt::Debug)> {
                [$((stringify!($field), &self.$field as &dyn fmt::Debug)),*].into_iter()
            }
        }
    };
}

properties! {
    major_version: u32 = [75] "majorVersion" "The first number of the compute capability.";
    minor_version: u32 = [76] "minorVersion" "The second number of the compute capability.";
    multiprocessor_count: u32 = [16] "multiProcessorCount" "The number of multiprocessors.";
    clock_rate_khz: u32 = [13] "clockRate" "The peak clock of the multiprocessors.";
    memory_clock_rate_khz: u32 = [36] "memoryClockRate" "The peak clock of the memory.";
    memory_bus_width_bits: u32 = [37] "memoryBusWidth" "The width of the memory bus.";
    l2_cache_bytes: u32 = [38] "l2CacheSize" "The size of the L2 cache.";
    constant_memory_bytes: u32 = [9] "totalConstMem" "The size of constant memory.";
    shared_memory_per_block_bytes: u32 = [8] "sharedMemPerBlock" "The most shared memory for a block.";
    registers_per_block: u32 = [12] "regsPerBlock" "The most 32-bit registers for a block.";
    warp_size: u32 = [10] "warpSize" "Threads in a warp.";
    max_threads_per_block: u32 = [1] "maxThreadsPerBlock" "The most threads in a block.";
    max_threads_per_multiprocessor: u32 = [39] "maxThreadsPerMultiProcessor" "The most resident threads.";
    max_block_size: [u32; 3] = [2, 3, 4] "maxThreadsDim" "The most threads along x, y and z.";
    max_grid_size: [u32; 3] = [5, 6, 7] "maxGridSize" "The most blocks along x, y and z.";
    max_pitch_bytes: u32 = [11] "memPitch" "The greatest pitch of the driver's own copies.";
    async_engine_count: u32 = [40] "asyncEngineCount" "Copies that can run beside kernels.";
    concurrent_kernels: bool = [31] "concurrentKernels" "Whether kernels can run side by side.";
    kernel_timeout: bool = [17] "kernelExecTimeoutEnabled" "Whether a long kernel is stopped.";
    integrated: bool = [18] "cudaDevAttrIntegrated" "Whether it shares the host's memory.";
    can_map_host_memory: bool = [19] "canMapHostMemory" "Whether kernels can access host memory.";
    unified_addressing: bool = [41] "unifiedAddressing" "Whether it shares the host's addresses.";
    memory_pools: bool = [115] "memoryPoolsSupported" "Whether it allocates in stream order.";
    ecc_enabled: bool = [32] "ECCEnabled" "Whether its memory corrects errors.";
    tcc_driver: bool = [35] "tccDriver" "Whether it runs Windows's compute-only driver.";
    compute_mode: ComputeMode = [20] "computeMode" "Who may use it.";
    pci_domain_id: u32 = [50] "pciDomainID" "Its PCI domain.";
    pci_bus_id: u32 = [33] "pciBusID" "Its PCI bus.";
    pci_device_id: u32 = [34] "pciDeviceID" "Its PCI slot.";
    texture_alignment: u32 = [14] "textureAlignment" "The alignment of a texture, in bytes.";
    texture_pitch_alignment: u32 = [51] "texturePitchAlignment" "That of a texture's pitch.";
    max_texture_1d: u32 = [21] "maxTexture1D" "Width.";
    max_texture_1d_mipmap: u32 = [77] "maxTexture1DMipmap" "Width.";
    max_texture_1d_linear: u32 = [69] "maxTexture1DLinear" "Width.";
    max_texture_1d_layered: [u32; 2] = [42, 43] "maxTexture1DLayered" "Width and layers.";
    max_texture_2d: [u32; 2] = [22, 23] "maxTexture2D" "Width and height.";
    max_texture_2d_mipmap: [u32; 2] = [73, 74] "maxTexture2DMipmap" "Width and height.";
    max_texture_2d_linear: [u32; 3] = [70, 71, 72] "maxTexture2DLinear" "Width, height and pitch.";
    max_texture_2d_gather: [u32; 2] = [45, 46] "maxTexture2DGather" "Width and height.";
    max_texture_2d_layered: [u32; 3] = [27, 28, 29] "maxTexture2DLayered" "Width, height and layers.";
    max_texture_3d: [u32; 3] = [24, 25, 26] "maxTexture3D" "Width, height and depth.";
    max_texture_cubemap: u32 = [52] "maxTextureCubemap" "Side.";
    max_texture_cubemap_layered: [u32; 2] = [53, 54] "maxTextureCubemapLayered" "Side and layers.";
    surface_alignment: u32 = [30] "surfaceAlignment" "The alignment of a surface, in bytes.";
    max_surface_1d: u32 = [55] "maxSurface1D" "Width.";
    max_surface_1d_layered: [u32; 2] = [61, 62] "maxSurface1DLayered" "Width and layers.";
    max_surface_2d: [u32; 2] = [56, 57] "maxSurface2D" "Width and height.";
    max_surface_2d_layered: [u32; 3] = [63, 64, 65] "maxSurface2DLayered" "Width, height and layers.";
    max_surface_3d: [u32; 3] = [58, 59, 60] "maxSurface3D" "Width, height and depth.";
    max_surface_cubemap: u32 = [66] "maxSurfaceCubemap" "Side.";
    max_surface_cubemap_layered: [u32; 2] = [67, 68] "maxSurfaceCubemapLayered" "Side and layers.";
}

impl DeviceInfo {
    /// Describes any device, without starting it.
    pub fn query(id: DeviceId) -> Result<Self> {
        backend::outside_callback()?;
        backend::describe(id)
    }

    /// Whether it is a GPU that has `features`.
    #[doc(alias = "deviceSupports")]
    pub fn supports(&self, features: FeatureSet) -> bool {
        self.gpu.as_ref().is_some_and(|gpu| {
            FeatureSet::compute(gpu.major_version, gpu.minor_version) >= features
        })
    }

    /// Whether the library's kernels run on it.
    #[doc(alias = "isCompatible")]
    pub fn is_compatible(&self) -> bool {
        self.gpu.as_ref().is_none_or(|gpu| {
            TargetArchs::has_equal_or_less_ptx(gpu.major_version, gpu.minor_version)
        })
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if f.alternate() { ", " } else { "\n" };
        write!(f, "device: {} ({})", self.id, self.name)?;
        if let Some(bytes) = self.total_memory {
            write!(f, "{separator}memory: {} MiB", bytes >> 20)?;
        }
        let Some(gpu) = &self.gpu else { return Ok(()) };
        write!(f, "{separator}compute capability: {}.{}", gpu.major_version, gpu.minor_version)?;
        write!(
            f,
            "{separator}driver: CUDA {}.{}",
            gpu.driver_version / 1000,
            gpu.driver_version % 1000 / 10
        )?;
        if f.alternate() {
            return Ok(());
        }
        gpu.properties().try_for_each(|(name, value)| write!(f, "\n  {name}: {value:?}"))
    }
}
