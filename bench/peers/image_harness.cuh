// What the C++ peers of the image rows share. README.md has the protocol.

#pragma once

#include <cmath>
#include <fstream>

#include "harness.cuh"

// Packed images of one shape, one below the other. Call `n` takes the `n`th batch of them.
struct Images {
  int height, width, channels;
  std::string depth;
  size_t batch, copies;
  Memory memory;

  int pitch() const { return width * channels * std::stoi(depth.substr(1)) / 8; }
  size_t bytes() const { return size_t(pitch()) * height; }

  template <class T = uint8_t>
  T* at(size_t call, size_t index = 0) const {
    return reinterpret_cast<T*>(memory.get() + (call * batch + index) % copies * bytes());
  }

  void make_room() {
    memory = allocate(bytes() * copies);
    check(cudaMemset(memory.get(), 0, bytes() * copies));
  }

  void load(const std::string& path) const {
    std::vector<char> pixels(bytes());
    std::ifstream(path, std::ios::binary).read(pixels.data(), pixels.size());
    check(cudaMemcpy(at(0), pixels.data(), bytes(), cudaMemcpyHostToDevice));
    for (size_t copy = 1; copy < copies; ++copy)
      check(cudaMemcpy(at(0, copy), at(0), bytes(), cudaMemcpyDeviceToDevice));
    check(cudaDeviceSynchronize());
  }
};

template <class T>
std::vector<double> download(const T* from, size_t count, size_t step = 1) {
  std::vector<T> all(count);
  check(cudaMemcpy(all.data(), from, count * sizeof(T), cudaMemcpyDeviceToHost));
  std::vector<double> kept;
  for (size_t index = 0; index < count; index += step) kept.push_back(all[index]);
  return kept;
}

template <class T>
Memory upload(const std::vector<T>& values) {
  const Memory memory = allocate(values.size() * sizeof(T));
  check(cudaMemcpy(memory.get(), values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return memory;
}

struct Request {
  std::string row, timed_path, checked_path;
  Images in, out;
  size_t step;

  bool is(const std::string& start) const { return row.rfind(start, 0) == 0; }
  // The first number in the row's name, such as the side of a window.
  int number() const { return std::stoi(row.substr(row.find_first_of("123456789"))); }

  std::vector<double> first_output() const {
    const size_t count = size_t(out.height) * out.width * out.channels;
    if (out.depth == "u8") return download(out.at<uint8_t>(0), count, step);
    if (out.depth == "i16") return download(out.at<int16_t>(0), count, step);
    if (out.depth == "i32") return download(out.at<int32_t>(0), count, step);
    return download(out.at<float>(0), count, step);
  }
};

// A row's call, and its answer if that is not in its output.
struct Job {
  Call call;
  std::function<std::vector<double>()> answer;
};

// Where the `match` rows cut their template.
constexpr int PART_X = 1301, PART_Y = 707;

// From the source's pixels to the output's in the rows `warp_affine` and `remap`, or back.
struct Turn {
  double matrix[2][3];

  explicit Turn(bool is_back) {
    const double angle = (is_back ? -10 : 10) * M_PI / 180, scale = is_back ? 1 / 1.1 : 1.1;
    const double c = scale * std::cos(angle), s = scale * std::sin(angle);
    const double rows[2][3] = {{c, s, (1 - c) * 1920 - s * 1080},
                               {-s, c, s * 1920 + (1 - c) * 1080}};
    std::copy(&rows[0][0], &rows[0][0] + 6, &matrix[0][0]);
  }

  // A map of x above one of y, in enough copies to be well past the cache.
  Images maps(const Images& like) const {
    Images maps{like.height, like.width, 1, "f32", 2, 6};
    std::vector<float> places;
    for (size_t copy = 0; copy < maps.copies; ++copy)
      for (int y = 0; y < like.height; ++y)
        for (int x = 0; x < like.width; ++x)
          places.push_back(matrix[copy % 2][0] * x + matrix[copy % 2][1] * y + matrix[copy % 2][2]);
    maps.memory = upload(places);
    return maps;
  }
};

inline void serve_images(const std::string& version, const std::function<Job(Request&)>& prepare,
                         cudaStream_t stream) {
  const Clock clock = device_clock(stream);
  std::cout << "version " << version << std::endl;
  for (std::string line; std::getline(std::cin, line);) {
    Request it;
    std::istringstream words(line);
    words >> it.row >> it.timed_path >> it.checked_path >> it.step;
    for (Images* side : {&it.in, &it.out})
      words >> side->height >> side->width >> side->channels >> side->depth >> side->batch >>
          side->copies;
    // Neither library can make halves.
    if (it.out.depth == "f16") it.out.depth = "f32";
    answer(it.row, [&]() -> std::optional<double> {
      it.in.make_room(), it.out.make_room();
      it.in.load(it.checked_path);
      const Job job = prepare(it);
      if (!job.call) return {};
      check(cudaDeviceSynchronize());
      job.call(0);
      check(cudaDeviceSynchronize());
      std::cout << "result " << it.row;
      for (double value : job.answer ? job.answer() : it.first_output())
        std::cout << ' ' << std::to_string(value);
      std::cout << std::endl;
      it.in.load(it.timed_path);
      return median_micros(job.call, clock);
    });
  }
}
