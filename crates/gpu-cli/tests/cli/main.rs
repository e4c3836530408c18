//! gpumat, run as a user runs it, on files that these tests write byte by byte.

mod arrays;
mod commands;
mod damage;
mod encode;
mod formats;
mod no_data;
mod pictures;
mod support;
mod tiffs;
mod values;
mod writing;
