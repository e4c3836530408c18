//! TIFF, in every depth and with any number of channels.

mod chunk;
mod colors;
mod header;
mod layout;
mod no_data;
mod pages;
mod read;
mod stand_in;
mod tags;
mod write;

pub(super) use self::read::read;
pub(super) use self::write::write;
