//! A kernel crate that cannot be built gets the cause and the fix.

use std::fs;
use std::path::Path;
use std::process::Command;

use gpu_build::KernelCrate;

/// The error from building a crate of `source`.
fn failure(name: &str, source: &str) -> String {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let folder = scratch.join(name);
    fs::create_dir_all(folder.join("src")).unwrap();
    let manifest = format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n[workspace]\n");
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    let prelude = "#![no_std]\n#![feature(abi_ptx)]\n#[panic_handler]\nfn panic(_: &core::panic::PanicInfo) -> ! { loop {} }\n";
    fs::write(folder.join("src/lib.rs"), format!("{prelude}{source}")).unwrap();
    KernelCrate::new(folder, scratch.join("../gpu-build")).compile().unwrap_err().to_string()
}

#[test]
#[ignore = "needs rust-src"]
fn with_rust_src_a_compile_error_comes_with_the_log() {
    let error = failure("mistyped", "pub fn half(x: u8) -> u8 { x / 2.0 }");
    assert!(
        error.contains("does not compile for the GPU") && error.contains("cannot divide `u8`"),
        "{error}"
    );
}

#[test]
#[ignore = "needs rust-src"]
fn with_rust_src_a_function_that_the_gpu_lacks_is_named() {
    let source = r#"unsafe extern "C" { fn sinf(x: f32) -> f32; }
        #[unsafe(no_mangle)]
        pub unsafe extern "ptx-kernel" fn wave(x: *mut f32) { unsafe { *x = sinf(*x) } }"#;
    assert!(failure("unresolved", source).starts_with("the kernel `wave` uses `sinf`"));
}

/// Runs itself again with a rustc whose sysroot is empty, as the variable is the whole process's.
#[cfg(unix)]
#[test]
fn missing_rust_src_says_how_to_install_it() {
    if std::env::var_os("RUSTC").is_some_and(|rustc| rustc == "echo") {
        return assert!(failure("sourceless", "").contains("`rustup component add rust-src`"));
    }
    let mut again = Command::new(std::env::current_exe().unwrap());
    let output = again.arg("missing_rust_src").env("RUSTC", "echo").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{output:?}");
}
