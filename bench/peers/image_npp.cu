// NVIDIA's NPP on the image rows.

#include "image_harness.cuh"
#include "npp.cuh"

constexpr NppiPoint ORIGIN{0, 0};
constexpr NppiBorderType BORDER = NPP_BORDER_REPLICATE;

NppiSize size(const Images& images) { return {images.width, images.height}; }
NppiRect whole(const Images& images) { return {0, 0, images.width, images.height}; }

Call geometry(const Request& it) {
  const Images in = it.in, out = it.out;
  if (it.is("resize") && !it.is("resize/antialiased")) {
    const int kind = it.is("resize/linear")  ? NPPI_INTER_LINEAR
                     : it.is("resize/cubic") ? NPPI_INTER_CUBIC
                                             : NPPI_INTER_SUPER;
    return [=](size_t n) {
      check(nppiResize_8u_C3R_Ctx(in.at(n), in.pitch(), size(in), whole(in), out.at(n), out.pitch(),
                                  size(out), whole(out), kind, context));
    };
  }
  if (it.is("warp_affine"))
    return [=, turn = Turn(false)](size_t n) {
      check(nppiWarpAffine_8u_C3R_Ctx(in.at(n), size(in), in.pitch(), whole(in), out.at(n),
                                      out.pitch(), whole(out), turn.matrix, NPPI_INTER_LINEAR,
                                      context));
    };
  if (it.is("remap"))
    return [=, maps = Turn(true).maps(in)](size_t n) {
      check(nppiRemap_8u_C3R_Ctx(in.at(n), size(in), in.pitch(), whole(in), maps.at<float>(n),
                                 maps.pitch(), maps.at<float>(n, 1), maps.pitch(), out.at(n),
                                 out.pitch(), size(out), NPPI_INTER_LINEAR, context));
    };
  if (it.is("colour/nv12"))
    return [=](size_t n) {
      const Npp8u* planes[] = {in.at(n), in.at(n) + out.height * in.pitch()};
      check(nppiNV12ToRGB_8u_P2C3R_Ctx(planes, in.pitch(), out.at(n), out.pitch(), size(out),
                                       context));
    };
  const auto plain = it.is("colour/grey")  ? nppiRGBToGray_8u_C3C1R_Ctx
                     : it.is("colour/hsv") ? nppiRGBToHSV_8u_C3R_Ctx
                     : it.is("transpose")  ? nppiTranspose_8u_C1R_Ctx
                                           : nullptr;
  if (!plain) return {};
  return [=](size_t n) {
    check(plain(in.at(n), in.pitch(), out.at(n), out.pitch(), size(in), context));
  };
}

// A function with a border, whose own arguments come between the region and that.
template <class From, class To, class Function, class... Own>
Call bordered(const Request& it, Function function, Own... own) {
  return [=, in = it.in, out = it.out](size_t n) {
    check(function(in.at<From>(n), in.pitch(), size(in), ORIGIN, out.at<To>(n), out.pitch(),
                   size(in), own..., BORDER, context));
  };
}

Call filter(const Request& it) {
  if (it.is("sobel"))
    return bordered<Npp8u, Npp16s>(it, nppiFilterSobelVertBorder_8u16s_C1R_Ctx,
                                   NPP_MASK_SIZE_3_X_3);
  if (it.is("erode3")) return bordered<Npp8u, Npp8u>(it, nppiErode3x3Border_8u_C1R_Ctx);
  if (!it.is("gaussian") && !it.is("box") && !it.is("erode") && !it.is("median")) return {};
  const int side = it.number();
  const NppiSize window{side, side};
  const NppiPoint middle{side / 2, side / 2};
  if (it.is("box"))
    return bordered<Npp8u, Npp8u>(it, nppiFilterBoxBorder_8u_C1R_Ctx, window, middle);
  if (it.is("erode"))
    return bordered<Npp8u, Npp8u>(it, nppiFilterMinBorder_8u_C1R_Ctx, window, middle);
  if (it.is("median"))
    return bordered<Npp8u, Npp8u>(it, nppiFilterMedianBorder_8u_C1R_Ctx, window, middle,
                                  scratch.get());

  std::vector<float> bell;
  float sum = 0;
  for (int tap = -side / 2; tap <= side / 2; ++tap)
    sum += bell.emplace_back(std::exp(-0.5 * std::pow(5.0 * tap / side, 2)));
  for (float& weight : bell) weight /= sum;
  const auto weights = reinterpret_cast<float*>(scratch.get());
  check(cudaMemcpy(weights, bell.data(), side * sizeof(float), cudaMemcpyHostToDevice));
  if (it.in.depth == "f32")
    return bordered<float, float>(it, nppiFilterGaussAdvancedBorder_32f_C1R_Ctx, side, weights);
  return bordered<Npp8u, Npp8u>(it,
                                it.in.channels == 1 ? nppiFilterGaussAdvancedBorder_8u_C1R_Ctx
                                                    : nppiFilterGaussAdvancedBorder_8u_C3R_Ctx,
                                side, weights);
}

Job match(const Request& it) {
  const Images in = it.in;
  const int side = it.number();
  Images map{in.height - side + 1, in.width - side + 1, 1, "f32", 1, 1};
  map.make_room();
  const Npp8u* part = in.at(0) + PART_Y * in.pitch() + PART_X;
  auto call = [=](size_t n) {
    check(nppiCrossCorrValid_NormLevel_8u32f_C1R_Ctx(in.at(n), in.pitch(), size(in), part,
                                                     in.pitch(), {side, side}, map.at<float>(0),
                                                     map.pitch(), scratch.get(), context));
    check(nppiMaxIndx_32f_C1R_Ctx(map.at<float>(0), map.pitch(), size(map), scratch.get(),
                                  result<float>(0), result<int>(1), result<int>(2), context));
  };
  return {call, [] {
            return std::vector{download(result<int>(1), 1)[0], download(result<int>(2), 1)[0]};
          }};
}

Call analysis(const Request& it) {
  const Images in = it.in, out = it.out;
  if (it.row == "histogram/u8")
    return [=](size_t n) {
      check(nppiHistogramEven_8u_C1R_Ctx(in.at(n), in.pitch(), size(in), out.at<int>(n), 257, 0,
                                         256, scratch.get(), context));
    };
  if (it.is("integral"))
    return [=](size_t n) {
      check(nppiIntegral_8u32s_C1R_Ctx(in.at(n), in.pitch(), out.at<int>(n), out.pitch(), size(in),
                                       0, context));
    };
  if (it.is("components"))
    return [=](size_t n) {
      check(nppiLabelMarkersUF_8u32u_C1R_Ctx(in.at(n), in.pitch(), out.at<Npp32u>(n), out.pitch(),
                                             size(in), nppiNormInf, scratch.get(), context));
    };
  return {};
}

Job prepare(Request& it) {
  if (it.is("match")) return match(it);
  for (auto family : {geometry, filter, analysis})
    if (const Call call = family(it)) return {call};
  return {};
}

int main() {
  const std::string version = start_npp();
  serve_images(version, prepare, context.hStream);
}
