use gpu_core::{Device, Size};

fn main() {
    let stream = Device::cpu().unwrap().stream().unwrap();
    let image = stream.zeros::<[u8; 3]>(Size::new(4, 4)).unwrap();
    let planes = stream.zeros_nd::<f32>(&[3, 4, 4]).unwrap();
    stream.eval_planes_into(&image, &[2, 1, 0], &planes).unwrap();
}
