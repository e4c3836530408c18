//! `gpumat`: the operations of gpu-core, on image and .npy files.

mod arguments;
mod commands;
mod files;
mod report;
mod values;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let outcome = commands::run(arguments::Arguments::parse()).and_then(|text| {
        match writeln!(io::stdout(), "{text}") {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => Ok(written?),
        }
    });
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    // Some decoders repeat their cause in their own message, or spread it over lines.
    let mut causes: Vec<String> = Vec::new();
    for cause in error.chain().map(|cause| cause.to_string().replace('\n', " ")) {
        if !causes.iter().any(|earlier| earlier.contains(&cause)) {
            causes.push(cause);
        }
    }
    report::to_stderr(causes.join(": "));
    ExitCode::FAILURE
}
