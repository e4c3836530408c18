//! `DeviceInfo`.

use gpu_core::{ComputeMode, DeviceId, GpuInfo};
use pyo3::prelude::*;

use crate::error::{Error, Result};
use crate::functions::devices::{device_of, name_of};
use crate::streams::current;

/// What a device is and can do.
#[pyclass(frozen, module = "gpumat")]
pub(crate) struct DeviceInfo(gpu_core::DeviceInfo);

impl DeviceInfo {
    fn gpu(&self) -> Result<&GpuInfo> {
        self.0
            .gpu
            .as_ref()
            .ok_or_else(|| Error::value("only a GPU has this property, and the device is the CPU"))
    }
}

/// Declares the methods. Each line is cv2's name for a property of a GPU, and its field.
macro_rules! methods {
    ($($name:literal = $field:ident: $type:ty;)*) => {
        #[pymethods]
        impl DeviceInfo {
            #[new]
            #[pyo3(signature = (device_id=None))]
            fn new(py: Python<'_>, device_id: Option<&Bound<'_, PyAny>>) -> Result<Self> {
                let device: DeviceId = device_id.map_or_else(|| current::device(py), device_of)?;
                Ok(Self(py.detach(|| gpu_core::DeviceInfo::query(device))?))
            }

            #[pyo3(name = "deviceID")]
            fn id(&self, py: Python<'_>) -> Result<Py<PyAny>> {
                name_of(py, self.0.id)
            }

            fn name(&self) -> &str {
                &self.0.name
            }

            #[pyo3(name = "isCompatible")]
            fn is_compatible(&self) -> bool {
                self.0.is_compatible()
            }

            #[pyo3(name = "totalMemory")]
            fn total_memory(&self) -> Option<usize> {
                self.0.total_memory
            }

            #[pyo3(name = "totalGlobalMem")]
            fn total_global_memory(&self) -> Option<usize> {
                self.0.total_memory
            }

            #[pyo3(name = "freeMemory")]
            fn free_memory(&self, py: Python<'_>) -> Result<Option<usize>> {
                Ok(current::default_stream(py, self.0.id)?.device().memory()?.free)
            }

            #[pyo3(name = "queryMemory")]
            fn query_memory(&self, py: Python<'_>) -> Result<(Option<usize>, Option<usize>)> {
                Ok((self.0.total_memory, self.free_memory(py)?))
            }

            #[pyo3(name = "computeMode")]
            fn compute_mode(&self) -> Result<u32> {
                Ok(match self.gpu()?.compute_mode {
                    ComputeMode::Default => 0,
                    ComputeMode::Exclusive => 1,
                    ComputeMode::Prohibited => 2,
                    _ => 3,
                })
            }

            fn __repr__(&self) -> String {
                format!("DeviceInfo({:#})", self.0)
            }

            $(
                #[pyo3(name = $name)]
                fn $field(&self) -> Result<$type> {
                    Ok(self.gpu()?.$field.into())
                }
            )*
        }
    };
}

methods! {
    "majorVersion" = major_version: u32;
    "minorVersion" = minor_version: u32;
    "multiProcessorCount" = multiprocessor_count: u32;
    "clockRate" = clock_rate_khz: u32;
    "memoryClockRate" = memory_clock_rate_khz: u32;
    "memoryBusWidth" = memory_bus_width_bits: u32;
    "l2CacheSize" = l2_cache_bytes: u32;
    "totalConstMem" = constant_memory_bytes: u32;
    "sharedMemPerBlock" = shared_memory_per_block_bytes: u32;
    "regsPerBlock" = registers_per_block: u32;
    "warpSize" = warp_size: u32;
    "maxThreadsPerBlock" = max_threads_per_block: u32;
    "maxThreadsPerMultiProcessor" = max_threads_per_multiprocessor: u32;
    "maxThreadsDim" = max_block_size: (u32, u32, u32);
    "maxGridSize" = max_grid_size: (u32, u32, u32);
    "memPitch" = max_pitch_bytes: u32;
    "asyncEngineCount" = async_engine_count: u32;
    "concurrentKernels" = concurrent_kernels: bool;
    "kernelExecTimeoutEnabled" = kernel_timeout: bool;
    "integrated" = integrated: bool;
    "canMapHostMemory" = can_map_host_memory: bool;
    "unifiedAddressing" = unified_addressing: bool;
    "ECCEnabled" = ecc_enabled: bool;
    "tccDriver" = tcc_driver: bool;
    "pciDomainID" = pci_domain_id: u32;
    "pciBusID" = pci_bus_id: u32;
    "pciDeviceID" = pci_device_id: u32;
    "textureAlignment" = texture_alignment: u32;
    "texturePitchAlignment" = texture_pitch_alignment: u32;
    "maxTexture1D" = max_texture_1d: u32;
    "maxTexture1DMipmap" = max_texture_1d_mipmap: u32;
    "maxTexture1DLinear" = max_texture_1d_linear: u32;
    "maxTexture1DLayered" = max_texture_1d_layered: (u32, u32);
    "maxTexture2D" = max_texture_2d: (u32, u32);
    "maxTexture2DMipmap" = max_texture_2d_mipmap: (u32, u32);
    "maxTexture2DLinear" = max_texture_2d_linear: (u32, u32, u32);
    "maxTexture2DGather" = max_texture_2d_gather: (u32, u32);
    "maxTexture2DLayered" = max_texture_2d_layered: (u32, u32, u32);
    "maxTexture3D" = max_texture_3d: (u32, u32, u32);
    "maxTextureCubemap" = max_texture_cubemap: u32;
    "maxTextureCubemapLayered" = max_texture_cubemap_layered: (u32, u32);
    "surfaceAlignment" = surface_alignment: u32;
    "maxSurface1D" = max_surface_1d: u32;
    "maxSurface1DLayered" = max_surface_1d_layered: (u32, u32);
    "maxSurface2D" = max_surface_2d: (u32, u32);
    "maxSurface2DLayered" = max_surface_2d_layered: (u32, u32, u32);
    "maxSurface3D" = max_surface_3d: (u32, u32, u32);
    "maxSurfaceCubemap" = max_surface_cubemap: u32;
    "maxSurfaceCubemapLayered" = max_surface_cubemap_layered: (u32, u32);
}
