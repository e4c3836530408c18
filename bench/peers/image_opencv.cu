// OpenCV's CUDA modules on the image rows.

#include <opencv2/core/cuda_stream_accessor.hpp>
#include <opencv2/cudaarithm.hpp>
#include <opencv2/cudafilters.hpp>
#include <opencv2/cudaimgproc.hpp>
#include <opencv2/cudawarping.hpp>
#include <opencv2/imgproc.hpp>

#include "image_harness.cuh"

namespace gpu = cv::cuda;
using gpu::GpuMat;

constexpr int BORDER = cv::BORDER_REPLICATE;

// It is made once the buffer pool has been turned on.
gpu::Stream& stream() {
  static auto* const made = new gpu::Stream;
  return *made;
}

// Temporaries, which keep their memory from one call to the next.
GpuMat& spare(int index) {
  static auto* const all = new std::map<int, GpuMat>;
  return (*all)[index];
}

GpuMat view(const Images& images, size_t call, size_t index = 0) {
  static const std::map<std::string, int> depths{
      {"u8", CV_8U}, {"u16", CV_16U}, {"i16", CV_16S}, {"i32", CV_32S}, {"f32", CV_32F}};
  const int type = CV_MAKETYPE(depths.at(images.depth), images.channels);
  return GpuMat(images.height, images.width, type, images.at(call, index), images.pitch());
}

Call each(const Request& it, std::function<void(GpuMat, GpuMat)> work) {
  return [=, in = it.in, out = it.out](size_t n) { work(view(in, n), view(out, n)); };
}

// Writes `picture` as scaled RGB planes, from row `top` of the tensor's image `index` on.
void to_planes(GpuMat picture, GpuMat tensor, int index, int top, cv::Size size) {
  gpu::resize(picture, spare(0), size, 0, 0, cv::INTER_LINEAR, stream());
  spare(0).convertTo(spare(1), CV_32F, 1 / 255.0, stream());
  GpuMat planes[3];
  for (int channel = 0; channel < 3; ++channel) {
    const int first = (3 * index + 2 - channel) * tensor.cols + top;
    planes[channel] = tensor.rowRange(first, first + size.height);
  }
  gpu::split(spare(1), planes, stream());
}

Call tensor(const Request& it) {
  const Images in = it.in, out = it.out;
  if (it.is("crops"))
    return each(it, [](GpuMat from, GpuMat to) {
      for (int n = 0; n < 64; ++n)
        to_planes(from(cv::Rect(23 * n, 9 * n, 64 + 5 * n, 96 + 4 * n)), to, n, 0, {224, 224});
    });
  // It cannot read NV12.
  if (!it.is("letterbox") || in.channels != 3) return {};
  for (size_t copy = 0; copy < out.copies; ++copy) view(out, copy).setTo(114 / 255.0);
  const cv::Size size(out.width, out.width * 9 / 16);
  return [=](size_t n) {
    for (size_t index = 0; index < in.batch; ++index)
      to_planes(view(in, n, index), view(out, n), index, (size.width - size.height) / 2, size);
  };
}

Call geometry(const Request& it) {
  if (it.is("resize") && !it.is("resize/antialiased")) {
    const int kind = it.is("resize/linear")  ? cv::INTER_LINEAR
                     : it.is("resize/cubic") ? cv::INTER_CUBIC
                                             : cv::INTER_AREA;
    return each(it, [=](GpuMat from, GpuMat to) {
      gpu::resize(from, to, to.size(), 0, 0, kind, stream());
    });
  }
  if (it.is("warp_affine"))
    return each(it, [turn = Turn(false)](GpuMat from, GpuMat to) {
      gpu::warpAffine(from, to, cv::Matx23d(&turn.matrix[0][0]), to.size(), cv::INTER_LINEAR,
                      cv::BORDER_CONSTANT, {}, stream());
    });
  if (it.is("remap"))
    return [in = it.in, out = it.out, maps = Turn(true).maps(it.in)](size_t n) {
      GpuMat to = view(out, n);
      gpu::remap(view(in, n), to, view(maps, n), view(maps, n, 1), cv::INTER_LINEAR,
                 cv::BORDER_CONSTANT, {}, stream());
    };
  if (it.is("colour/grey") || it.is("colour/hsv")) {
    const int code = it.is("colour/grey") ? cv::COLOR_RGB2GRAY : cv::COLOR_RGB2HSV;
    return each(it, [=](GpuMat from, GpuMat to) { gpu::cvtColor(from, to, code, 0, stream()); });
  }
  if (!it.is("transpose")) return {};
  return each(it, [](GpuMat from, GpuMat to) { gpu::transpose(from, to, stream()); });
}

cv::Ptr<gpu::Filter> make_filter(const std::string& name, int side, int type = CV_8U) {
  const cv::Size window(side, side);
  const cv::Mat square = cv::Mat::ones(window, CV_8U);
  if (name == "gaussian")
    return gpu::createGaussianFilter(type, type, window, side / 5.0, 0, BORDER);
  if (name == "box") return gpu::createBoxFilter(type, type, window, {-1, -1}, BORDER);
  if (name == "sobel") return gpu::createSobelFilter(type, CV_16S, 1, 0, 3, 1, BORDER);
  if (name == "median") return gpu::createMedianFilter(type, side);
  return gpu::createMorphologyFilter(name == "erode" ? cv::MORPH_ERODE : cv::MORPH_DILATE, type,
                                     square);
}

Call filter(const Request& it) {
  for (const std::string name : {"gaussian", "box", "sobel", "median", "erode"})
    if (it.is(name))
      return each(it, [made = make_filter(name, it.number(), view(it.in, 0).type())](
                          GpuMat from, GpuMat to) { made->apply(from, to, stream()); });
  return {};
}

Call analysis(const Request& it) {
  if (it.row == "histogram/u8")
    return each(it, [](GpuMat from, GpuMat to) { gpu::calcHist(from, to, stream()); });
  if (it.is("equalize"))
    return each(it, [](GpuMat from, GpuMat to) { gpu::equalizeHist(from, to, stream()); });
  if (it.is("integral"))
    return each(it, [](GpuMat from, GpuMat to) { gpu::integral(from, to, stream()); });
  // It takes no stream, and so waits.
  if (it.is("components"))
    return each(it, [](GpuMat from, GpuMat to) { gpu::connectedComponents(from, to); });
  if (!it.is("column_min") && !it.is("row_min")) return {};
  return each(it, [axis = it.is("row_min")](GpuMat from, GpuMat to) {
    gpu::reduce(from, to, axis, cv::REDUCE_MIN, -1, stream());
  });
}

Job match(const Request& it) {
  const int side = it.number(), across = it.in.width - side + 1;
  const GpuMat part = view(it.in, 0)(cv::Rect(PART_X, PART_Y, side, side)).clone();
  const auto matcher = gpu::createTemplateMatching(CV_8U, cv::TM_CCOEFF_NORMED);
  auto call = each(it, [=](GpuMat from, GpuMat) {
    matcher->match(from, part, spare(0), stream());
    gpu::findMinMaxLoc(spare(0), spare(1), spare(2), cv::noArray(), stream());
  });
  return {call, [=] {
            const int best = download(spare(2).ptr<int>(), 2)[1];
            return std::vector<double>{double(best % across), double(best / across)};
          }};
}

// The steps of ../speed/pipeline.rs.
Call motion(const Request& it) {
  if (!it.is("motion")) return {};
  const auto median = make_filter("median", 3), gaussian = make_filter("gaussian", 5),
             erode = make_filter("erode", 3), dilate = make_filter("dilate", 3),
             box = make_filter("box", 5);
  const GpuMat background(it.out.height, it.out.width, CV_8U, cv::Scalar(128));
  return each(it, [=](GpuMat from, GpuMat to) {
    GpuMat &grey = spare(0), &a = spare(1), &b = spare(2), &smooth = spare(3), &change = spare(4);
    gpu::cvtColor(from, grey, cv::COLOR_BGR2GRAY, 0, stream());
    gpu::resize(grey, a, to.size(), 0, 0, cv::INTER_LINEAR, stream());
    median->apply(a, b, stream());
    gaussian->apply(b, smooth, stream());
    gpu::absdiff(smooth, background, change, stream());
    gpu::threshold(change, a, 12, 255, cv::THRESH_BINARY, stream());
    erode->apply(a, b, stream());
    dilate->apply(b, a, stream());
    gpu::bitwise_and(change, a, b, cv::noArray(), stream());
    box->apply(b, to, stream());
    gpu::addWeighted(background, 0.875, smooth, 0.125, 0, background, -1, stream());
    gpu::findMinMaxLoc(to, spare(5), spare(6), cv::noArray(), stream());
  });
}

Job prepare(Request& it) {
  if (it.is("match")) return match(it);
  for (auto family : {tensor, geometry, filter, analysis, motion})
    if (const Call call = family(it)) return {call};
  return {};
}

int main() {
  gpu::setBufferPoolUsage(true);
  gpu::setBufferPoolConfig(0, 256 << 20, 1);
  serve_images(CV_VERSION, prepare, gpu::StreamAccessor::getStream(stream()));
}
