//! Timing back-to-back calls with device events, and the table of results.

use std::time::Duration;

use anyhow::Result;
use criterion::Criterion;
use gpu_core::{EventOptions, Stream};

use crate::driver::{self, Ceilings};

pub(crate) const SAMPLES: usize = 10;

struct Row {
    name: String,
    bytes: usize,
    seconds: f64,
}

pub(crate) struct Timer<'a> {
    stream: &'a Stream,
    criterion: Criterion,
    ceilings: Ceilings,
    rows: Vec<Row>,
}

impl<'a> Timer<'a> {
    pub(crate) fn new(stream: &'a Stream) -> Result<Self> {
        let criterion = Criterion::default()
            .sample_size(SAMPLES)
            .warm_up_time(Duration::from_millis(10))
            .measurement_time(Duration::from_millis(60))
            .nresamples(1001)
            .configure_from_args();
        Ok(Self { stream, criterion, ceilings: driver::measure()?, rows: Vec::new() })
    }

    /// Times the call that `prepare` gives, which must move `bytes` bytes and is told its number.
    /// A row that the filter leaves out is never prepared.
    pub(crate) fn row<Call: FnMut(usize) -> gpu_core::Result<()>>(
        &mut self,
        name: &str,
        bytes: usize,
        mut prepare: impl FnMut() -> Result<Call>,
    ) -> Result<()> {
        let stream = self.stream;
        let event = || stream.device().event(EventOptions::default());
        let (mut start, mut end) = (event()?, event()?);
        let (mut prepared, mut seconds, mut calls) = (None, Vec::new(), 0..);
        let mut batch = |count: u64| -> Result<Duration> {
            let call = match &mut prepared {
                Some(call) => call,
                empty => empty.insert(prepare()?),
            };
            // One call ahead, so that the device is busy when the clock starts.
            calls.by_ref().take(1).try_for_each(&mut *call)?;
            start.record(stream)?;
            calls.by_ref().take(count as usize).try_for_each(call)?;
            end.record(stream)?;
            let time = end.elapsed_since(&start)?;
            seconds.push(time.as_secs_f64() / count as f64);
            Ok(time)
        };
        // Preparing takes far longer than the warm-up, so it must not be what that measures.
        let mut is_first = true;
        self.criterion.bench_function(name, |bencher| {
            bencher.iter_custom(|count| {
                if std::mem::take(&mut is_first) {
                    batch(1).unwrap_or_else(|error| panic!("{name}: {error:#}"));
                }
                batch(count).unwrap_or_else(|error| panic!("{name}: {error:#}"))
            });
        });
        if let Some(samples) = seconds.last_chunk_mut::<SAMPLES>() {
            self.rows.push(Row { name: name.to_owned(), bytes, seconds: median(samples) });
        }
        Ok(())
    }

    pub(crate) fn print_table(&self) {
        let device = self.stream.device();
        let target = device.ptx_target().unwrap_or_default();
        println!(
            "\n{device}, PTX for sm_{target}, device copy {:.0} GB/s\n",
            self.ceilings.copy / 1e9
        );
        println!("{:<46} {:>8} {:>6} {:>8}", "row", "µs", "GB/s", "of copy");
        for Row { name, bytes, seconds } in &self.rows {
            let rate = *bytes as f64 / seconds;
            let ceiling = match name.split('/').next() {
                Some("upload") => self.ceilings.upload,
                Some("download") => self.ceilings.download,
                _ => self.ceilings.copy,
            };
            let share = 100.0 * rate / ceiling;
            println!("{name:<46} {:>8.1} {:>6.0} {share:>7.1}%", seconds * 1e6, rate / 1e9);
        }
    }
}

pub(crate) fn median(samples: &mut [f64]) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
