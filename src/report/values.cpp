#include "report/values.h"

#include <fmt/format.h>

#include <cmath>

#include "report/numbers.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

constexpr size_t kMostUnelided = 200;
constexpr size_t kMostElided = 600;
constexpr size_t kLongestElidedText = 60;

// How many entries are shown at each end of a dimension.
int64_t edge_of(size_t axis, size_t ndim) { return axis + 2 < ndim ? 1 : 3; }

size_t elided_count(const Shape& shape) {
  size_t count = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    count *= static_cast<size_t>(std::min(shape[axis], 2 * edge_of(axis, shape.size())));
  }
  return count;
}

class ValuePrinter {
 public:
  ValuePrinter(const Tensor& tensor, Extent extent, const Style& style, const Sink& sink)
      : tensor_(tensor),
        extent_(extent),
        style_(style),
        sink_(sink),
        line_width_(style.drawing_width()),
        elides_(extent == Extent::kElided && tensor.count() > kMostUnelided) {
    // Many short dimensions leave nothing to elide.
    if (elides_ && elided_count(tensor.shape()) > kMostElided) {
      tensor_ = tensor.flattened();
    }
    steps_ = row_major_steps(tensor_.shape(), 1);
  }

  void write() {
    if (elides_ && is_float(tensor_.dtype())) choose_rounding();
    if (!is_text(tensor_.dtype())) {
      for_each_shown(0, 0, [&](int64_t position) {
        const std::string text = text_at(position);
        before_ = std::max(before_, before_point(text));
        after_ = std::max(after_, text.size() - before_point(text));
      });
    }
    tensor_.ndim() == 0 ? append(text_at(0)) : write_block(0, 0);
    sink_(pending_ + '\n');
  }

 private:
  // Visits the indices that are shown, with -1 for the gap.
  template <class Visit>
  void for_each_index(size_t axis, Visit visit) const {
    const int64_t size = tensor_.shape()[axis];
    const int64_t edge = edge_of(axis, tensor_.ndim());
    for (int64_t index = 0; index < size; ++index) {
      if (elides_ && index == edge && size > 2 * edge) {
        visit(int64_t{-1});
        index = size - edge;
      }
      visit(index);
    }
  }

  std::string text_at(int64_t position) const {
    const Scalar value = element_at(tensor_, static_cast<size_t>(position));
    if (rounding_ != nullptr && std::isfinite(to_double(value))) {
      return fmt::format(fmt::runtime(rounding_), to_double(value));
    }
    const std::string text = exact(value);
    return extent_ == Extent::kAll ? text : shortened(text, kLongestElidedText, style_);
  }

  // Numbers are aligned at their points.
  static size_t whole_digits(const std::string& text) {
    return std::min(text.find_first_of(".e"), text.size());
  }
  size_t before_point(const std::string& text) const {
    return is_float(tensor_.dtype()) ? whole_digits(text) : text.size();
  }

  void for_each_shown(size_t axis, int64_t first, const std::function<void(int64_t)>& visit) const {
    if (axis == tensor_.ndim()) return visit(first);
    for_each_index(axis, [&](int64_t index) {
      if (index >= 0) for_each_shown(axis + 1, first + index * steps_[axis], visit);
    });
  }

  // An elided view needs few digits, as long as no value looks like zero.
  void choose_rounding() {
    rounding_ = "{:.4f}";
    for_each_shown(0, 0, [&](int64_t position) {
      const double size = std::abs(to_double(element_at(tensor_, static_cast<size_t>(position))));
      if (std::isnormal(size) ? size < 1e-4 || size >= 1e6 : std::isfinite(size) && size != 0)
        rounding_ = "{:.3e}";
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
    const bool is_non_finite =
        !is_text(tensor_.dtype()) && (text.ends_with("NaN") || text.ends_with("Inf"));
    if (index >= 0 && !is_text(tensor_.dtype())) {
      text.insert(0, is_non_finite ? before_ + after_ - text.size() : before_ - before_point(text),
                  ' ');
      text.resize(before_ + after_, ' ');
    }
    if (index != 0)
      column_ + 1 + display_width(text) + tensor_.ndim() > line_width_ ? new_line(1, tensor_.ndim())
                                                                       : append(" ");
    column_ += display_width(text);
    pending_ += style_.paint(is_non_finite ? Color::kRed : Color::kPlain, text);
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
  const bool elides_;
  const char* rounding_ = nullptr;
  std::vector<int64_t> steps_;
  size_t before_ = 0;
  size_t after_ = 0;
  size_t column_ = 0;
  std::string pending_;
};

}  // namespace

void write_values(const Tensor& tensor, Extent extent, const Style& style, const Sink& sink) {
  if (tensor.count() == 0) return sink("[]\n");
  ValuePrinter(tensor, extent, style, sink).write();
}

}  // namespace tenvert
