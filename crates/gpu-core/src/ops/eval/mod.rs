//! Storing the values of an expression.

mod planar;
mod shortcut;

use std::sync::atomic::{AtomicU64, Ordering};

use gpu_kernels::Depth;
use gpu_kernels::families::builtin::{FUSED_STORE, FUSED_STORE_RICH, FUSED_STORE_WIDE};
use gpu_kernels::families::fused::kernels::{Fused, Stores};
use smallvec::SmallVec;

use self::shortcut::Shortcut;
use crate::expr::Expr;
use crate::expr::check::Summary;
use crate::expr::compile::Pass;
use crate::expr::node::{Leaf, Node};
use crate::expr::split::with_last_pass;
use crate::expr::traits::{Expression, Values};
use crate::mat::GpuMat;
use crate::mat::arguments::Destination;
use crate::mat::output::AnyDestination;
use crate::runtime::stream::Stream;
use crate::types::error::{Error, Result};
use crate::types::pixel::{Pixel, PixelKind, PixelType};

/// # Expressions
///
/// These store an [`Expr`] in any depth, rounded as a conversion is. Masks work as they do for a
/// copy, and may be on the expression or on the destination.
impl Stream {
    /// A new matrix of `Q` with the values.
    pub fn eval<Q: Pixel>(&self, values: impl Expression) -> Result<GpuMat<Q>> {
        Ok(self.eval_to_new(values.as_values(), Q::TYPE.depth(), PixelType::of_kind::<Q>)?.assume())
    }

    /// As [`eval`](Self::eval), for a depth that is known only at run time.
    pub fn eval_dyn(&self, values: impl Expression, depth: Depth) -> Result<GpuMat> {
        self.eval_to_new(values.as_values(), depth, Ok)
    }

    /// Writes the values into `to`, in its depth.
    pub fn eval_into(&self, values: impl Expression, mut to: impl Destination) -> Result<()> {
        let values = values.as_values();
        self.eval_to(&values.nodes(), to.as_destination().also_under(values.mask)?)
    }

    /// Replaces the values of `matrix` with an expression of themselves.
    ///
    /// ```
    /// # use gpu_core::{Device, Size};
    /// # let stream = Device::best()?.stream()?;
    /// # let frame = stream.filled::<u8>(Size::new(1, 1), 80)?;
    /// let mut background = stream.filled::<f32>(frame.size(), 40)?;
    /// stream.eval_assign(&mut background, |old| old * 0.75 + frame.expr() * 0.25)?;
    /// assert_eq!(stream.download(&background)?.as_slice(), [50.0]);
    /// # Ok::<(), gpu_core::Error>(())
    /// ```
    pub fn eval_assign<'a, P: PixelKind, Q>(
        &self,
        mut matrix: impl Destination<Pixel = P>,
        update: impl FnOnce(Expr<'a, P::Real>) -> Expr<'a, Q>,
    ) -> Result<()> {
        // The closure gets a numbered placeholder for the old values. It could pass a real view to
        // another thread, which would then read the matrix while this one writes it.
        static ASSIGNMENTS: AtomicU64 = AtomicU64::new(0);
        let number = ASSIGNMENTS.fetch_add(1, Ordering::Relaxed);
        self.assign(number, update(Expr::of(Leaf::Old(number))).values(), matrix.as_destination())
    }

    fn assign(&self, number: u64, values: Values<'_>, to: AnyDestination<'_>) -> Result<()> {
        let nodes = values.nodes();
        let filled_in = nodes.iter().map(|&node| match node {
            Node::Leaf(Leaf::Old(of)) if of == number => {
                Node::Leaf(Leaf::Matrix(to.output.old_values().into()))
            }
            other => other,
        });
        let nodes: SmallVec<[_; 32]> = filled_in.collect();
        if nodes.iter().any(|node| {
            matches!(node, Node::Leaf(Leaf::Matrix(_) | Leaf::Place { .. } | Leaf::Old(_)))
        }) {
            return self.eval_to(&nodes, to);
        }
        Err(Error::invalid("the expression has no matrix; use `fill` for a constant"))
    }

    fn eval_to_new(
        &self,
        values: Values<'_>,
        depth: Depth,
        check: fn(PixelType) -> Result<PixelType>,
    ) -> Result<GpuMat> {
        let nodes = values.nodes();
        let summary = Summary::of(self, &nodes, Some(depth))?;
        let pixel = check(PixelType::new(depth, summary.channels())?)?;
        self.new_matrix((summary.size, pixel), |to| {
            self.store_checked(&nodes, summary, to.under(values.mask))
        })
    }

    fn eval_to(&self, nodes: &[Node<'_>], to: AnyDestination<'_>) -> Result<()> {
        let depth = to.pixel_type().depth();
        let summary = Summary::of(self, nodes, Some(depth))?;
        to.pixel_type().require(PixelType::new(depth, summary.channels())?, "destination")?;
        to.output.layout().require_size(summary.size, "destination")?;
        self.store_checked(nodes, summary, to)
    }

    /// `summary` is that of `nodes` for the depth of `to`, which has their channels.
    fn store_checked(
        &self,
        nodes: &[Node<'_>],
        summary: Summary,
        to: AnyDestination<'_>,
    ) -> Result<()> {
        match Shortcut::find(nodes, to.pixel_type().depth()) {
            Some(Shortcut::Convert(from, scale)) => self.convert_to(from, scale, to),
            Some(Shortcut::Pairwise(function, a, b)) => function.apply(self, Some(a), b, to),
            None => self.with_last_pass(nodes, summary, |pass| self.store(pass, summary, to)),
        }
    }

    /// Queues every pass of the checked `nodes` but the last, which `finish` gets.
    fn with_last_pass<T>(
        &self,
        nodes: &[Node<'_>],
        summary: Summary,
        finish: impl FnOnce(&Pass<'_>) -> Result<T>,
    ) -> Result<T> {
        with_last_pass(nodes, summary, |pass| self.stored(pass, summary), finish)
    }

    /// The same for a kernel that runs no rich program. Such a one is stored first.
    pub(crate) fn with_plain_pass<T>(
        &self,
        nodes: &[Node<'_>],
        summary: Summary,
        finish: impl FnOnce(&Pass<'_>) -> Result<T>,
    ) -> Result<T> {
        self.with_last_pass(nodes, summary, |pass| {
            if !pass.program.is_rich() {
                return finish(pass);
            }
            let values = self.stored(pass, summary)?;
            self.with_last_pass(&[Node::Leaf(Leaf::Matrix(values.view().into()))], summary, finish)
        })
    }

    /// The results of `pass` at full precision.
    fn stored(&self, pass: &Pass<'_>, summary: Summary) -> Result<GpuMat> {
        self.new_matrix((summary.size, summary.pixel), |to| {
            self.store(pass, summary, to.under(None))
        })
    }

    /// `to` has the channels of `summary`, and a depth that its precision allows.
    pub(crate) fn store(
        &self,
        pass: &Pass<'_>,
        summary: Summary,
        to: AnyDestination<'_>,
    ) -> Result<()> {
        let (depth, narrow) = (to.pixel_type().depth(), &FUSED_STORE.elements[summary.precision()]);
        let fits = narrow.entry().lanes * depth.bytes() <= Stores::PACKET_BYTES;
        let kernel = match (pass.program.is_rich(), fits) {
            (true, _) => &FUSED_STORE_RICH[summary.precision()],
            (false, true) => narrow,
            (false, false) => &FUSED_STORE_WIDE[summary.precision()],
        };
        let params = Fused { program: pass.program, sink: Stores::new(depth, &[0], 0) };
        pass.operands(&[to.output], to.mask).transform(self, kernel, &params)
    }
}
