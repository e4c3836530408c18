//! What each command does. Each gives the text to print.

use std::cell::RefCell;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use gpu_core::{Depth, Device, Dyn, Expr, GpuMat, Norm, Operand, Rect, Scalar, Scale, Stream};

use crate::arguments::{Arguments, Command, Convert, Minmax, Pairwise, Stretch};
use crate::files::{Destination, Picture, Reader};
use crate::{report, values};

pub(crate) fn run(Arguments { device, max_size, command }: Arguments) -> Result<String> {
    let device = device.0.map_or_else(usable_device, Device::open)?;
    let runner =
        Runner { stream: device.stream()?, reader: Reader { max_size }, notes: RefCell::default() };
    let text = match command {
        Command::Minmax(arguments) => runner.minmax(&arguments),
        Command::Min(arguments) => runner.pairwise(&arguments, Function::Min),
        Command::Max(arguments) => runner.pairwise(&arguments, Function::Max),
        Command::Convert(arguments) => runner.convert(&arguments),
        Command::Stretch(arguments) => runner.stretch(&arguments),
        Command::Info { short: true } => Ok(format!("{:#}", device.info())),
        Command::Info { short: false } => Ok(report::device(&device)),
    }?;
    runner.notes.take().into_iter().for_each(report::to_stderr);
    Ok(text)
}

/// The best device. A driver that is too old or broken gets a note, and the work goes to the CPU.
fn usable_device() -> gpu_core::Result<Device> {
    Device::best().or_else(|reason| {
        report::to_stderr(format_args!("{reason}; using the CPU"));
        Device::cpu()
    })
}

fn name(path: &Path) -> impl FnOnce() -> String {
    || path.display().to_string()
}

/// The numbers that `operand` spells, or none if it names a file. A file called 16 is ./16.
fn scalar_operand(operand: &Path) -> Result<Option<Vec<f64>>> {
    let text = operand.to_string_lossy();
    let is_absent = matches!(operand.try_exists(), Ok(false));
    if operand.exists() && !values::is_plain_scalar(&text) {
        return Ok(None);
    }
    let scalar = values::scalar(&text);
    ensure!(
        scalar.is_some() || !is_absent,
        "{text}: No such file, and it is not a scalar such as 16, -2.5 or 100,150,50"
    );
    Ok(scalar)
}

#[derive(Clone, Copy)]
enum Function {
    Min,
    Max,
}

impl Function {
    fn apply(self, stream: &Stream, a: &mut GpuMat, b: impl Operand<Dyn>) -> Result<()> {
        Ok(match self {
            Self::Min => stream.min_assign(a, b),
            Self::Max => stream.max_assign(a, b),
        }?)
    }
}

struct Runner {
    stream: Stream,
    reader: Reader,
    /// Remarks on the files that were read. They wait for success, so that an error is one line.
    notes: RefCell<Vec<String>>,
}

/// An image on the device, some of whose samples may hold no data.
struct Samples {
    image: GpuMat,
    /// It is 0 for each sample with no data.
    present: Option<GpuMat>,
}

impl Samples {
    /// The samples of `region`, with NaN for those that hold no data.
    fn values(&self, region: Rect) -> Result<Expr<'_>> {
        let values = self.image.roi(region)?.expr();
        Ok(match &self.present {
            Some(present) => present.roi(region)?.expr().select(values, f64::NAN),
            None => values,
        })
    }
}

impl Runner {
    fn note(&self, path: &Path, note: &str) {
        self.notes.borrow_mut().push(format!("{}: {note}", path.display()));
    }

    fn read(&self, path: &Path) -> Result<Picture> {
        let picture = self.reader.read(path)?;
        picture.notes.iter().for_each(|note| self.note(path, note));
        Ok(picture)
    }

    /// Reads a file for work that takes every sample as a number.
    fn read_numbers(&self, path: &Path) -> Result<Picture> {
        let picture = self.read(path)?;
        if picture.present.is_some() {
            self.note(path, "its no-data value is taken as an ordinary number");
        }
        Ok(picture)
    }

    fn upload(&self, path: &Path) -> Result<GpuMat> {
        let upload = || anyhow::Ok(self.stream.upload(&self.read_numbers(path)?.pixels)?);
        upload().with_context(name(path))
    }

    fn upload_samples(&self, path: &Path) -> Result<Samples> {
        let upload = || {
            let Picture { pixels, present, .. } = self.read(path)?;
            let present = present.map(|present| self.stream.upload(&present)).transpose()?;
            anyhow::Ok(Samples { image: self.stream.upload(&pixels)?, present })
        };
        upload().with_context(name(path))
    }

    /// Writes the matrix that `make` gives, unless `output` is ruled out first.
    fn write(&self, output: &Path, make: impl FnOnce(&Stream) -> Result<GpuMat>) -> Result<String> {
        let destination = Destination::new(output).with_context(name(output))?;
        let image = make(&self.stream)?;
        destination.write(&self.stream.download(&image)?).with_context(name(output))?;
        Ok(report::written(&image, output, destination.is_lossy()))
    }

    fn minmax(&self, Minmax { file, mask, roi, json }: &Minmax) -> Result<String> {
        let samples = self.upload_samples(file)?;
        let (stream, image) = (&self.stream, &samples.image);
        let region = roi.unwrap_or(image.size().into());
        let values = samples.values(region).with_context(name(file))?;
        let search_under = |path| {
            let mask = stream.upload(&self.read_numbers(path)?.into_mask()?)?;
            let mask = if mask.size() == image.size() { mask.roi(region)? } else { mask.view() };
            anyhow::Ok(stream.min_max_loc(values.clone().masked(mask))?)
        };
        let pending = match mask {
            Some(path) => search_under(path).with_context(name(path))?,
            None => stream.min_max_loc(&values)?,
        };
        let format = if *json { report::extrema_json } else { report::extrema };
        Ok(format(stream.device(), image.depth(), &pending.wait()?))
    }

    fn pairwise(&self, Pairwise { a, b, output }: &Pairwise, function: Function) -> Result<String> {
        self.write(output, |stream| {
            let mut image = self.upload(a)?;
            match scalar_operand(b)? {
                Some(values) => {
                    let mut apply = || function.apply(stream, &mut image, Scalar::new(&values)?);
                    apply().with_context(|| format!("{} with {}", a.display(), b.display()))?;
                }
                None => {
                    function.apply(stream, &mut image, &self.upload(b)?).with_context(name(b))?
                }
            }
            Ok(image)
        })
    }

    fn convert(&self, Convert { input, output, depth, alpha, beta }: &Convert) -> Result<String> {
        self.write(output, |stream| {
            let (image, scale) = (self.upload(input)?, Scale::new(*alpha, *beta));
            Ok(stream.convert_dyn(&image, depth.unwrap_or(image.depth()), scale)?)
        })
    }

    /// NaN, no data and a constant image give NaN, which is stored as 0. An infinity counts as the
    /// largest number, so that it still reaches its end of the range.
    fn stretch(&self, Stretch { input, output }: &Stretch) -> Result<String> {
        self.write(output, |stream| {
            let samples = self.upload_samples(input)?;
            let values = samples.values(samples.image.size().into())?;
            let magnitude;
            let values = if samples.image.depth() == Depth::F64 {
                // Values whose range could overflow are scaled down, by a power of two so as to
                // round the same.
                magnitude = stream.norm(&values, Norm::Infinity)?;
                let factor = magnitude.expr().gt(1e300).select(1.0 / 1024.0, 1);
                values.clamp(f64::MIN, f64::MAX) * factor
            } else {
                values.cast(Depth::F64).clamp(f32::MIN, f32::MAX)
            };
            let range = stream.min_max(&values)?;
            let stretched = (values - range.min()) * 255 / (range.max() - range.min());
            Ok(stream.eval_dyn(stretched, Depth::U8)?)
        })
    }
}
