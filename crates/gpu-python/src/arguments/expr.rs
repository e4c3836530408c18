//! Expressions whose matrices Python owns. They become gpu-core's, which borrow, only during a call.

use std::collections::HashMap;
use std::sync::Arc;

use gpu_core::extend::{constant, place};
use gpu_core::{Depth, MatView, Scalar, Size};
use pyo3::prelude::*;

use super::input::Input;
use super::numbers::{Constant, argument};
use crate::error::{Error, Result};
use crate::memory::form::{Form, Shape};

type Operation = Box<dyn for<'a> Fn(&[&gpu_core::Expr<'a>]) -> gpu_core::Expr<'a> + Send + Sync>;

enum Node {
    Array(Input),
    Scalar(Scalar),
    Operation(Operation, Vec<Arc<Self>>),
}

impl Drop for Node {
    /// A loop, as a long chain of nodes would overflow the stack.
    fn drop(&mut self) {
        let Self::Operation(_, operands) = self else { return };
        while let Some(operand) = operands.pop() {
            if let Some(Self::Operation(_, theirs)) = &mut Arc::into_inner(operand) {
                operands.append(theirs);
            }
        }
    }
}

/// Arithmetic on arrays that has not been done yet.
#[pyclass(frozen, module = "gpumat")]
#[derive(Clone)]
pub(crate) struct Expr {
    root: Arc<Node>,
    /// Its shape, and the depth that holds its values exactly.
    form: Form,
}

argument!(Expr, |object| match object.cast::<Self>() {
    Ok(expr) => Ok(expr.get().clone()),
    Err(_) => object.extract::<Input>().map(Self::from),
});

impl From<Input> for Expr {
    fn from(input: Input) -> Self {
        Self { form: input.form().clone(), root: Arc::new(Node::Array(input)) }
    }
}

impl Expr {
    pub(crate) fn form(&self) -> &Form {
        &self.form
    }

    /// `operation` of this and of `others`, which are expressions, arrays or constants.
    pub(crate) fn apply(
        &self,
        others: &[&Bound<'_, PyAny>],
        operation: impl for<'a> Fn(&[&gpu_core::Expr<'a>]) -> gpu_core::Expr<'a> + Send + Sync + 'static,
    ) -> Result<Self> {
        let (mut operands, mut is_wide) = (vec![self.root.clone()], needs_f64(self.form.depth()));
        let mut form = self.form.clone();
        for other in others {
            operands.push(if Constant::is_meant_by(other)? {
                Arc::new(Node::Scalar(match other.extract()? {
                    Constant::Bare(value) => value.into(),
                    Constant::Channels(values) => Scalar::new(&values)?,
                }))
            } else {
                let other: Self = other.extract()?;
                // One channel stands for any number.
                match (other.form.grid() == form.grid(), other.form.channels(), form.channels()) {
                    (true, 1, _) => {}
                    (true, _, 1) => form = other.form.clone(),
                    _ => other.form.require_shape(&form, "an operand")?,
                }
                is_wide |= needs_f64(other.form.depth());
                other.root
            });
        }
        let form = form.result(if is_wide { Depth::F64 } else { Depth::F32 })?;
        Ok(Self { root: Arc::new(Node::Operation(Box::new(operation), operands)), form })
    }

    /// Each pixel's column in an image of `shape`, or else its row.
    pub(crate) fn place(shape: &[usize], is_column: bool) -> Result<Self> {
        let (&[height, width] | &[height, width, _]) = shape else {
            return Err(Error::value(format!(
                "an image's shape has two or three axes, not {}",
                Shape(shape)
            )));
        };
        let fits_f32 = height.max(width) <= 1 << f32::MANTISSA_DIGITS;
        let form = Form::new(&[height, width], if fits_f32 { Depth::F32 } else { Depth::F64 })?;
        let operation: Operation = Box::new(move |_| place(Size::new(width, height), is_column));
        Ok(Self { root: Arc::new(Node::Operation(operation, Vec::new())), form })
    }

    pub(crate) fn cast(&self, depth: Depth) -> Result<Self> {
        let mut cast = self.apply(&[], move |x| x[0].clone().cast(depth))?;
        if needs_f64(depth) {
            cast.form = self.form.result(Depth::F64)?;
        }
        Ok(cast)
    }

    pub(crate) fn steps(&self) -> Steps<'_> {
        let (mut steps, mut open) = (Steps::default(), vec![(&*self.root, false)]);
        while let Some((node, are_operands_done)) = open.pop() {
            match node {
                _ if steps.index.contains_key(&address(node)) => {}
                Node::Operation(_, operands) if !are_operands_done => {
                    open.push((node, true));
                    open.extend(operands.iter().rev().map(|operand| (&**operand, false)));
                }
                _ => {
                    steps.index.insert(address(node), steps.nodes.len());
                    steps.nodes.push(node);
                }
            }
        }
        steps
    }
}

fn needs_f64(depth: Depth) -> bool {
    matches!(depth, Depth::I32 | Depth::F64)
}

fn address(node: &Node) -> usize {
    std::ptr::from_ref(node).addr()
}

/// Each node of an expression once, after its operands.
#[derive(Default)]
pub(crate) struct Steps<'a> {
    nodes: Vec<&'a Node>,
    index: HashMap<usize, usize>,
}

impl Steps<'_> {
    pub(crate) fn inputs(&self) -> Vec<&Input> {
        self.nodes
            .iter()
            .filter_map(|node| if let Node::Array(input) = node { Some(input) } else { None })
            .collect()
    }

    /// `views` are those of its [inputs](Self::inputs).
    pub(crate) fn build<'a>(&self, views: &[MatView<'a>]) -> gpu_core::Expr<'a> {
        let (mut views, mut values) = (views.iter(), Vec::with_capacity(self.nodes.len()));
        for node in &self.nodes {
            let value = match node {
                Node::Array(_) => views.next().expect("each input has a view").expr(),
                Node::Scalar(scalar) => constant(*scalar),
                Node::Operation(operation, operands) => {
                    let operands =
                        operands.iter().map(|operand| &values[self.index[&address(operand)]]);
                    operation(&operands.collect::<Vec<_>>())
                }
            };
            values.push(value);
        }
        values.pop().expect("the root comes last")
    }
}
