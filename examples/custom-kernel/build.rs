fn main() {
    gpu_build::build_script();
}
