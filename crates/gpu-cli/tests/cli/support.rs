//! A folder to run gpumat in.

use std::path::PathBuf;
use std::process::{Command, Output};
use std::{env, fs};

use rstest::fixture;
use serde_json::Value;

use crate::encode::npy;

/// A file of the bundle when the tests run from one, and otherwise of the checkout.
fn located(in_bundle: &str, in_checkout: &str) -> PathBuf {
    env::var_os("GPUMAT_BUNDLE")
        .map_or_else(|| in_checkout.into(), |bundle| PathBuf::from(bundle).join(in_bundle))
}

pub(crate) fn program() -> PathBuf {
    located("bin/gpumat", env!("CARGO_BIN_EXE_gpumat"))
}

pub(crate) fn device() -> String {
    env::var("GPUMAT_TEST_DEVICE").unwrap_or_else(|_| "cpu".into())
}

pub(crate) struct Folder(pub(crate) tempfile::TempDir);

#[fixture]
pub(crate) fn folder() -> Folder {
    Folder(tempfile::tempdir().unwrap())
}

impl Folder {
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn put(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub(crate) fn get(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn file_count(&self) -> usize {
        fs::read_dir(self.0.path()).unwrap().count()
    }

    pub(crate) fn put_npy<T: bytemuck::Pod>(
        &self,
        name: &str,
        descr: &str,
        shape: &str,
        data: &[T],
    ) {
        self.put(name, npy(descr, "False", shape, bytemuck::cast_slice(data)));
    }

    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(program());
        if !line.contains("--device") {
            command.args(["--device", &device()]);
        }
        command.args(line.split(' ')).current_dir(self.0.path());
        command
    }

    pub(crate) fn gpumat(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    pub(crate) fn succeed(&self, line: &str) -> String {
        let output = self.gpumat(line);
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        let text = String::from_utf8(output.stdout).unwrap();
        assert!(text.contains(&device()), "the output must name the device: {text}");
        text
    }

    /// What `line` writes to stderr as it succeeds.
    pub(crate) fn notes(&self, line: &str) -> String {
        let output = self.gpumat(line);
        assert!(output.status.success(), "{line}: {output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    /// Checks that `line` fails with one line that has `message`, and leaves no file behind.
    #[track_caller]
    pub(crate) fn refuse(&self, line: &str, message: &str) {
        let (before, output) = (self.file_count(), self.gpumat(line));
        assert_fails(&output, message);
        assert_eq!(self.file_count(), before);
    }

    /// What gpumat makes of a file: a description such as `2x1 of u8x3`, and the pixels' bytes.
    pub(crate) fn decode(&self, file: &[u8]) -> (String, Vec<u8>) {
        self.put("in", file);
        let (report, written) = (self.succeed("convert in -o out.npy"), self.get("out.npy"));
        let start = written.iter().skip(10).position(|&byte| byte == b'\n').unwrap() + 11;
        (report.rsplit(": ").next().unwrap().trim().to_owned(), written[start..].to_vec())
    }

    pub(crate) fn channels(&self, arguments: &str) -> Value {
        let text = self.succeed(&format!("minmax {arguments} --json"));
        serde_json::from_str::<Value>(&text).unwrap()["channels"].take()
    }
}

/// A shell that runs `script` in the folder, with gpumat as `$0`.
#[cfg(unix)]
pub(crate) fn in_shell(folder: &Folder, script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).arg(program()).current_dir(folder.0.path());
    shell
}

pub(crate) fn photograph() -> Vec<u8> {
    let checkout = concat!(env!("CARGO_MANIFEST_DIR"), "/../../assets/hubble_deep_field.jpg");
    fs::read(located("assets/hubble_deep_field.jpg", checkout)).unwrap()
}

#[track_caller]
pub(crate) fn assert_fails(output: &Output, message: &str) {
    let error = String::from_utf8_lossy(&output.stderr);
    assert!(error.starts_with("gpumat: ") && error.contains(message), "{error}");
    assert_eq!((output.status.code(), error.lines().count()), (Some(1), 1), "{error}");
    assert!(!error.contains(" { ") && !error.contains("Some("), "a debug form is shown: {error}");
}

/// A JPEG whose every pixel is 200.
pub(crate) fn grey_jpeg(width: u32, height: u32) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    let image = image::GrayImage::from_pixel(width, height, [200].into());
    image.write_to(&mut file, image::ImageFormat::Jpeg).unwrap();
    file.into_inner()
}
