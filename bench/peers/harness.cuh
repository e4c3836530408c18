// What the C++ peers share: the protocol in README.md, the operands and the timing.

#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

using Memory = std::shared_ptr<uint8_t>;

inline Memory allocate(size_t bytes) {
  uint8_t* start;
  check(cudaMalloc(&start, bytes));
  return Memory(start, cudaFree);
}

struct Operand {
  std::string depth;
  int channels;
  size_t column, parent_width, copies, height;
  Memory parent;

  size_t pixel_bytes() const { return channels * std::stoi(depth.substr(1)) / 8; }
};

// An operand's numbers, worked out before the clock starts.
struct Matrix {
  Operand spec;
  size_t pitch, offset;

  template <class T>
  T* at(size_t call) const {
    return reinterpret_cast<T*>(spec.parent.get() + call % spec.copies * spec.height * pitch +
                                offset);
  }
};

struct Workload {
  std::string row, op;
  int width, height;
  std::vector<Matrix> inputs, outputs, masks;

  const Operand& first() const { return (inputs.empty() ? outputs : inputs)[0].spec; }
  bool is_masked() const { return !masks.empty(); }
  bool is_whole() const { return !is_masked() && first().column == 0; }
};

// Makes the call with this number. It is empty where the library has no such function.
using Call = std::function<void(size_t)>;
using Prepare = std::function<Call(const Workload&)>;

template <class T>
__global__ void randomise(T* values, size_t count, float low, float span, uint64_t seed) {
  for (size_t index = blockIdx.x * blockDim.x + threadIdx.x; index < count;
       index += gridDim.x * blockDim.x) {
    uint64_t bits = (index + seed) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    values[index] = T(low + span * (bits >> 40) / (1 << 24));
  }
}

inline Matrix random_matrix(Operand spec, bool is_mask, bool on_host) {
  static uint64_t seed = 0;
  const size_t pitch = spec.parent_width * spec.pixel_bytes();
  const size_t bytes = pitch * spec.height * spec.copies;
  spec.parent = allocate(bytes);
  auto fill = [&](auto zero, float low, float span) {
    auto values = reinterpret_cast<decltype(zero)*>(spec.parent.get());
    randomise<<<4096, 256>>>(values, bytes / sizeof zero, low, span, seed += 1ull << 40);
  };
  if (spec.depth == "u8") fill(uint8_t(), 0, is_mask ? 2 : 256);
  if (spec.depth == "u16") fill(uint16_t(), 0, 65536);
  if (spec.depth == "f16") fill(__half(), -256, 512);
  if (spec.depth == "f32") fill(float(), -256, 512);
  if (spec.depth == "f64") fill(double(), -256, 512);
  check(cudaDeviceSynchronize());
  if (on_host) {
    Memory host(static_cast<uint8_t*>(aligned_alloc(256, bytes)), free);
    check(cudaMemcpy(host.get(), spec.parent.get(), bytes, cudaMemcpyDeviceToHost));
    spec.parent = host;
  }
  return {spec, pitch, spec.column * spec.pixel_bytes()};
}

inline Workload read_request(const std::string& line, bool on_host) {
  std::istringstream words(line);
  Workload work;
  words >> work.row >> work.op >> work.width >> work.height;
  std::string role;
  for (Operand spec; words >> role >> spec.depth >> spec.channels >> spec.column >>
                     spec.parent_width >> spec.copies;) {
    spec.height = work.height;
    auto& list = role == "input" ? work.inputs : role == "output" ? work.outputs : work.masks;
    list.push_back(random_matrix(spec, role == "mask", on_host));
  }
  return work;
}

// Gives the microseconds that some work takes.
using Clock = std::function<double(const std::function<void()>&)>;

inline double host_clock(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

static __global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) continue;
}

// As `held` in harness.py.
inline Clock device_clock(cudaStream_t stream) {
  cudaEvent_t start, end;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  return [=](const auto& work) {
    auto attempt = [&](double hold) {
      spin<<<1, 1, 0, stream>>>(2'000 * hold);
      check(cudaEventRecord(start, stream));
      const double on_host = host_clock(work);
      check(cudaEventRecord(end, stream));
      check(cudaEventSynchronize(end));
      return on_host;
    };
    if (const double on_host = attempt(200); on_host > 150 && on_host < 20'000)
      attempt(2 * on_host);
    float milliseconds;
    check(cudaEventElapsedTime(&milliseconds, start, end));
    return 1e3 * milliseconds;
  };
}

// As `median_micros` in harness.py.
inline double median_micros(const Call& call, const Clock& clock) {
  size_t number = 0;
  call(number++);
  auto batch = [&](int count) {
    return clock([&] {
             for (int index = 0; index < count; ++index) call(number++);
           }) /
           count;
  };
  const double estimate = batch(1);
  if (estimate > 20'000) return estimate;
  std::vector<double> samples(estimate > 2'000 ? 3 : 7);
  for (double& sample : samples) sample = batch(std::clamp<int>(2'000 / estimate, 1, 100));
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

// Prints what becomes of `time`, which gives nothing if the library has no such function.
inline void answer(const std::string& row, const std::function<std::optional<double>()>& time) {
  try {
    const auto micros = time();
    check(cudaGetLastError());
    std::cout << (micros ? "timed " + row + ' ' + std::to_string(*micros) : "skipped " + row)
              << std::endl;
  } catch (const std::exception& error) {
    std::cout << "refused " << row << ' ' << error.what() << std::endl;
    cudaGetLastError();
  }
}

// Answers every request. Without a stream, the operands are in host memory.
inline void serve(const std::string& version, const Prepare& prepare, cudaStream_t stream) {
  const Clock clock = stream ? device_clock(stream) : Clock(host_clock);
  std::cout << "version " << version << std::endl;
  for (std::string line; std::getline(std::cin, line);) {
    const Workload work = read_request(line, !stream);
    answer(work.row, [&]() -> std::optional<double> {
      const Call call = prepare(work);
      return call ? std::optional(median_micros(call, clock)) : std::nullopt;
    });
  }
}

inline Call lookup(const std::map<std::string, Call>& calls, const std::string& op) {
  const auto found = calls.find(op);
  return found == calls.end() ? Call() : found->second;
}
