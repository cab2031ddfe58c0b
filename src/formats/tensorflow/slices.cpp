#include "formats/tensorflow/slices.h"

#include <fmt/format.h>
#include <tensorflow/core/framework/types.pb.h>

#include <algorithm>
#include <memory>
#include <set>

#include "base/text.h"
#include "formats/common/records.h"
#include "tensor/views.h"

namespace tenvert::tf {
namespace {

// Big-endian, after a 1 bit for each of its bytes, so that keys sort as their numbers do.
void append_ordered(std::string& key, int64_t number) {
  const auto magnitude = static_cast<uint64_t>(number < 0 ? ~number : number);
  const int size = (64 - std::countl_zero(magnitude)) / 7 + 1;
  for (int i = 0; i < size; ++i) {
    const int64_t marks = 0xff00 >> std::clamp(size - 8 * i, 0, 8);
    key += static_cast<char>((number >> std::min(8 * (size - 1 - i), 63)) ^ marks);
  }
}

// A slice, as a box within the variable.
class SliceBox {
 public:
  SliceBox(VariableSlice slice, const Shape& whole)
      : values_(std::move(slice.values)),
        steps_(row_major_steps(values_.shape(), 1)),
        whole_steps_(row_major_steps(whole, 1)) {
    for (const Extent& extent : slice.extents) starts_.push_back(extent.start);
    for (size_t axis = whole.size(); axis-- > 0;) {
      run_ *= static_cast<size_t>(values_.shape()[axis]);
      if (values_.shape()[axis] != whole[axis]) break;
    }
  }

  int64_t start(size_t axis) const { return starts_[axis]; }
  int64_t end(size_t axis) const { return starts_[axis] + values_.shape()[axis]; }

  bool overlaps(const SliceBox& other) const {
    for (size_t axis = 0; axis < starts_.size(); ++axis) {
      if (end(axis) <= other.start(axis) || other.end(axis) <= start(axis)) return false;
    }
    return true;
  }

  // Writes its share of `count` elements of the variable, from position `first`.
  void copy_share(size_t first, size_t count, char* out) const {
    const size_t size = item_size(values_.dtype());
    const size_t last = elements_before(first + count);
    for (size_t at = elements_before(first); at < last;) {
      const size_t length = std::min(run_ - at % run_, last - at);
      values_.copy_to(at, length, out + (position_of(at) - first) * size);
      at += length;
    }
  }

 private:
  // How many of its elements the variable has before that position.
  size_t elements_before(size_t position) const {
    auto rest = static_cast<int64_t>(position);
    int64_t found = 0;
    for (size_t axis = 0; axis < starts_.size(); ++axis) {
      const int64_t index = rest / whole_steps_[axis];
      rest %= whole_steps_[axis];
      found += (std::clamp(index, start(axis), end(axis)) - start(axis)) * steps_[axis];
      if (index < start(axis) || index >= end(axis)) break;
    }
    return static_cast<size_t>(found);
  }

  size_t position_of(size_t element) const {
    auto rest = static_cast<int64_t>(element);
    int64_t position = 0;
    for (size_t axis = 0; axis < starts_.size(); ++axis) {
      position += (start(axis) + rest / steps_[axis]) * whole_steps_[axis];
      rest %= steps_[axis];
    }
    return static_cast<size_t>(position);
  }

  Tensor values_;
  std::vector<int64_t> starts_;
  std::vector<int64_t> steps_;
  std::vector<int64_t> whole_steps_;
  size_t run_ = 1;  // how many of its elements are neighbours in the variable too
};

// Along the axis that most of them are cut on, a box can meet only its next neighbours.
bool have_overlap(std::vector<SliceBox>& boxes, size_t ndim) {
  std::pair<size_t, size_t> best;  // the number of different starts, and the axis
  for (size_t axis = 0; axis < ndim; ++axis) {
    std::set<int64_t> starts;
    for (const SliceBox& box : boxes) starts.insert(box.start(axis));
    best = std::max(best, {starts.size(), axis});
  }
  const size_t axis = best.second;
  std::ranges::sort(boxes, {}, [&](const SliceBox& box) { return box.start(axis); });
  for (auto box = boxes.begin(); box != boxes.end(); ++box) {
    for (auto next = box + 1; next != boxes.end() && next->start(axis) < box->end(axis); ++next) {
      if (box->overlaps(*next)) return true;
    }
  }
  return false;
}

}  // namespace

Shape read_shape(Bytes encoded) {
  constexpr int kDimField = 2;
  Shape shape;
  for_each_record(encoded, [&](const WireRecord& dim) {
    if (part_number(dim) != kDimField) return;
    shape.push_back(0);
    for_each_record(dim.payload, [&](const WireRecord& size) {
      if (size.number == 1) shape.back() = static_cast<int64_t>(size.varint);
    });
  });
  return shape;
}

Extents read_extents(Bytes encoded) {
  Extents extents;
  for_each_record(encoded, [&](const WireRecord& record) {
    if (part_number(record) != 1) return;
    Extent& extent = extents.emplace_back();
    for_each_record(record.payload, [&](const WireRecord& number) {
      if (number.number == 1) extent.start = static_cast<int64_t>(number.varint);
      if (number.number == 2) extent.length = static_cast<int64_t>(number.varint);
    });
  });
  return extents;
}

std::string slice_key(std::string_view name, const Extents& extents) {
  std::string key(1, '\0');
  for (const char letter : name) {
    key += letter;
    if (letter == '\0' || letter == '\xff') key += static_cast<char>(~letter);
  }
  key += {'\0', '\1', extents.empty() ? '\0' : '\1'};
  if (!extents.empty()) key += static_cast<char>(extents.size());
  for (const Extent& extent : extents) {
    append_ordered(key, extent.start);
    append_ordered(key, extent.length);
  }
  return key;
}

Shape slice_shape(const Extents& extents, const Shape& whole, const Place& place) {
  Shape shape;
  for (size_t axis = 0; axis < whole.size() && extents.size() == whole.size(); ++axis) {
    const auto [start, stated] = extents[axis];
    const int64_t length = stated == Extent::kWholeAxis ? whole[axis] : stated;
    if (start < 0 || length < 0 || length > whole[axis] || start > whole[axis] - length) break;
    shape.push_back(length);
  }
  if (shape.size() != whole.size() || shape.size() != extents.size()) {
    refuse(Rule::kCorrupt, place, "a slice lies outside the shape " + format_shape(whole),
           "save the checkpoint again");
  }
  return shape;
}

Tensor join_slices(const TensorType& type, std::vector<VariableSlice> slices, const Place& place) {
  if (slices.size() == 1 && slices[0].values.type() == type) return slices[0].values;
  const auto boxes = std::make_shared<std::vector<SliceBox>>();
  size_t held = 0;
  for (VariableSlice& slice : slices) {
    held += slice.values.count();
    if (slice.values.count() > 0) boxes->emplace_back(std::move(slice), type.shape());
  }
  if (held > type.count() || (type.ndim() > 0 && have_overlap(*boxes, type.ndim())))
    refuse(Rule::kCorrupt, place, "two slices overlap", "save the checkpoint again");
  if (held < type.count()) {
    refuse(Rule::kMissingField, place,
           fmt::format("the slices hold {} of its {}", with_commas(held),
                       counted(type.count(), "value")),
           "the rest may be in other files; restore them all in TensorFlow, and save them as one");
  }
  return {type, [boxes](size_t first, size_t count, char* out) {
            for (const SliceBox& box : *boxes) box.copy_share(first, count, out);
          }};
}

Node undecoded_tensor(uint64_t data_type, Shape shape, const SharedBytes& bytes,
                      const Place& place) {
  const auto number = static_cast<int>(data_type);
  const std::string_view name = tensorflow::DataType_IsValid(number)
                                    ? std::string_view(tensorflow::DataType_Name(number))
                                    : "unknown";
  return {Unreadable({Rule::kUnsupportedDtype, Severity::kError, place,
                      fmt::format("{} values cannot be read", name),
                      "in TensorFlow, save what it holds as ordinary tensors"},
                     {std::move(shape), {name, bytes.view.size()}, Tensor::of_bytes(bytes)})};
}

}  // namespace tenvert::tf
