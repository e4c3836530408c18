//! Recognising an expression for which a built-in kernel gives the very same bits.

use gpu_kernels::Depth;
use gpu_kernels::families::fused::program::Operation;

use crate::expr::node::{Leaf, Node, Operator};
use crate::mat::MatView;
use crate::mat::arguments::AnyOperand;
use crate::ops::elementwise::min_max::{MAX, MIN, Pairwise};
use crate::types::scale::Scale;

/// One operation that has a kernel of its own.
pub(crate) enum Shortcut<'a> {
    Convert(MatView<'a>, Scale),
    Pairwise(Pairwise, MatView<'a>, AnyOperand<'a>),
}

impl<'a> Shortcut<'a> {
    /// The shortcut for storing the checked `nodes` as `stored`.
    pub(crate) fn find(nodes: &[Node<'a>], stored: Depth) -> Option<Self> {
        use {Leaf::Matrix, Node::Leaf as L, Node::Operator as O};
        match *nodes {
            [L(Matrix(a))] => Some(Self::Convert(a.view(), Scale::NONE)),
            [L(Matrix(a)), O(Operator::Cast(depth))] if depth == stored => {
                Some(Self::Convert(a.view(), Scale::NONE))
            }
            [L(Matrix(a)), L(b), O(Operator::Pairwise(operation, _))] => {
                Self::pairwise(operation, a.view(), b, stored)
            }
            [L(a), L(Matrix(b)), O(Operator::Pairwise(operation, _))]
                if operation != Operation::Subtract =>
            {
                Self::pairwise(operation, b.view(), a, stored)
            }
            _ => None,
        }
    }

    fn pairwise(operation: Operation, a: MatView<'a>, b: Leaf<'a>, stored: Depth) -> Option<Self> {
        // A conversion's multiply-add rounds once, so it equals a product or a sum, but not both. A
        // product gets the offset −0, which changes nothing. A sum with +0 must turn −0 into +0,
        // which a conversion with a factor of 1 does not do.
        if let Leaf::Scalar(b) = b
            && let &[b] = b.values()
        {
            match operation {
                Operation::Multiply => return Some(Self::Convert(a, Scale::new(b, -0.0))),
                Operation::Add if b != 0.0 => return Some(Self::Convert(a, Scale::new(1.0, b))),
                Operation::Subtract if b != 0.0 => {
                    return Some(Self::Convert(a, Scale::new(1.0, -b)));
                }
                _ => {}
            }
        }
        let function = match operation {
            Operation::Min if a.depth() == stored => MIN,
            Operation::Max if a.depth() == stored => MAX,
            _ => return None,
        };
        let b = match b {
            Leaf::Matrix(b) if b.view().pixel_type() == a.pixel_type() => {
                AnyOperand::Matrix(b.view())
            }
            // Rounding keeps order, so it may come first, if it goes the same way through `f32`.
            Leaf::Scalar(b) if stored.fits_f32() => {
                AnyOperand::Scalar(b.map(|value| f64::from(value as f32)))
            }
            Leaf::Scalar(b) => AnyOperand::Scalar(b),
            _ => return None,
        };
        Some(Self::Pairwise(function, a, b))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::expr::Expr;
    use crate::runtime::device::Device;
    use crate::types::geometry::Size;

    #[test]
    fn a_lone_operation_runs_its_own_kernel_if_the_bits_are_the_same() {
        let stream = Device::cpu().unwrap().stream().unwrap();
        let [a, b] = [(); 2].map(|()| stream.zeros::<u8>(Size::new(2, 2)).unwrap());
        let has_shortcut =
            |expr: &Expr<'_, f64>, depth| Shortcut::find(&expr.values().nodes(), depth).is_some();
        let a = a.expr();
        for expr in [
            a.clone(),
            a.clone().cast(Depth::U8),
            2 * &a,
            &a - 1,
            a.clone().min(&b),
            a.clone().max(7),
        ] {
            assert!(has_shortcut(&expr, Depth::U8), "{expr:?}");
        }
        for expr in
            [&a * 2 + 1, 1 - &a, &a + 0.0, &a / 3, a.clone().cast(Depth::I8), a.clone().min(&b)]
        {
            assert!(!has_shortcut(&expr, Depth::F32), "{expr:?}");
        }
    }
}
