//! The ways in which a TIFF can hold more than one image.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use tiff::tags::Tag;

use super::tags::Tags;

const IMAGE_DEPTH: Tag = Tag::Unknown(32997);
/// It has a value for each plane of a MetaMorph stack.
const METAMORPH_PLANES: Tag = Tag::Unknown(33629);
const PAGES: &str = "the TIFF has several pages, and gpumat reads single images";

/// Thumbnails, overviews and masks may follow the image, but no other page.
pub(super) fn require_one_page(tags: &mut Tags<'_>) -> Result<()> {
    const REDUCED_OR_MASK: u32 = 0b101;
    let (mut next, mut seen) = (Some(tags.first), HashSet::new());
    while let Some(pointer) = next.filter(|pointer| seen.insert(pointer.0)) {
        tags.go_to(pointer)?;
        let is_page = tags.integer_or(Tag::NewSubfileType, 0u32)? & REDUCED_OR_MASK == 0;
        ensure!(!is_page || seen.len() == 1, PAGES);
        ensure!(
            is_page || !tags.directory.contains(Tag::SubIfd),
            "the TIFF starts with a preview, as a camera's raw file does"
        );
        next = tags.directory.next();
    }
    tags.go_to(tags.first)?;

    let slices = tags.integer_or(IMAGE_DEPTH, 1u64)?;
    ensure!(slices <= 1, "the TIFF is a volume of {slices} slices, and gpumat reads single images");
    // ImageJ, tifffile and MetaMorph can store a stack behind a single directory. A description
    // that cannot be read says nothing against the pixels.
    let description = tags.text(Tag::ImageDescription).unwrap_or_default();
    let is_stack = description
        .lines()
        .any(|line| line.strip_prefix("images=").is_some_and(|count| count.trim() != "1"));
    ensure!(!(description.starts_with("ImageJ=") && is_stack), PAGES);
    ensure!(!description.contains(r#""truncated": true"#), PAGES);
    ensure!(tags.count(METAMORPH_PLANES) <= 1, PAGES);
    Ok(())
}
