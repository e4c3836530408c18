//! NumPy's archives, which are zip files of .npy files.

use std::io::{BufReader, Read};

use anyhow::{Context, Result, bail, ensure};
use zip::ZipArchive;

use super::{Picture, Source, npy};

pub(super) fn read(source: Source) -> Result<Picture> {
    let mut archive = ZipArchive::new(source.file).context("the archive cannot be opened")?;
    // An archive that macOS made has a file of attributes for each real one.
    let is_array = |name: &[u8]| name.ends_with(b".npy") && !name.starts_with(b"__MACOSX/");
    let arrays: Vec<_> = archive.file_names_raw().filter(|name| is_array(name)).collect();
    let name = match arrays[..] {
        [] => bail!("this is an archive with no .npy array in it"),
        [name] => name.to_vec(),
        _ => bail!("the archive has {} arrays, and gpumat reads one; unzip it first", arrays.len()),
    };
    let entry = archive.get_by_raw_name(&name).context("its array cannot be unpacked")?;
    let (length, mut entry) = (entry.size(), BufReader::new(entry));
    let picture = npy::decode(&mut entry, length, source.reader)?;
    // The checksum is tested when a read finds the end.
    ensure!(entry.read(&mut [0])? == 0, "the archive's array has more data than its shape takes");
    Ok(picture)
}
