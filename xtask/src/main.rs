//! The project's own commands.

mod bundle;
mod cargo;
mod install;
mod layers;
mod ptx;
mod python;
mod suite;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use gpu_bench_report::Report;

/// Builds, runs and checks gpumat.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Runs the gpumat command line.
    #[command(disable_help_flag = true)]
    Run {
        /// Arguments for gpumat.
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Runs the Rust and Python tests on the CPU, and on the GPU with each PTX build if there is one.
    Test {
        /// Runs only the tests whose names contain this.
        filter: Option<String>,
    },
    /// Times the operations on the GPU, beside its copy rate and the peers. With no arguments, it
    /// also rewrites docs/benchmarks.json and the pages that are made of it.
    #[command(disable_help_flag = true)]
    Bench {
        /// Arguments for the benchmark, such as a filter or --help.
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Makes the benchmark's tables and chart again from docs/benchmarks.json.
    BenchPages,
    /// Compiles the built-in kernels to the committed PTX. Needs rust-src.
    BuildPtx {
        /// Only that crate: kernels-rs, analysis, colour, filter, geometry or outside.
        family: Option<String>,
        /// Changes nothing, and fails if the PTX there is stale.
        #[arg(long)]
        check: bool,
        /// Also assembles every module with ptxas, and fails if one uses local memory.
        #[arg(long)]
        ptxas: bool,
    },
    /// Runs clippy on the kernels as they are compiled for the GPU. Needs rust-src.
    ClippyDevice,
    /// Builds the tests, benchmarks, examples and gpumat into target/bundle, for a GPU machine
    /// that has no Rust.
    Bundle {
        /// What to build. By default, all but `cust`.
        parts: Vec<bundle::Part>,
    },
    /// Builds the Python wheel into target/wheels. Needs Python.
    Wheel,
    /// Fails on an import against the order of the layers, or through a crate's root.
    CheckLayers,
    /// Installs the crates outside the checkout, in each way that the manual gives, and runs the
    /// results. Needs git and rust-src.
    CheckInstall,
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the workspace")
}

fn main() -> Result<ExitCode> {
    match Task::parse() {
        Task::Run { arguments } => return cargo::run_gpumat(&arguments),
        Task::Test { filter } => suite::test(filter.as_deref())?,
        Task::Bench { arguments } => suite::bench(arguments)?,
        Task::BenchPages => Report::load(&root().join("docs"))?.save_pages(&root().join("docs"))?,
        Task::BuildPtx { family, check, ptxas } => {
            ptx::build(&family.unwrap_or_default(), check, ptxas)?
        }
        Task::ClippyDevice => ptx::clippy()?,
        Task::CheckInstall => install::check()?,
        Task::CheckLayers => layers::check()?,
        Task::Wheel => python::wheel()?,
        Task::Bundle { parts } => bundle::build(&parts)?,
    }
    Ok(ExitCode::SUCCESS)
}
