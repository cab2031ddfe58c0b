#pragma once

#include <array>

#include "tensor/tensor.h"

namespace tenvert {

using Rgba = std::array<uint8_t, 4>;

// A value that is on no scale has a colour of its own, and a letter where there are none.
struct Mark {
  std::string_view name;
  Rgba color;
  char letter;
};
inline constexpr std::array kMarks = {Mark{"NaN", {255, 0, 255, 255}, 'N'},
                                      Mark{"Inf", {255, 1, 0, 255}, 'I'},
                                      Mark{"-Inf", {0, 255, 254, 255}, 'i'}};

// A tensor seen as an image: a matrix is a heat map, and HWC or CHW with 1, 3 or 4 channels is a
// picture. Leading dimensions of 1 are left out.
class Picture {
 public:
  // Refuses any other shape, and text.
  Picture(const Tensor& tensor, const Place& place);
  // Only the refusal, without reading a value. Returns the height, width and channels.
  static Shape check(const Tensor& tensor, const Place& place);

  size_t height() const { return static_cast<size_t>(pixels_.shape()[0]); }
  size_t width() const { return static_cast<size_t>(pixels_.shape()[1]); }
  size_t channels() const { return static_cast<size_t>(pixels_.shape()[2]); }
  // The values that are drawn darkest and brightest.
  double low() const { return low_; }
  double high() const { return high_; }
  // By position in kMarks.
  bool has_mark(size_t mark) const { return has_marks_.at(mark); }

  // One row of the image at another size. Shrinking averages, and one NaN or infinity marks its
  // whole pixel.
  std::vector<Rgba> row(size_t index, size_t new_height, size_t new_width) const;
  Rgba color(std::span<const double> values) const;

 private:
  Tensor pixels_;  // float64, HWC
  bool is_heat_map_;
  double low_ = 0;
  double high_ = 1;
  std::array<bool, kMarks.size()> has_marks_{};
};

}  // namespace tenvert
