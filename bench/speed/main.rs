//! Times the operations on the GPU through the public API, beside the device's own copy rate.
//! docs/performance.md has the method.

mod driver;
mod first_use;
mod operands;
mod rows;
mod timer;

use anyhow::Result;
use gpu_core::Device;

fn main() -> Result<()> {
    let stream = Device::cuda(0)?.stream()?;
    let mut timer = timer::Timer::new(&stream)?;
    rows::all(&stream, &mut timer)?;
    timer.print_table();
    first_use::report(&stream)
}
