//! What can be part of an expression, and what can stand for one. These traits are sealed, and
//! their methods are not public API.

use std::borrow::Cow;

use super::Expr;
use super::node::{Leaf, Node};
use super::tree::Nodes;
use crate::mat::arguments::{Input, Mask};
use crate::mat::masked::Masked;
use crate::mat::storage::Storage;
use crate::mat::{Mat, MatView};
use crate::types::pixel::{PixelKind, PixelType};
use crate::types::scalar::Scalar;

mod private {
    pub trait ExprPixel {}
    pub trait Term {}
    pub trait Expression {}
}

/// What an [`Expr`] has at each position: a kind of pixel, or [`Scalar`] while it has no matrix.
pub trait ExprPixel: private::ExprPixel {
    /// What it has once it is combined with `Other`: that of the first matrix.
    type With<Other: ExprPixel>: ExprPixel;
}

impl<P: PixelKind> private::ExprPixel for P {}
impl<P: PixelKind> ExprPixel for P {
    type With<Other: ExprPixel> = P;
}

impl private::ExprPixel for Scalar {}
impl ExprPixel for Scalar {
    type With<Other: ExprPixel> = Other;
}

/// An operand in an expression: an [`Expr`] or a reference to one, a reference to a matrix, a
/// [`MatView`], or anything that converts into a [`Scalar`].
pub trait Term<'a>: private::Term {
    /// What it has at each position.
    type Pixel: ExprPixel;

    #[doc(hidden)]
    fn append_to(self, nodes: &mut Nodes<'a>);
}

impl<P> private::Term for Expr<'_, P> {}
impl<'a, P: ExprPixel> Term<'a> for Expr<'a, P> {
    type Pixel = P;

    fn append_to(self, nodes: &mut Nodes<'a>) {
        nodes.push_tree(&self.nodes);
    }
}

impl<P> private::Term for &Expr<'_, P> {}
impl<'a, P: ExprPixel> Term<'a> for &Expr<'a, P> {
    type Pixel = P;

    fn append_to(self, nodes: &mut Nodes<'a>) {
        nodes.push_tree(&self.nodes);
    }
}

impl<P> private::Term for MatView<'_, P> {}
impl<'a, P: PixelKind> Term<'a> for MatView<'a, P> {
    type Pixel = P::Real;

    fn append_to(self, nodes: &mut Nodes<'a>) {
        nodes.push_leaf(Leaf::Matrix(self.into_dyn().into()));
    }
}

impl<S, P> private::Term for &Mat<S, P> {}
impl<'a, S: Storage, P: PixelKind> Term<'a> for &'a Mat<S, P> {
    type Pixel = P::Real;

    fn append_to(self, nodes: &mut Nodes<'a>) {
        self.view().append_to(nodes);
    }
}

impl<T: Into<Scalar>> private::Term for T {}
impl<'a, T: Into<Scalar>> Term<'a> for T {
    type Pixel = Scalar;

    fn append_to(self, nodes: &mut Nodes<'a>) {
        nodes.push_leaf(Leaf::Scalar(self.into()));
    }
}

/// Values to store or reduce: a matrix as any [`Input`], an [`Expr`] or a reference to one, or any
/// of those [`Masked`].
pub trait Expression: private::Expression {
    /// The type that reductions report them in.
    type Pixel: PixelKind;

    #[doc(hidden)]
    fn as_values(&self) -> Values<'_>;
}

/// An [`Expression`] without its type.
#[derive(Clone, Copy, Debug)]
pub struct Values<'a> {
    tree: Tree<'a>,
    pub(crate) mask: Option<MatView<'a>>,
    /// The pixel that an expression's type states, if it does.
    pub(crate) stated: Option<PixelType>,
}

#[derive(Clone, Copy, Debug)]
enum Tree<'a> {
    One(Node<'a>),
    Many(&'a Nodes<'a>),
}

impl<'a> Values<'a> {
    /// All its nodes as one list.
    pub(crate) fn nodes(&self) -> Cow<'_, [Node<'a>]> {
        match &self.tree {
            Tree::One(node) => std::slice::from_ref(node).into(),
            Tree::Many(nodes) => nodes.flattened(),
        }
    }

    /// The matrix, if the expression is no more than that.
    pub(crate) fn matrix(&self) -> Option<MatView<'a>> {
        let inline = match &self.tree {
            Tree::One(node) => std::slice::from_ref(node),
            Tree::Many(nodes) => nodes.inline(),
        };
        match inline {
            [Node::Leaf(Leaf::Matrix(region))] => Some(region.view()),
            _ => None,
        }
    }
}

impl<'a, P> Expr<'a, P> {
    pub(crate) fn values(&self) -> Values<'_> {
        Values { tree: Tree::Many(&self.nodes), mask: None, stated: None }
    }
}

/// Implements the trait for a type, and for that type under a mask.
macro_rules! expression {
    ([$($generics:tt)*] $type:ty => $pixel:ty, |$this:ident| $values:expr) => {
        impl<$($generics)*> private::Expression for $type {}
        impl<$($generics)*> Expression for $type {
            type Pixel = $pixel;

            fn as_values(&self) -> Values<'_> {
                let $this = self;
                $values
            }
        }

        impl<$($generics)*, M> private::Expression for Masked<$type, M> {}
        impl<$($generics)*, M: Mask> Expression for Masked<$type, M> {
            type Pixel = $pixel;

            fn as_values(&self) -> Values<'_> {
                Values { mask: Some(self.mask.as_input()), ..self.view.as_values() }
            }
        }
    };
}

expression!([I: Input] I => I::Pixel, |matrix| {
    Values { tree: Tree::One(Node::Leaf(Leaf::Matrix(matrix.as_input().into()))), mask: None, stated: None }
});
expression!([P: PixelKind] Expr<'_, P> => P, |expr| Values { stated: P::KNOWN, ..expr.values() });
expression!([P: PixelKind] &Expr<'_, P> => P, |expr| Values { stated: P::KNOWN, ..expr.values() });
