#include "report/values.h"

#include <cmath>

#include "report/numbers.h"
#include "tensor/convert.h"
#include "tensor/native.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

constexpr size_t kMostUnelided = 200;
constexpr size_t kMostElided = 1300;
constexpr int64_t kEdge = 3;
constexpr size_t kLongestElidedText = 60;

size_t elided_count(const Shape& shape, int64_t edge) {
  size_t count = 1;
  for (const int64_t size : shape) count *= static_cast<size_t>(std::min(size, 2 * edge));
  return count;
}

class Layout {
 public:
  Layout(const Tensor& tensor, Extent extent, const Style& style, const Sink& sink)
      : tensor_(tensor),
        extent_(extent),
        style_(style),
        sink_(sink),
        line_width_(style.width == SIZE_MAX ? 80 : style.width) {
    if (extent == Extent::kElided && tensor.count() > kMostUnelided) {
      edge_ = elided_count(tensor.shape(), kEdge) <= kMostUnelided + 16 ? kEdge : 2;
      // Many short dimensions leave nothing to elide.
      if (elided_count(tensor.shape(), edge_) > kMostElided)
        tensor_ = tensor.viewed_as(TensorType::vector(tensor.dtype(), tensor.count()));
    }
    steps_ = row_major_steps(tensor_.shape(), 1);
  }

  void write() {
    if (!is_text(tensor_.dtype())) measure(0, 0);
    tensor_.ndim() == 0 ? append(text_at(0)) : write_block(0, 0);
    sink_(pending_ + '\n');
  }

 private:
  // Visits the indices that are shown, with -1 for the gap.
  template <class Visit>
  void for_each_index(size_t axis, Visit visit) const {
    const int64_t size = tensor_.shape()[axis];
    for (int64_t index = 0; index < size; ++index) {
      if (index == edge_ && size > 2 * edge_) {
        visit(int64_t{-1});
        index = size - edge_;
      }
      visit(index);
    }
  }

  std::string text_at(int64_t position) const {
    const std::string text = exact(element_at(tensor_, static_cast<size_t>(position)));
    return extent_ == Extent::kAll ? text : shortened(text, kLongestElidedText, style_);
  }

  // Numbers are aligned at their points.
  static size_t whole_digits(const std::string& text) {
    return std::min(text.find_first_of(".e"), text.size());
  }
  size_t before_point(const std::string& text) const {
    return is_float(tensor_.dtype()) ? whole_digits(text) : text.size();
  }

  void measure(size_t axis, int64_t first) {
    if (axis == tensor_.ndim()) {
      const std::string text = text_at(first);
      before_ = std::max(before_, before_point(text));
      after_ = std::max(after_, text.size() - before_point(text));
      return;
    }
    for_each_index(axis, [&](int64_t index) {
      if (index >= 0) measure(axis + 1, first + index * steps_[axis]);
    });
  }

  void write_block(size_t axis, int64_t first) {
    const size_t inner = tensor_.ndim() - axis - 1;
    append("[");
    for_each_index(axis, [&](int64_t index) {
      if (inner == 0) return write_item(index, first);
      if (index != 0) new_line(inner, axis + 1);
      index < 0 ? append("...") : write_block(axis + 1, first + index * steps_[axis]);
    });
    append("]");
  }

  void write_item(int64_t index, int64_t first) {
    std::string text = index < 0 ? "..." : text_at(first + index);
    const bool is_loud =
        !is_text(tensor_.dtype()) && (text.ends_with("NaN") || text.ends_with("Inf"));
    if (index >= 0 && !is_text(tensor_.dtype())) {
      text.insert(0, before_ - before_point(text), ' ');
      text.resize(before_ + after_, ' ');
    }
    if (index != 0)
      column_ + 1 + display_width(text) + tensor_.ndim() > line_width_ ? new_line(1, tensor_.ndim())
                                                                       : append(" ");
    column_ += display_width(text);
    pending_ += style_.paint(is_loud ? Ink::kRed : Ink::kPlain, text);
  }

  void append(std::string_view text) {
    pending_ += text;
    column_ += text.size();
  }

  void new_line(size_t count, size_t indent) {
    pending_.erase(pending_.find_last_not_of(' ') + 1);
    if (pending_.size() > size_t{64} << 10) sink_(std::exchange(pending_, ""));
    pending_.append(count, '\n').append(indent, ' ');
    column_ = indent;
  }

  Tensor tensor_;
  const Extent extent_;
  const Style& style_;
  const Sink& sink_;
  const size_t line_width_;
  int64_t edge_ = INT64_MAX / 2;
  std::vector<int64_t> steps_;
  size_t before_ = 0;
  size_t after_ = 0;
  size_t column_ = 0;
  std::string pending_;
};

}  // namespace

void write_values(const Tensor& tensor, Extent extent, const Style& style, const Sink& sink) {
  if (tensor.count() == 0) return sink("[]\n");
  Layout(tensor, extent, style, sink).write();
}

}  // namespace tenvert
