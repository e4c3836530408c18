//! Files, written from their specifications and with no codec.

pub(crate) fn npy(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': ({shape}), }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), data].concat()
}

/// A zlib stream of one stored block.
pub(crate) fn zlib(data: &[u8]) -> Vec<u8> {
    let (low, high) = data.iter().fold((1, 0), |(low, high), &byte| {
        let low = (low + u32::from(byte)) % 65521;
        (low, (high + low) % 65521)
    });
    let lengths = [data.len() as u16, !(data.len() as u16)].map(u16::to_le_bytes);
    [&[0x78, 1, 1], lengths.as_flattened(), data, &(high << 16 | low).to_be_bytes()].concat()
}

/// TIFF's LZW with a 9-bit code for each byte, of which there must be under 254.
pub(crate) fn lzw(data: &[u8]) -> Vec<u8> {
    let codes = [256].into_iter().chain(data.iter().map(|&byte| u16::from(byte))).chain([257]);
    packed(&codes.collect::<Vec<_>>(), 9)
}

fn crc(data: &[u8]) -> u32 {
    !data.iter().fold(u32::MAX, |crc, &byte| {
        (0..8).fold(crc ^ u32::from(byte), |crc, _| crc >> 1 ^ (0xedb8_8320 * (crc & 1)))
    })
}

pub(crate) type Chunk<'a> = (&'a [u8; 4], &'a [u8]);

/// A PNG that has one `row`, whatever its `size` says.
pub(crate) fn png(
    size: [u32; 2],
    [bits, color]: [u8; 2],
    more: &[Chunk<'_>],
    row: &[u8],
) -> Vec<u8> {
    let header = [size.map(u32::to_be_bytes).as_flattened(), &[bits, color, 0, 0, 0]].concat();
    let data = zlib(&[&[0], row].concat());
    let mut file = b"\x89PNG\r\n\x1a\n".to_vec();
    for (kind, body) in
        [&[(b"IHDR", &header[..])], more, &[(b"IDAT", &data[..]), (b"IEND", &[])]].concat()
    {
        let checked = [&kind[..], body].concat();
        file.extend(
            [&(body.len() as u32).to_be_bytes(), &checked[..], &crc(&checked).to_be_bytes()]
                .concat(),
        );
    }
    file
}

pub(crate) mod tag {
    pub(crate) const SUBFILE: u16 = 254;
    pub(crate) const BITS: u16 = 258;
    pub(crate) const COMPRESSION: u16 = 259;
    pub(crate) const COLOR: u16 = 262;
    pub(crate) const FILL_ORDER: u16 = 266;
    pub(crate) const DESCRIPTION: u16 = 270;
    pub(crate) const OFFSETS: u16 = 273;
    pub(crate) const ORIENTATION: u16 = 274;
    pub(crate) const SAMPLES: u16 = 277;
    pub(crate) const ROWS: u16 = 278;
    pub(crate) const COUNTS: u16 = 279;
    pub(crate) const PLANAR: u16 = 284;
    pub(crate) const PREDICTOR: u16 = 317;
    pub(crate) const PALETTE: u16 = 320;
    pub(crate) const TILE_WIDTH: u16 = 322;
    pub(crate) const TILE_HEIGHT: u16 = 323;
    pub(crate) const EXTRA: u16 = 338;
    pub(crate) const FORMAT: u16 = 339;
    pub(crate) const WEIGHTS: u16 = 529;
    pub(crate) const SUBSAMPLING: u16 = 530;
    pub(crate) const RANGE: u16 = 532;
    pub(crate) const NO_DATA: u16 = 42113;
}

pub(crate) type Tags<'a> = &'a [(u16, &'a [u16])];

/// A big-endian TIFF whose pages differ only in their tags. They are 8-bit grey unless those say
/// otherwise, and a tag with no values is left out. All the directories come before the strips or
/// tiles.
pub(crate) fn tiff([width, height]: [u16; 2], pages: &[Tags<'_>], chunks: &[&[u8]]) -> Vec<u8> {
    const PAGE: usize = 512;
    let counts: Vec<_> = chunks.iter().map(|chunk| chunk.len() as u16).collect();
    let start = |index| (8 + PAGE * pages.len()) as u16 + counts[..index].iter().sum::<u16>();
    let offsets: Vec<_> = (0..chunks.len()).map(start).collect();
    let mut file = b"MM\0\x2a\0\0\0\x08".to_vec();
    for (number, &own) in pages.iter().enumerate() {
        let is_tiled = own.iter().any(|&(tag, _)| tag == tag::TILE_WIDTH);
        let [where_tag, count_tag] = if is_tiled { [324, 325] } else { [273, 279] };
        let usual: Tags<'_> =
            &[(256, &[width]), (257, &[height]), (tag::BITS, &[8]), (tag::COLOR, &[1])];
        let places: Tags<'_> = &[(where_tag, &offsets), (count_tag, &counts)];
        let mut tags: std::collections::BTreeMap<_, _> =
            [usual, places, own].concat().into_iter().collect();
        tags.retain(|_, values| !values.is_empty());

        let (end, mut spilled) = (file.len() + PAGE, Vec::new());
        let spill = file.len() + 6 + 12 * tags.len();
        let mut words = vec![tags.len() as u16];
        for (tag, values) in tags {
            let value = match *values {
                [only] => [only, 0],
                [first, second] => [first, second],
                _ => [0, (spill + 2 * spilled.len()) as u16],
            };
            spilled.extend(values);
            let (kind, count) = match tag {
                tag::DESCRIPTION | tag::NO_DATA => (2, 2 * values.len()),
                tag::WEIGHTS | tag::RANGE => (5, values.len() / 4),
                _ => (3, values.len()),
            };
            words.extend([tag, kind, 0, count as u16, value[0], value[1]]);
        }
        words.extend([0, if number + 1 < pages.len() { end as u16 } else { 0 }]);
        file.extend(words.into_iter().chain(spilled).flat_map(u16::to_be_bytes));
        file.resize(end, 0);
    }
    [file, chunks.concat()].concat()
}

/// A tag's text, as the words that `tiff` takes.
pub(crate) fn text(text: &[u8]) -> Vec<u16> {
    [text, &[0, 0]].concat().as_chunks().0.iter().map(|&pair| u16::from_be_bytes(pair)).collect()
}

/// A tag's fractions, which are `numerators` over `denominator`, as the words that `tiff` takes.
pub(crate) fn fractions(numerators: &[u16], denominator: u16) -> Vec<u16> {
    numerators.iter().flat_map(|&numerator| [0, numerator, 0, denominator]).collect()
}

/// Exif that has only an orientation.
pub(crate) fn exif(orientation: u16) -> Vec<u8> {
    tiff([1, 1], &[&[(tag::ORIENTATION, &[orientation])]], &[])
}

/// The low `bits` of each value, highest first, in as few bytes as hold them.
pub(crate) fn packed(values: &[u16], bits: usize) -> Vec<u8> {
    let bits: Vec<_> = values
        .iter()
        .flat_map(|value| (0..bits).rev().map(move |bit| (value >> bit & 1) as u8))
        .collect();
    bits.chunks(8)
        .map(|bits| bits.iter().zip((0..8).rev()).map(|(bit, at)| bit << at).sum())
        .collect()
}

/// A ZSTD frame whose blocks each repeat a byte a number of times.
pub(crate) fn zstd(runs: &[(u8, u32)]) -> Vec<u8> {
    let mut frame = vec![0x28, 0xb5, 0x2f, 0xfd, 0, 0x58];
    for (index, &(byte, count)) in runs.iter().enumerate() {
        let block = count << 3 | 2 | u32::from(index + 1 == runs.len());
        frame.extend(&block.to_le_bytes()[..3]);
        frame.push(byte);
    }
    frame
}

/// A zip archive, whose files are stored or else deflated.
pub(crate) fn zip(files: &[(&str, &[u8])], is_deflated: bool) -> Vec<u8> {
    let (mut archive, mut directory) = (Vec::new(), Vec::new());
    for &(name, contents) in files {
        let wrapped = zlib(contents);
        let data = if is_deflated { &wrapped[2..wrapped.len() - 4] } else { contents };
        let sizes = [crc(contents), data.len() as u32, contents.len() as u32, name.len() as u32];
        let fields = [20, 0, 0, 0, 8 * u8::from(is_deflated), 0, 0, 0, 33, 0];
        let fields = [&fields, sizes.map(u32::to_le_bytes).as_flattened()].concat();
        let (place, name) = ((archive.len() as u32).to_le_bytes(), name.as_bytes());
        directory.extend([b"PK\x01\x02\x14\0", &fields[..], &[0; 10], &place, name].concat());
        archive.extend([b"PK\x03\x04", &fields[..], name, data].concat());
    }
    let end = [0, 0x1_0001 * files.len(), directory.len(), archive.len()];
    let end = end.map(|field| (field as u32).to_le_bytes());
    [&archive, &directory, &b"PK\x05\x06"[..], end.as_flattened(), &[0, 0]].concat()
}

/// A BMP whose `rows` run from the bottom, and are padded to four bytes.
pub(crate) fn bmp(
    [width, height]: [u32; 2],
    bits: u32,
    palette: &[[u8; 4]],
    rows: &[u8],
) -> Vec<u8> {
    let (start, colors) = (54 + 4 * palette.len() as u32, palette.len() as u32);
    let length = start + rows.len() as u32;
    let header = [length, 0, start, 40, width, height, bits << 16 | 1, 0, 0, 0, 0, colors, 0];
    [b"BM", header.map(u32::to_le_bytes).as_flattened(), palette.as_flattened(), rows].concat()
}

/// A lossless WebP of one colour, whose prefix codes have one symbol each.
pub(crate) fn webp([width, height]: [u32; 2], [red, green, blue, alpha]: [u8; 4]) -> Vec<u8> {
    let has_alpha = u32::from(alpha < 255);
    let mut fields = vec![(0x2f, 8), (width - 1, 14), (height - 1, 14), (has_alpha, 1), (0, 6)];
    for symbol in [green, red, blue, alpha, 0] {
        fields.extend([(0b101, 3), (symbol.into(), 8)]);
    }
    let mut data = [0; 16];
    let bits =
        fields.into_iter().flat_map(|(value, bits)| (0..bits).map(move |bit| value >> bit & 1));
    bits.enumerate().for_each(|(at, bit)| data[at / 8] |= (bit as u8) << (at % 8));
    [&b"RIFF\x1c\0\0\0WEBPVP8L\x10\0\0\0"[..], &data].concat()
}

/// A JPEG of 8 by 8 pixels whose every stored sample is 128. `marker` names its kind of frame.
pub(crate) fn flat_jpeg(marker: u8, bits: u8, channels: u8, more: &[(u8, &[u8])]) -> Vec<u8> {
    let (mut frame, mut scan) = (vec![bits, 0, 8, 0, 8, channels], vec![channels]);
    for channel in 1..=channels {
        frame.extend([channel, 0x11, 0]);
        scan.extend([channel, 0]);
    }
    scan.extend([0, 63, 0]);
    // In both tables the only code is a single 0 bit, which stands for nothing.
    let [first, rest] = [0, 0x10].map(|class| [&[class, 1][..], &[0; 16]].concat());
    let steps = [&[0][..], &[1; 64]].concat();
    let own = [(0xdb, &steps[..]), (marker, &frame), (0xc4, &first), (0xc4, &rest), (0xda, &scan)];
    let mut file = vec![0xff, 0xd8];
    for (marker, body) in [more, &own].concat() {
        file.extend([&[0xff, marker], &(body.len() as u16 + 2).to_be_bytes(), body].concat());
    }
    [file, vec![0, 0xff, 0xd9]].concat()
}
