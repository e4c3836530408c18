//! This library in another process, for what is fixed once a process has started. Each variant
//! answers as a peer does.

use std::process::Command;
use std::time::Instant;
use std::{env, io};

use anyhow::{Context, Result};
use clap::ValueEnum;
use gpu_core::Device;
use regex::Regex;
use strum::Display;

use crate::calls::{Calls, Wait};
use crate::image;
use crate::operands::Operands;
use crate::peers::{self, Answers};
use crate::timer::Timer;
use crate::workload::Workload;

#[derive(Clone, Copy, Debug, PartialEq, Display, ValueEnum)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Variant {
    /// The PTX that every GPU can run.
    Baseline,
    /// The CPU back end on one thread, as OpenCV runs these operations.
    OneThread,
    /// The CPU back end on all cores.
    AllThreads,
    /// The first operation of a process whose driver has no cache of compiled kernels.
    Cold,
}

impl Variant {
    pub(crate) fn ask(self, rows: &[impl ToString]) -> Result<Answers> {
        let mut child = Command::new(env::current_exe()?);
        // Criterion must not take its rows for later runs of this process's.
        let history = tempfile::tempdir()?;
        child.args(["--variant", &self.to_string()]).env("CRITERION_HOME", history.path());
        child.envs(match self {
            Self::Baseline => Some(("GPUMAT_PTX", "sm_70")),
            Self::OneThread => Some(("RAYON_NUM_THREADS", "1")),
            Self::AllThreads => None,
            Self::Cold => Some(("CUDA_CACHE_DISABLE", "1")),
        });
        let names: Vec<_> = rows.iter().map(ToString::to_string).collect();
        peers::ask_once(&self.to_string(), &mut child, &names).with_context(|| self.to_string())
    }

    /// What the other process does.
    pub(crate) fn serve(self) -> Result<()> {
        println!("version {}", env!("CARGO_PKG_VERSION"));
        let mut timer = Timer::new(Regex::new("")?);
        for line in io::stdin().lines() {
            let name = line?;
            let mut warm = |device: Device| {
                let stream = device.stream()?;
                let figures = match name.parse() {
                    Ok(workload) => timer.workload(&stream, workload),
                    Err(_) => Some(image::time_row(&stream, &name)?),
                };
                figures.map(|[us, _]| us).context("no samples")
            };
            let micros = match self {
                Self::Baseline => warm(Device::cuda(0)?),
                Self::OneThread | Self::AllThreads => warm(Device::cpu()?),
                Self::Cold => {
                    name.parse().map_or_else(|_| image::first_call(&name), first_operation)
                }
            }?;
            println!("timed {name} {micros}");
        }
        Ok(())
    }
}

/// From a context that has just been made, to the end of the work.
fn first_operation(workload: Workload) -> Result<f64> {
    let _context = gpu_sys::Context::primary(gpu_sys::Device::get(0)?)?;
    let start = Instant::now();
    let stream = Device::cuda(0)?.stream()?;
    let mut calls = Calls::new(&stream, workload, Operands::zeros(&stream, workload)?)?;
    calls.make(0, Wait::Yes)?;
    stream.synchronize()?;
    Ok(1e6 * start.elapsed().as_secs_f64())
}
