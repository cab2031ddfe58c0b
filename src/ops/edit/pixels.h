// What the edits of pictures share.
#pragma once

#include "base/hint.h"
#include "findings/place.h"
#include "tensor/tensor.h"

namespace tenvert {

struct PictureSize {
  // "H,W", or one number for both. Throws UsageError.
  static PictureSize parse(std::string_view text, std::string_view option, Flag flag);

  bool operator==(const PictureSize&) const = default;

  size_t height;
  size_t width;
};

// A tensor of uint8 seen as pictures: [H, W], [H, W, C] or [N, ..., H, W, C], with 1 to 4 channels.
struct Pixels {
  // Refuses another dtype, and throws UsageError for another shape.
  static Pixels of(const Tensor& tensor, std::string_view option, Flag flag, const Place& place);

  size_t pictures() const { return tensor.count() / (size.height * row_length()); }
  size_t row_length() const { return size.width * channels; }
  // The type of the same pictures at another size. Refuses with `limit`.
  TensorType type_at(PictureSize other, const Place& place) const;

  Tensor tensor;
  PictureSize size;
  size_t channels;
};

// --crop, as torchvision's CenterCrop: what the picture lacks is filled with zeros.
struct Crop {
  Tensor apply(const Tensor& tensor, const Place& place) const;

  PictureSize size;
};

}  // namespace tenvert
