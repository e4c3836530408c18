//! Timing calls while a spinning kernel holds their stream, so that the host's launch rate is no part of
//! the device's time.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use gpu_core::{Event, EventOptions, Grid, LoadedKernel, Stream};

/// Spins for as many nanoseconds as its parameter says.
const HOLD: &str = "
.version 7.0
.target sm_70
.address_size 64
.visible .entry hold(.param .u64 length) {
    .reg .u64 now, end;
    .reg .pred early;
    ld.param.u64 end, [length];
    mov.u64 now, %globaltimer;
    add.u64 end, end, now;
again:
    mov.u64 now, %globaltimer;
    setp.lt.u64 early, now, end;
    @early bra again;
    ret;
}";

pub(crate) struct Held {
    stream: Stream,
    /// The CPU has none, as its calls do their work before they return.
    hold: Option<LoadedKernel<u64>>,
    events: [Event; 2],
}

impl Held {
    pub(crate) fn new(stream: &Stream) -> Result<Self> {
        let event = || stream.device().event(EventOptions::default());
        // SAFETY: the kernel takes one such word.
        let load = |_| unsafe { stream.device().load_ptx::<u64>(HOLD, "hold") };
        let hold = stream.device().ptx_target().map(load).transpose()?;
        Ok(Self { stream: stream.clone(), hold, events: [event()?, event()?] })
    }

    /// The microseconds that each of `count` calls takes on the device, and on the host.
    pub(crate) fn time(
        &mut self,
        count: u32,
        mut call: impl FnMut() -> Result<()>,
    ) -> Result<[f64; 2]> {
        let Self { stream, hold, events: [start, end] } = self;
        let mut length = Duration::from_micros(50) + count * Duration::from_micros(10);
        loop {
            if let Some(hold) = hold {
                let (grid, nanoseconds) = (Grid::new([1; 3], [1; 3]), length.as_nanos() as u64);
                // SAFETY: it touches no memory.
                unsafe { stream.launch(hold, grid, &nanoseconds, &[]) }?;
            }
            start.record(stream)?;
            let began = Instant::now();
            (0..count).try_for_each(|_| call())?;
            let on_host = began.elapsed();
            end.record(stream)?;
            let was_held = hold.is_none() || !start.is_complete()?;
            let on_device = end.elapsed_since(start)?;
            if was_held {
                return Ok(
                    [on_device, on_host].map(|all| 1e6 * all.as_secs_f64() / f64::from(count))
                );
            }
            length = 2 * length.max(on_host);
            ensure!(length < Duration::from_secs(1), "a call waits for its stream");
        }
    }
}
