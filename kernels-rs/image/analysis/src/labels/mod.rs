//! Connected components, and the places of the pixels that are not zero.
//!
//! Both start from the image's [`bits`], and number things in raster order by counting set bits. Components
//! are then trees in a `forest`, whose roots are their first pixels. So no label depends on timing.

pub mod bits;
pub mod components;
mod forest;
pub mod statistics;
