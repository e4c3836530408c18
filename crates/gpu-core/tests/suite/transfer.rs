//! Host matrices, uploads and downloads.

use gpu_core::{HostMat, Point, Rect, Size};

use crate::support::{download, stream, upload};

#[test]
fn pitched_host_rows_go_into_a_view_and_back() {
    let stream = stream();
    let size = Size::new(2, 2);
    let host = HostMat::<u16, _>::from_elements(size, 6, &[1u16, 2, 99, 3, 4][..]).unwrap();
    let mut parent = stream.zeros::<u16>(Size::new(4, 3)).unwrap();
    let region = Rect::new(1, 1, 2, 2);
    stream.upload_into(&host, parent.roi_mut(region).unwrap()).unwrap();
    assert_eq!(download(&stream, &parent), [0, 0, 0, 0, 0, 1, 2, 0, 0, 3, 4, 0]);

    let mut back = HostMat::<u16, _>::from_elements(size, 8, vec![7u16; 8]).unwrap();
    stream.download_into(parent.roi(region).unwrap(), &mut back).unwrap();
    assert_eq!(
        (back.row(1), back.row(2), back.get(Point::new(2, 0))),
        (Some(&[3, 4][..]), None, None)
    );
    assert_eq!(back.into_buffer(), [1, 2, 7, 7, 3, 4, 7, 7]);
}

#[test]
fn zeros_hide_what_the_memory_held_before() {
    let stream = stream();
    drop(upload(&stream, 100, &[0xffu8; 10_000]));
    assert_eq!(download(&stream, &stream.zeros::<u8>(Size::new(100, 100)).unwrap()), [0; 10_000]);
}

#[test]
fn a_type_is_forgotten_and_proved_again() {
    let stream = stream();
    let matrix = upload(&stream, 1, &[[1i16, -2]]).into_dyn();
    assert_eq!(stream.download(&matrix).unwrap().as_bytes(), [1, 0, 0xfe, 0xff]);
    assert_eq!(download(&stream, &matrix.into_typed::<[i16; 2]>().unwrap()), [[1, -2]]);
}
