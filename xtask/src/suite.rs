//! Running the tests and the benchmark on this machine.

use anyhow::{Context, Result, ensure};
use gpu_build::Target;

use crate::cargo::{Cargo, output_of, succeed};

pub(crate) fn test(filter: Option<&str>) -> Result<()> {
    let cargo = Cargo::for_this_machine()?;
    let tests = |device| {
        let mut command = cargo.command(&["test"]);
        command.env("GPUMAT_TEST_DEVICE", device).arg("--").args(filter);
        command
    };
    succeed(&mut tests("cpu"))?;

    let Some((gpu, capability)) = usable_gpu(&cargo)? else {
        println!("Tested on the CPU back end. There is no usable GPU, so its tests did not run.");
        return Ok(());
    };
    let mut builds = Vec::new();
    for target in Target::ALL.iter().filter(|target| target.capability() <= capability) {
        let build = format!("sm_{}", target.capability());
        // The tests that need a GPU are the ignored ones.
        succeed(tests("cuda").env("GPUMAT_PTX", &build).arg("--include-ignored"))?;
        builds.push(build);
    }
    println!("Tested on the CPU back end, and on {gpu} with the PTX for {}.", builds.join(" and "));
    Ok(())
}

/// The name and compute capability of the GPU that gpumat picks. A driver alone proves nothing:
/// it may be a stub, or have no device.
fn usable_gpu(cargo: &Cargo) -> Result<Option<(String, u32)>> {
    if !cargo.has_cuda() {
        return Ok(None);
    }
    let info =
        output_of(cargo.command(&["run", "--quiet", "--bin", "gpumat"]).args(["--", "info"]))?;
    let field = |name| info.lines().find_map(|line| line.trim().strip_prefix(name)).map(str::trim);
    let Some(gpu) = field("device:").filter(|device| device.starts_with("cuda")) else {
        return Ok(None);
    };
    let capability =
        field("compute capability:").context("gpumat info gave no compute capability")?;
    Ok(Some((gpu.to_owned(), capability.replace('.', "").parse()?)))
}

pub(crate) fn bench(filter: Option<&str>) -> Result<()> {
    let cargo = Cargo::for_this_machine()?;
    ensure!(cargo.has_cuda(), "the benchmark needs a GPU; `cargo xtask bundle` takes it to one");
    succeed(
        cargo
            .command(&["bench", "--package", "gpu-core", "--bench", "speed"])
            .arg("--")
            .args(filter),
    )
}
