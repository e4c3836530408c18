//! The GPUs of this machine.

use std::ffi::CStr;

use super::error::outside_callback;
use super::types::{CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CUdevice};
use super::{Result, raw};

/// The newest CUDA version that the driver supports, such as 12040 for 12.4.
pub fn driver_version() -> Result<u32> {
    outside_callback()?;
    let mut version = 0;
    // SAFETY: the driver writes one integer.
    unsafe { raw::cuDriverGetVersion(&raw mut version) }?;
    Ok(version.cast_unsigned())
}

fn start() -> Result<()> {
    outside_callback()?;
    // SAFETY: any thread may call this, any number of times.
    unsafe { raw::cuInit(0) }.inspect(|()| super::library::note_started())
}

/// A GPU. Asking about it creates no context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Device(pub(super) CUdevice);

impl Device {
    /// The number of GPUs that the driver shows.
    pub fn count() -> Result<usize> {
        start()?;
        let mut count = 0;
        // SAFETY: the driver writes one integer.
        unsafe { raw::cuDeviceGetCount(&raw mut count) }?;
        Ok(count as usize)
    }

    /// GPU number `index`.
    pub fn get(index: usize) -> Result<Self> {
        start()?;
        let mut device = 0;
        // SAFETY: the driver checks the index, and writes one integer.
        unsafe { raw::cuDeviceGet(&raw mut device, index.try_into().unwrap_or(i32::MAX)) }?;
        Ok(Self(device))
    }

    /// The number of the GPU whose memory `address` is, if any.
    pub fn index_of_holder(address: usize) -> Result<Option<usize>> {
        start()?;
        let (mut attribute, mut index) = (CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, -1i32);
        let mut value = (&raw mut index).cast();
        // SAFETY: the driver takes any address, and writes one integer.
        unsafe {
            raw::cuPointerGetAttributes(1, &raw mut attribute, &raw mut value, address as _)
        }?;
        Ok(index.try_into().ok())
    }

    /// The product's name.
    pub fn name(self) -> Result<String> {
        outside_callback()?;
        let mut name = [0u8; 256];
        // SAFETY: the driver writes at most the length that it is given.
        unsafe { raw::cuDeviceGetName(name.as_mut_ptr().cast(), 255, self.0) }?;
        Ok(CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned())
    }

    /// The size of its memory in bytes.
    pub fn total_memory(self) -> Result<usize> {
        outside_callback()?;
        let mut bytes = 0;
        // SAFETY: the driver writes one size.
        unsafe { raw::cuDeviceTotalMem_v2(&raw mut bytes, self.0) }?;
        Ok(bytes)
    }

    /// The property with this `CUdevice_attribute` number. None is negative.
    pub fn attribute(self, number: u32) -> Result<u32> {
        outside_callback()?;
        let mut value = 0;
        // SAFETY: the driver checks the attribute, and writes one integer.
        unsafe { raw::cuDeviceGetAttribute(&raw mut value, number, self.0) }?;
        Ok(value.cast_unsigned())
    }
}
