// NVIDIA's NPP.

#include "npp.cuh"

// NPP has a function for each type and channel count, and no overloads. In these macros `n` is the
// number of the call, and `T` the type of an element.
#define CASE(name, call) \
  if (work.op == name) return call
#define NPP(function, ...) [=, &work](size_t n) { check(function##_Ctx(__VA_ARGS__, context)); }
#define IN work.inputs[0].at<T>(n), int(work.inputs[0].pitch)
#define OUT(Type) work.outputs[0].at<Type>(n), int(work.outputs[0].pitch)
#define MASK work.masks[0].at<Npp8u>(n), int(work.masks[0].pitch)
#define RANGE result<T>(0), result<T>(1)
#define PLACES result<NppiPoint>(2), result<NppiPoint>(3)
#define PLANES(list) planes<T>(work.list, n).data(), int(work.list[0].pitch)
#define SPREAD NUMBER(0), NUMBER(1)
#define SCRATCH scratch.get()
#define NUMBER(index) result<Npp64f>(index)

// Its minimum and maximum work only in place, so one with a destination starts with a copy.
#define COPY_SECOND(t) \
  NPP(nppiCopy_##t##_C1R, work.inputs[1].at<T>(n), int(work.inputs[1].pitch), OUT(T), flat)

Call after(Call first, Call second) {
  return [=](size_t n) { first(n), second(n); };
}

#define RETURN_CALL(t)                                                                           \
  using T = Npp##t;                                                                              \
  static const T color[] = {10, 20, 30};                                                         \
  if (!masked) {                                                                                 \
    CASE("min_assign", NPP(nppiMinEvery_##t##_C1IR, IN, OUT(T), flat));                          \
    CASE("min", after(COPY_SECOND(t), NPP(nppiMinEvery_##t##_C1IR, IN, OUT(T), flat)));          \
    CASE("max", after(COPY_SECOND(t), NPP(nppiMaxEvery_##t##_C1IR, IN, OUT(T), flat)));          \
    CASE("min_scalar", NPP(nppiThreshold_GT_##t##_C1R, IN, OUT(T), flat, 100));                  \
    CASE("max_scalar", NPP(nppiThreshold_LT_##t##_C1R, IN, OUT(T), flat, 100));                  \
    CASE("copy", NPP(nppiCopy_##t##_C1R, IN, OUT(T), flat));                                     \
    CASE("min_max", NPP(nppiMinMax_##t##_C1R, IN, flat, RANGE, SCRATCH));                        \
    CASE("norm_l1", NPP(nppiNorm_L1_##t##_C1R, IN, flat, NUMBER(0), SCRATCH));                   \
    CASE("norm_l2", NPP(nppiNorm_L2_##t##_C1R, IN, flat, NUMBER(0), SCRATCH));                   \
    CASE("norm_inf", NPP(nppiNorm_Inf_##t##_C1R, IN, flat, NUMBER(0), SCRATCH));                 \
  }                                                                                              \
  if (!masked && channels == 1) {                                                                \
    CASE("fill", NPP(nppiSet_##t##_C1R, 10, OUT(T), size));                                      \
    CASE("min_max_loc", NPP(nppiMinMaxIndx_##t##_C1R, IN, size, RANGE, PLACES, SCRATCH));        \
    CASE("sum", NPP(nppiSum_##t##_C1R, IN, size, SCRATCH, NUMBER(0)));                           \
    CASE("mean_std_dev", NPP(nppiMean_StdDev_##t##_C1R, IN, size, SCRATCH, SPREAD));             \
  }                                                                                              \
  if (!masked && channels == 3) {                                                                \
    CASE("fill", NPP(nppiSet_##t##_C3R, color, OUT(T), size));                                   \
    CASE("sum", NPP(nppiSum_##t##_C3R, IN, size, SCRATCH, NUMBER(0)));                           \
    CASE("select_channels", NPP(nppiSwapChannels_##t##_C3R, IN, OUT(T), size, reversed + 1));    \
    CASE("split", NPP(nppiCopy_##t##_C3P3R, IN, PLANES(outputs), size));                         \
    CASE("merge", NPP(nppiCopy_##t##_P3C3R, PLANES(inputs), OUT(T), size));                      \
  }                                                                                              \
  if (!masked && channels == 4) {                                                                \
    CASE("select_channels", NPP(nppiSwapChannels_##t##_C4R, IN, OUT(T), size, reversed));        \
    CASE("split", NPP(nppiCopy_##t##_C4P4R, IN, PLANES(outputs), size));                         \
    CASE("merge", NPP(nppiCopy_##t##_P4C4R, PLANES(inputs), OUT(T), size));                      \
  }                                                                                              \
  if (masked && channels == 1) {                                                                 \
    CASE("copy", NPP(nppiCopy_##t##_C1MR, IN, OUT(T), size, MASK));                              \
    CASE("fill", NPP(nppiSet_##t##_C1MR, 10, OUT(T), size, MASK));                               \
    CASE("min_max_loc", NPP(nppiMinMaxIndx_##t##_C1MR, IN, MASK, size, RANGE, PLACES, SCRATCH)); \
    CASE("mean_std_dev", NPP(nppiMean_StdDev_##t##_C1MR, IN, MASK, size, SCRATCH, SPREAD));      \
    CASE("norm_l1", NPP(nppiNorm_L1_##t##_C1MR, IN, MASK, size, NUMBER(0), SCRATCH));            \
    CASE("norm_l2", NPP(nppiNorm_L2_##t##_C1MR, IN, MASK, size, NUMBER(0), SCRATCH));            \
    CASE("norm_inf", NPP(nppiNorm_Inf_##t##_C1MR, IN, MASK, size, NUMBER(0), SCRATCH));          \
  }                                                                                              \
  if (masked && channels == 3) {                                                                 \
    CASE("copy", NPP(nppiCopy_##t##_C3MR, IN, OUT(T), size, MASK));                              \
    CASE("fill", NPP(nppiSet_##t##_C3MR, color, OUT(T), size, MASK));                            \
  }

template <class T>
std::array<T*, 4> planes(const std::vector<Matrix>& matrices, size_t call) {
  std::array<T*, 4> starts{};
  for (size_t index = 0; index < matrices.size(); ++index)
    starts[index] = matrices[index].at<T>(call);
  return starts;
}

Call prepare(const Workload& work) {
  static const int reversed[] = {3, 2, 1, 0};
  // Its scratch memory grows with the rows, which no picture has this many of.
  if (work.height > 1 << 16) return {};
  const bool masked = work.is_masked();
  const int channels = work.op == "merge" ? work.inputs.size() : work.first().channels;
  const NppiSize size{work.width, work.height}, flat{work.width * channels, work.height};
  const std::string& depth = work.first().depth;

  // 0.5 x + 3, given as the floats that 0 and 255 stand for.
  if (work.op == "convert" && !masked && depth == "u8") {
    using T = Npp8u;
    return NPP(nppiScale_8u32f_C1R, IN, OUT(Npp32f), flat, 3, 130.5);
  }
  if (work.op == "convert" && !masked && depth == "f32") {
    using T = Npp32f;
    return NPP(nppiScale_32f8u_C1R, IN, OUT(Npp8u), flat, -6, 504);
  }
  if (depth == "u8") {
    RETURN_CALL(8u)
  }
  if (depth == "u16") {
    RETURN_CALL(16u)
  }
  if (depth == "f32") {
    RETURN_CALL(32f)
  }
  return {};
}

int main() {
  const std::string version = start_npp();
  serve(version, prepare, context.hStream);
}
