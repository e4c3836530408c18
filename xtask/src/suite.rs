//! Running the tests and the benchmark on this machine.

use std::ffi::OsString;
use std::process::Command;

use anyhow::{Context, Result};
use gpu_build::Target;

use crate::cargo::{cargo, output_of, programs, succeed};
use crate::python::Environment;
use crate::root;

/// The memory that the tests of huge matrices take when they all run at once.
const LARGE_TESTS_MIB: u64 = 30_000;

struct Gpu {
    name: String,
    capability: u32,
    memory_mib: u64,
}

pub(crate) fn test(filter: Option<&str>) -> Result<()> {
    let tests = |device| {
        let mut command = cargo(&["test"]);
        command.env("GPUMAT_TEST_DEVICE", device).arg("--").args(filter);
        command
    };
    succeed(&mut tests("cpu"))?;
    let python = Environment::for_tests()?;
    match &python {
        Some(python) => python.test("cpu", filter)?,
        None => println!("Found no Python 3.10 or later, so the Python tests did not run."),
    }

    let Some(gpu) = usable_gpu()? else {
        println!("Tested on the CPU back end. There is no usable GPU, so its tests did not run.");
        return Ok(());
    };
    // The tests that need a GPU are among the ignored ones.
    let mut selection = vec!["--include-ignored", "--skip=with_rust_src", "--skip=with_ptxas"];
    if gpu.memory_mib < LARGE_TESTS_MIB {
        println!(
            "The GPU has under {LARGE_TESTS_MIB} MiB, so the tests of huge matrices will not run."
        );
        selection.push("--skip=large::");
    }
    let mut builds = Vec::new();
    for target in Target::ALL.iter().filter(|target| target.capability() <= gpu.capability) {
        let build = format!("sm_{}", target.capability());
        succeed(tests("cuda").env("GPUMAT_PTX", &build).args(&selection))?;
        builds.push(build);
    }
    python.map(|python| python.test("cuda", filter)).transpose()?;
    println!(
        "Tested on the CPU back end, and on {} with the PTX for {}.",
        gpu.name,
        builds.join(" and ")
    );
    Ok(())
}

/// The GPU that gpumat picks. A driver alone proves nothing: it may be a stub, or have no device.
fn usable_gpu() -> Result<Option<Gpu>> {
    // The one that the tests use. `cargo run` would build everything again with other features.
    let built = programs(&mut cargo(&["test", "--no-run", "--quiet"]))?;
    let gpumat = built.iter().find(|it| it.target.name == "gpumat" && !it.profile.test);
    let gpumat = &gpumat.context("the tests did not build gpumat")?.executable;
    read_info(&output_of(Command::new(gpumat).arg("info"))?)
}

/// The newest PTX build that runs there stands for the GPU's capability, as a driver may be too
/// old for its GPU's.
fn read_info(info: &str) -> Result<Option<Gpu>> {
    let field = |name: &str| {
        let value = info.lines().find_map(|line| line.strip_prefix(name));
        value.with_context(|| format!("gpumat info printed no `{name}`"))
    };
    let name = field("device: ")?;
    if !name.starts_with("cuda") {
        return Ok(None);
    }
    let (capability, memory) =
        (field("kernels: sm_")?, field("memory: ")?.trim_end_matches(" MiB"));
    Ok(Some(Gpu {
        name: name.to_owned(),
        capability: capability.parse()?,
        memory_mib: memory.parse()?,
    }))
}

pub(crate) fn bench(mut arguments: Vec<OsString>) -> Result<()> {
    if arguments.is_empty() {
        arguments = vec!["--output".into(), root().join("docs").into()];
    }
    succeed(
        cargo(&["bench", "--package", "gpu-bench", "--bench", "speed"]).arg("--").args(arguments),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_gpu_that_gpumat_chose_counts() {
        assert!(read_info("device: cpu (2 threads)\nmemory: 24000 MiB").unwrap().is_none());
        let info = "device: cuda:0 (NVIDIA H200)\nmemory: 143155 MiB\n  memory_pools: true\nkernels: sm_90";
        let gpu = read_info(info).unwrap().unwrap();
        assert_eq!(
            (&*gpu.name, gpu.capability, gpu.memory_mib),
            ("cuda:0 (NVIDIA H200)", 90, 143_155)
        );
    }
}
