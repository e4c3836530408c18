//! What one row of the benchmark does, and to which matrices.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, bail};
use gpu_core::{Depth, PixelType, Size};
use strum::{Display, EnumString};

/// Calls rotate over this many bytes of each operand, well past any GPU's cache.
const ROTATION_BYTES: usize = 200 << 20;
/// The columns that a view's parent has to spare.
const PADDING: usize = 32;
/// The height of the planes that [`Op::MinMaxLocPlanes`] cuts its matrix into.
pub(crate) const PLANE_ROWS: usize = 64;
pub(crate) const LARGE: Size = Size::new(16384, 16384);

/// docs/performance.md defines each of these.
#[derive(Clone, Copy, Debug, PartialEq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Op {
    Min,
    Max,
    MinAssign,
    MinScalar,
    MaxScalar,
    Copy,
    CopyEach,
    Fill,
    Convert,
    Split,
    Merge,
    SelectChannels,
    MinMax,
    MinMaxLoc,
    MinMaxLocPlanes,
    Sum,
    MeanStdDev,
    CountNonZero,
    NormL1,
    NormL2,
    NormInf,
    Chain,
    ChainMinMaxLoc,
    ChainPlanes,
    Blend,
    Motion,
}

#[derive(Clone, Copy, Debug, PartialEq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Layout {
    Whole,
    /// Every operand starts at an odd column of a wider matrix, each at a different one.
    View,
    Masked,
}

#[derive(Clone, Copy, Debug, PartialEq, Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Role {
    Input,
    Output,
    Mask,
}

/// One operand. Its parent holds `copies` of it, one below the other.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spec {
    pub(crate) role: Role,
    pub(crate) pixel: PixelType,
    pub(crate) column: usize,
    pub(crate) parent_width: usize,
    pub(crate) copies: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Workload {
    pub(crate) op: Op,
    pub(crate) pixel: PixelType,
    pub(crate) size: Size,
    pub(crate) layout: Layout,
}

impl Workload {
    /// The types that it reads, and those that it writes.
    fn signature(self) -> (Vec<PixelType>, Vec<PixelType>) {
        let (pixel, channels) = (self.pixel, self.pixel.channels());
        let planes = |depth: Depth| vec![depth.into(); channels];
        match self.op {
            Op::Min | Op::Max | Op::Chain | Op::Blend | Op::Motion => (vec![pixel; 2], vec![pixel]),
            Op::MinAssign | Op::MinScalar | Op::MaxScalar | Op::Copy | Op::SelectChannels => {
                (vec![pixel], vec![pixel])
            }
            Op::CopyEach => (vec![pixel; 2], vec![pixel; 2]),
            Op::Fill => (vec![], vec![pixel]),
            Op::Convert => {
                let depth = if pixel.depth() == Depth::F32 { Depth::U8 } else { Depth::F32 };
                (vec![pixel], vec![PixelType::new(depth, channels).expect("as many channels")])
            }
            Op::Split => (vec![pixel], planes(pixel.depth())),
            Op::Merge => (planes(pixel.depth()), vec![pixel]),
            Op::ChainPlanes => (vec![pixel], planes(Depth::F16)),
            Op::ChainMinMaxLoc => (vec![pixel; 2], vec![]),
            Op::MinMax | Op::MinMaxLoc | Op::MinMaxLocPlanes => (vec![pixel], vec![]),
            Op::Sum | Op::MeanStdDev | Op::CountNonZero => (vec![pixel], vec![]),
            Op::NormL1 | Op::NormL2 | Op::NormInf => (vec![pixel], vec![]),
        }
    }

    pub(crate) fn operands(self) -> Vec<Spec> {
        let (inputs, outputs) = self.signature();
        let spec = |role, pixel: PixelType, column| {
            // A network's input is packed, wherever the picture came from.
            let is_view =
                self.layout == Layout::View && (self.op, role) != (Op::ChainPlanes, Role::Output);
            let (column, padding) = if is_view { (column, PADDING) } else { (0, 0) };
            let parent_width = self.size.width + padding;
            let copies = ROTATION_BYTES.div_ceil(parent_width * self.size.height * pixel.bytes());
            Spec { role, pixel, column, parent_width, copies }
        };
        let inputs = inputs.into_iter().zip([1, 7, 5, 9]).map(|(p, x)| spec(Role::Input, p, x));
        let outputs = outputs.into_iter().map(|pixel| spec(Role::Output, pixel, 3));
        let mask = (self.layout == Layout::Masked).then(|| spec(Role::Mask, Depth::U8.into(), 0));
        inputs.chain(outputs).chain(mask).collect()
    }

    /// The bytes that it must move. A masked store reads its destination too.
    pub(crate) fn bytes(self) -> usize {
        let reads_outputs = self.layout == Layout::Masked || self.op == Op::MinAssign;
        let moved = |spec: &Spec| match spec.role {
            Role::Output if reads_outputs => 2 * spec.pixel.bytes(),
            _ => spec.pixel.bytes(),
        };
        self.size.width * self.size.height * self.operands().iter().map(moved).sum::<usize>()
    }

    /// The line that asks a peer to time it. bench/peers/README.md has the format.
    pub(crate) fn request(self) -> String {
        let head = format!("{self} {} {} {}", self.op, self.size.width, self.size.height);
        self.operands().into_iter().fold(head, |line, spec| {
            let Spec { role, pixel, column, parent_width, copies } = spec;
            let (depth, channels) = (pixel.depth(), pixel.channels());
            format!("{line} {role} {depth} {channels} {column} {parent_width} {copies}")
        })
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}/{}", self.op, self.pixel, self.size, self.layout)
    }
}

impl FromStr for Workload {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        let [op, pixel, size, layout] = name.split('/').collect::<Vec<_>>()[..] else {
            bail!("`{name}` is not like `min/u8x3/640x480/whole`");
        };
        let (depth, channels) = pixel.split_once('x').unwrap_or((pixel, "1"));
        let depth = Depth::ALL.iter().find(|known| known.name() == depth);
        let (width, height) = size.split_once('x').context("a size is like 640x480")?;
        Ok(Self {
            op: op.parse()?,
            pixel: PixelType::new(*depth.context("no such depth")?, channels.parse()?)?,
            size: Size::new(width.parse()?, height.parse()?),
            layout: layout.parse()?,
        })
    }
}
