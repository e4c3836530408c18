//! A driver for CUDA 10.2 with one V100, which does no more than describe it.

const INVALID_VALUE: u32 = 1;

/// Writes an answer, and succeeds.
fn answer<T>(place: &mut T, value: T) -> u32 {
    *place = value;
    0
}

macro_rules! functions {
    ($($name:ident($($argument:tt: $type:ty),*) => $status:expr;)*) => {$(
        // SAFETY: this library stands in for the only other one that has the name.
        #[unsafe(no_mangle)]
        pub extern "C" fn $name($($argument: $type),*) -> u32 {
            $status
        }
    )*};
}

functions! {
    cuInit() => std::env::var("STATUS_OF_INIT").unwrap().parse().unwrap();
    cuDriverGetVersion(version: &mut u32) => answer(version, 10020);
    cuDeviceGetCount(count: &mut u32) => answer(count, 1);
    cuDeviceGet(device: &mut u32) => answer(device, 0);
    cuDeviceGetName(name: &mut [u8; 5]) => answer(name, *b"V100\0");
    cuDeviceTotalMem_v2(bytes: &mut usize) => answer(bytes, 16 << 30);
    cuDeviceGetAttribute(value: &mut u32, attribute: u32) => match attribute {
        75 => answer(value, 7),
        ..106 => answer(value, 0),
        _ => INVALID_VALUE,
    };
}
