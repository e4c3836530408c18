//! Template matching.
//!
//! [`bytes`] is exact, and uses the tensor cores. [`floats`] takes anything else. Both make the scores of a
//! tile and note its best, and store them only if there is a map. [`picks`] then finds the best of all.

pub mod bytes;
pub mod floats;
mod pairs;
pub mod picks;
pub mod scores;
pub mod template;
