//! One suite for both back ends. `GPUMAT_TEST_DEVICE=cuda` runs it on the GPU, and fails if there
//! is none. Tests that mean nothing without a GPU are ignored unless `--include-ignored` is given.

mod arguments;
mod arrays;
mod batch;
mod bits;
mod cases;
mod channels;
mod convert;
mod copy;
#[cfg(feature = "cuda")]
mod cust;
mod devices;
mod expression_functions;
mod expression_graphs;
mod expression_trees;
mod expressions;
mod extrema;
mod geometry;
mod host_mem;
mod images;
mod large;
mod launch;
mod memory;
mod min_max;
mod nd;
mod statistics;
mod streams;
mod support;
mod transfer;
