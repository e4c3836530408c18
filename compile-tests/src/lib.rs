//! The examples of the README and the manual, as tests.

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/guide.md")]
#[doc = include_str!("../../docs/images.md")]
#[doc = include_str!("../../docs/filters.md")]
#[doc = include_str!("../../docs/analysis.md")]
#[doc = include_str!("../../docs/expressions.md")]
#[doc = include_str!("../../docs/interop.md")]
#[doc = include_str!("../../docs/opencv.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../release/manual.md")]
struct ReleasedManual;
