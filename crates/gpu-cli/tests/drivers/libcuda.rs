//! A driver with one V100, which can be opened but runs nothing. It prints the settings of a pool.
//!
//! Environment variables give its version and the statuses of two functions.

const INVALID_VALUE: u32 = 1;
const NOT_SUPPORTED: u32 = 801;

/// Writes an answer, and succeeds.
fn answer<T>(place: &mut T, value: T) -> u32 {
    *place = value;
    0
}

fn setting(name: &str, default: u32) -> u32 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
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
    cuInit() => setting("STATUS_OF_INIT", 0);
    cuDriverGetVersion(version: &mut u32) => answer(version, setting("VERSION", 10020));
    cuDeviceGetCount(count: &mut u32) => answer(count, 1);
    cuDeviceGet(device: &mut u32) => answer(device, 0);
    cuDeviceGetName(name: &mut [u8; 5]) => answer(name, *b"V100\0");
    cuDeviceTotalMem_v2(bytes: &mut usize) => answer(bytes, 16 << 30);
    cuDeviceGetAttribute(value: &mut u32, attribute: u32) => match attribute {
        75 => answer(value, 7),
        ..106 => answer(value, 0),
        115 if setting("VERSION", 0) >= 11020 => answer(value, 1),
        _ => INVALID_VALUE,
    };
    cuDevicePrimaryCtxRetain(context: &mut usize) => answer(context, 1);
    cuCtxGetCurrent(context: &mut usize) => answer(context, 1);
    cuThreadExchangeStreamCaptureMode() => 0;
    cuStreamCreateWithPriority(stream: &mut usize) => answer(stream, 1);
    cuMemHostAlloc(start: &mut *mut u64, bytes: usize) => {
        answer(start, vec![0; bytes.div_ceil(8)].leak().as_mut_ptr())
    };
    cuMemPoolCreate() => setting("STATUS_OF_POOL", 0);
    cuMemPoolSetAttribute(_: usize, attribute: u32, value: &u8) => {
        eprintln!("pool attribute {attribute} is {value}");
        0
    };
    cuMemAlloc_v2() => {
        eprintln!("plain allocation");
        NOT_SUPPORTED
    };
    cuMemAllocFromPoolAsync() => {
        eprintln!("allocation from the pool");
        NOT_SUPPORTED
    };
}
