//! gpumat on drivers that are old, odd or damaged, which a stand-in for libcuda plays.

#![cfg(all(feature = "driver", target_os = "linux"))]

use std::process::Command;

/// A folder that holds the stand-in.
fn stand_in() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/drivers/libcuda.rs");
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=cdylib", source, "-o"]);
    assert!(rustc.arg(folder.path().join("libcuda.so.1")).status().unwrap().success());
    folder
}

#[test]
fn a_driver_that_cannot_be_used_is_named_and_the_cpu_still_runs() {
    let folder = stand_in();
    for (status, message, has_note) in [
        (
            "0",
            "a driver for CUDA 10.2, and the kernels need 7.0 and CUDA 11.0 or later; update",
            true,
        ),
        ("100", "cannot use cuda:0: the driver shows no GPU", false),
        ("803", "cuInit failed with code 803; the driver's library and kernel module differ", true),
    ] {
        let info = |device| {
            let mut gpumat = Command::new(env!("CARGO_BIN_EXE_gpumat"));
            gpumat.env("LD_LIBRARY_PATH", folder.path()).env("STATUS_OF_INIT", status);
            gpumat.args(["info", "--device", device]).output().unwrap()
        };
        let refused = info("cuda");
        let error = String::from_utf8_lossy(&refused.stderr);
        assert!(refused.status.code() == Some(1) && error.contains(message), "{error}");
        let is_cpu = |device| info(device).stdout.starts_with(b"device: cpu");
        assert!(is_cpu("cpu") && is_cpu("auto"));
        let note = String::from_utf8(info("auto").stderr).unwrap();
        assert_eq!(note.contains(message) && note.ends_with("using the CPU\n"), has_note, "{note}");
    }
}

#[test]
#[cfg(all(target_env = "gnu", not(feature = "cuda")))]
fn a_damaged_driver_is_named_and_the_cpu_still_runs() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("libcuda.so.1"), "cut short").unwrap();
    let mut gpumat = Command::new(env!("CARGO_BIN_EXE_gpumat"));
    let output = gpumat.env("LD_LIBRARY_PATH", folder.path()).arg("info").output().unwrap();
    let note = String::from_utf8_lossy(&output.stderr);
    assert!(note.contains("the NVIDIA driver does not load, so reinstall it"), "{note}");
    assert!(output.status.success() && output.stdout.starts_with(b"device: cpu"));
}

#[test]
fn memory_pools_are_used_as_far_as_the_driver_allows() {
    const PHOTOGRAPH: &str =
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../assets/hubble_deep_field.jpg");
    let folder = stand_in();
    let calls = |version, status| {
        let mut gpumat = Command::new(env!("CARGO_BIN_EXE_gpumat"));
        gpumat
            .env("LD_LIBRARY_PATH", folder.path())
            .envs([("VERSION", version), ("STATUS_OF_POOL", status)]);
        let output = gpumat.args(["minmax", PHOTOGRAPH, "--device", "cuda"]).output().unwrap();
        let log = String::from_utf8(output.stderr).unwrap();
        ["pool attribute 2 is 0", "allocation from the pool", "plain allocation"]
            .map(|call| log.contains(call))
    };
    assert_eq!(calls("11050", "0"), [false, true, false]);
    assert_eq!(calls("11040", "0"), [true, true, false], "opportunistic reuse must be off");
    assert_eq!(calls("11050", "801"), [false, false, true], "a refused pool is done without");
}

/// So that rustfmt and clippy see it.
#[cfg(clippy)]
#[expect(unreachable_pub, reason = "it is the root of a crate of its own")]
mod libcuda;
