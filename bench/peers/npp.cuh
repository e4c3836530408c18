// What both programs for NPP share.

#pragma once

#include <npp.h>

#include "harness.cuh"

NppStreamContext context;
// Room for any reduction's scratch memory, and for its results.
Memory scratch, results;

NppStreamContext new_context() {
  NppStreamContext made{};
  cudaDeviceProp gpu;
  check(cudaStreamCreateWithFlags(&made.hStream, made.nStreamFlags = cudaStreamNonBlocking));
  check(cudaGetDeviceProperties(&gpu, 0));
  made.nMultiProcessorCount = gpu.multiProcessorCount;
  made.nMaxThreadsPerMultiProcessor = gpu.maxThreadsPerMultiProcessor;
  made.nMaxThreadsPerBlock = gpu.maxThreadsPerBlock;
  made.nSharedMemPerBlock = gpu.sharedMemPerBlock;
  made.nCudaDevAttrComputeCapabilityMajor = gpu.major;
  made.nCudaDevAttrComputeCapabilityMinor = gpu.minor;
  return made;
}

void check(NppStatus status) {
  if (status != NPP_SUCCESS) throw std::runtime_error("status " + std::to_string(status));
}

template <class T>
T* result(int index) {
  return reinterpret_cast<T*>(results.get() + 64 * index);
}

// Sets those up, and gives the library's version.
std::string start_npp() {
  context = new_context();
  scratch = allocate(1 << 30);
  results = allocate(1 << 10);
  const NppLibraryVersion* version = nppGetLibVersion();
  return std::to_string(version->major) + "." + std::to_string(version->minor);
}
