//! Each operation against a naive oracle, on views at odd offsets inside guard bytes.
//! `GPUMAT_TEST_DEVICE=cuda` chooses the GPU, whose bits must then be the CPU's too.

mod analysis;
mod cases;
mod colour;
mod filter;
mod matrices;
mod naive;
mod naive_analysis;
mod naive_filters;
mod rearrange;
mod refusals;
mod resize;
mod support;
mod tensor;
mod tour;
mod warp;
