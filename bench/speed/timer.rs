//! Taking samples with criterion.

use std::time::Duration;

use anyhow::{Context, Result};
use criterion::{Criterion, SamplingMode};
use gpu_core::Stream;
use regex::Regex;

use crate::calls::{Calls, Wait};
use crate::held::Held;
use crate::operands::Operands;
use crate::oracle;
use crate::workload::Workload;

const SAMPLES: usize = 10;
/// Enough to hide the time that the events themselves take.
const FEWEST_CALLS: u64 = 5;
/// More would fill the queue of a stream that is held.
const MOST_HELD_CALLS: u64 = 100;

pub(crate) struct Timer {
    criterion: Criterion,
    filter: Regex,
}

impl Timer {
    pub(crate) fn new(filter: Regex) -> Self {
        let criterion = Criterion::default()
            .sample_size(SAMPLES)
            .warm_up_time(Duration::from_millis(5))
            .measurement_time(Duration::from_millis(40))
            .nresamples(1001);
        Self { criterion, filter }
    }

    /// The median microseconds for a call, unless the filter leaves `name` out. `prepare` gives the
    /// function that times a batch of calls.
    pub(crate) fn sample<Batch: FnMut(u64) -> Result<Duration>>(
        &mut self,
        name: &str,
        prepare: impl FnOnce() -> Result<Batch>,
    ) -> Option<f64> {
        let (mut batch, mut samples) = (self.sample_once(name, prepare)?, Vec::new());
        let mut timed = |count: u64| {
            let calls = count.max(FEWEST_CALLS);
            let time = batch(calls).unwrap_or_else(|error| panic!("{name}: {error:#}"));
            let each = time.as_secs_f64() / calls as f64;
            samples.push(1e6 * each);
            Duration::from_secs_f64(each * count as f64)
        };
        let (group, rest) = name.split_once('/')?;
        let mut group = self.criterion.benchmark_group(group);
        group.sampling_mode(SamplingMode::Flat);
        group.bench_function(rest, |bencher| bencher.iter_custom(&mut timed));
        group.finish();
        samples.last_chunk_mut::<SAMPLES>().map(|samples| median(samples))
    }

    /// Runs a measurement that takes its own samples, unless the filter leaves `name` out.
    pub(crate) fn sample_once<T>(
        &self,
        name: &str,
        measure: impl FnOnce() -> Result<T>,
    ) -> Option<T> {
        self.selects(name).then(|| measure().unwrap_or_else(|error| panic!("{name}: {error:#}")))
    }

    pub(crate) fn selects(&self, name: &str) -> bool {
        self.filter.is_match(name)
    }

    /// As [`sample`](Self::sample), for calls that are told their number and run back to back on
    /// `stream`. The second figure is the time in which each returns.
    pub(crate) fn on_device<Call: FnMut(usize) -> Result<()>>(
        &mut self,
        name: &str,
        stream: &Stream,
        prepare: impl FnOnce() -> Result<Call>,
    ) -> Option<[f64; 2]> {
        let mut on_host = Vec::new();
        let on_device = self.sample(name, || {
            let (mut held, mut call, mut number, on_host) =
                (Held::new(stream)?, prepare()?, 0, &mut on_host);
            Ok(move |count: u64| {
                let [us, host_us] = held.time(count.min(MOST_HELD_CALLS) as u32, || {
                    number += 1;
                    call(number)
                })?;
                on_host.push(host_us);
                Ok(Duration::from_secs_f64(us * count as f64 / 1e6))
            })
        });
        on_device.map(|us| [us, median(&mut on_host)])
    }

    /// Checks `workload` once, and times it.
    pub(crate) fn workload(&mut self, stream: &Stream, workload: Workload) -> Option<[f64; 2]> {
        self.on_device(&workload.to_string(), stream, || {
            let mut calls = Calls::new(stream, workload, Operands::random(stream, workload)?)?;
            oracle::check(&mut calls).context("the result is wrong")?;
            Ok(move |call| calls.make(call, Wait::No).map(drop))
        })
    }
}

pub(crate) fn median(samples: &mut [f64]) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
