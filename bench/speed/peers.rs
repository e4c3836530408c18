//! Building and asking the other libraries. bench/peers/README.md has the protocol.

use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use strum::Display;

/// The sources travel inside the benchmark, so that a bundle has them.
macro_rules! sources {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../peers/", $name)))),*] };
}
const SOURCES: [(&str, &str); 16] = sources!(
    "harness.cuh",
    "opencv.cu",
    "npp.cu",
    "cub.cu",
    "harness.py",
    "time_pytorch.py",
    "time_cupy.py",
    "time_opencv.py",
    "npp.cuh",
    "image_harness.cuh",
    "image_opencv.cu",
    "image_npp.cu",
    "image_harness.py",
    "image_cvcuda.py",
    "image_kornia.py",
    "image_pytorch.py"
);

#[derive(Clone, Copy, Debug, PartialEq, Display, ValueEnum)]
#[strum(serialize_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub(crate) enum Peer {
    Opencv,
    Npp,
    Cub,
    Pytorch,
    PytorchCompiled,
    Cupy,
    Cvcuda,
    Kornia,
    OpencvCpu,
    OpencvPython,
}

/// What a peer's program printed.
#[derive(Default)]
pub(crate) struct Answers {
    pub(crate) version: String,
    /// By the row's name.
    pub(crate) micros: BTreeMap<String, f64>,
    /// A sample of each image row's result.
    pub(crate) results: BTreeMap<String, Vec<f64>>,
}

pub(crate) fn write_sources(folder: &Path) -> Result<()> {
    Ok(SOURCES.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?)
}

/// The rows that one program of a peer's takes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rows {
    Core,
    Cpu,
    Image,
}

/// How a peer times some rows.
pub(crate) enum Program {
    /// A source, and the flags to compile it with.
    Cuda(&'static str, Vec<String>),
    Python(&'static [&'static str]),
}

impl Peer {
    pub(crate) fn programs(self) -> Vec<(Rows, Program)> {
        use Program::{Cuda, Python};
        use Rows::{Core, Cpu, Image};
        let npp = || vec!["-lnppc,nppial,nppicc,nppidei,nppif,nppig,nppim,nppist,nppitc".into()];
        let modules =
            "-lopencv_cudaarithm,opencv_cudafilters,opencv_cudaimgproc,opencv_cudawarping";
        match self {
            Self::Opencv => vec![
                (Core, Cuda("opencv.cu", opencv_flags("-DON_GPU -lopencv_cudaarithm"))),
                (Image, Cuda("image_opencv.cu", opencv_flags(modules))),
            ],
            Self::OpencvCpu => vec![(Cpu, Cuda("opencv.cu", opencv_flags("")))],
            Self::Npp => vec![(Core, Cuda("npp.cu", npp())), (Image, Cuda("image_npp.cu", npp()))],
            Self::Cub => vec![(Core, Cuda("cub.cu", Vec::new()))],
            Self::Pytorch => vec![
                (Core, Python(&["time_pytorch.py", "eager"])),
                (Image, Python(&["image_pytorch.py"])),
            ],
            Self::PytorchCompiled => vec![(Core, Python(&["time_pytorch.py", "compiled"]))],
            Self::Cupy => vec![(Core, Python(&["time_cupy.py"]))],
            Self::Cvcuda => vec![(Image, Python(&["image_cvcuda.py"]))],
            Self::Kornia => vec![(Image, Python(&["image_kornia.py"]))],
            Self::OpencvPython => vec![(Cpu, Python(&["time_opencv.py"]))],
        }
    }
}

impl Program {
    /// Compiles it as `name` if need be, and gives the command that runs it in `folder`.
    pub(crate) fn build(&self, folder: &Path, name: &str) -> Result<Command> {
        let (program, arguments) = match self {
            Self::Python(arguments) => ("python3".into(), *arguments),
            Self::Cuda(source, flags) => {
                let mut nvcc = Command::new("nvcc");
                nvcc.args([
                    "-O3",
                    "-std=c++17",
                    "-arch=native",
                    "--extended-lambda",
                    source,
                    "-o",
                    name,
                ]);
                let output = run(nvcc.args(flags).current_dir(folder))?;
                ensure!(output.status.success(), complaint(&output));
                (folder.join(name), &[][..])
            }
        };
        let mut command = Command::new(program);
        command.args(arguments).current_dir(folder);
        Ok(command)
    }
}

fn opencv_flags(more: &str) -> Vec<String> {
    let prefix = PathBuf::from(env::var_os("OPENCV_PREFIX").unwrap_or_else(|| "/usr/local".into()));
    let prefix = prefix.display();
    let paths = [
        format!("-I{prefix}/include/opencv4"),
        format!("-L{prefix}/lib"),
        format!("-Xlinker=--disable-new-dtags,-rpath,{prefix}/lib"),
    ];
    paths
        .into_iter()
        .chain(more.split_whitespace().chain(["-lopencv_core"]).map(Into::into))
        .collect()
}

/// Has a peer time those of the `requests` that it can. A row that ends it is left out.
pub(crate) fn ask(name: &str, program: &mut Command, mut requests: &[String]) -> Result<Answers> {
    let (start, mut answers) = (Instant::now(), Answers::default());
    loop {
        let (answered, output) = answers.collect(name, program, requests)?;
        ensure!(!answers.version.is_empty(), complaint(&output));
        if let (0, [fatal, ..]) = (answered, requests) {
            eprintln!("{name} ended on {fatal}: {}", complaint(&output));
        }
        requests = requests.get(answered.max(1)..).unwrap_or_default();
        if requests.is_empty() {
            eprintln!("{name} timed {} rows in {:.0?}", answers.micros.len(), start.elapsed());
            return Ok(answers);
        }
    }
}

/// As [`ask`], for a program of ours, which gets no second try.
pub(crate) fn ask_once(name: &str, program: &mut Command, requests: &[String]) -> Result<Answers> {
    let mut answers = Answers::default();
    let (_, output) = answers.collect(name, program, requests)?;
    ensure!(output.status.success(), complaint(&output));
    Ok(answers)
}

impl Answers {
    /// Runs `program` once, and gives the number of rows that it answered.
    fn collect(
        &mut self,
        name: &str,
        program: &mut Command,
        requests: &[String],
    ) -> Result<(usize, Output)> {
        let mut input = tempfile::tempfile()?;
        requests.iter().try_for_each(|request| writeln!(input, "{request}"))?;
        input.rewind()?;
        let output = run(program.stdin(input))?;
        Ok((self.read(name, &String::from_utf8_lossy(&output.stdout))?, output))
    }

    /// Takes in what a peer printed, and gives the number of rows that it answered.
    fn read(&mut self, peer: &str, printed: &str) -> Result<usize> {
        let mut answered = 0;
        for line in printed.lines() {
            match line.splitn(3, ' ').collect::<Vec<_>>()[..] {
                ["timed", row, micros] => _ = self.micros.insert(row.into(), micros.parse()?),
                ["refused", row, reason] => eprintln!("{peer} refused {row}: {reason}"),
                ["skipped", _] => {}
                ["result", row, values] => {
                    self.results.insert(
                        row.into(),
                        values.split(' ').map(str::parse).collect::<Result<_, _>>()?,
                    );
                    continue;
                }
                ["version", version] => {
                    self.version = version.into();
                    continue;
                }
                _ => continue,
            }
            answered += 1;
        }
        Ok(answered)
    }
}

fn run(command: &mut Command) -> Result<Output> {
    command.output().with_context(|| format!("cannot run {}", command.get_program().display()))
}

/// The first error of a compiler, or else the last line of errors.
fn complaint(output: &Output) -> String {
    let errors = String::from_utf8_lossy(&output.stderr);
    let mut lines = errors.lines().filter(|line| !line.is_empty() && !line.starts_with("note:"));
    let complaint = lines.clone().find(|line| line.contains("error:")).or(lines.next_back());
    complaint.map_or_else(|| output.status.to_string(), Into::into)
}
