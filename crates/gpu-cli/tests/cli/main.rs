//! gpumat, run as a user runs it, on files that these tests write byte by byte.

mod commands;
mod damage;
mod encode;
mod formats;
mod support;
mod values;
mod writing;
