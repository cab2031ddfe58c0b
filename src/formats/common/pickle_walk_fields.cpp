// How the walk of a pickle records the values that are no tensors.
#include <algorithm>
#include <utility>

#include "formats/common/pickle_walk.h"
#include "formats/common/pickled_fields.h"

namespace tenvert {

std::optional<std::string> PickleWalk::text_of(const Value& value) {
  ++values_seen_;
  spend(visits_left_, 1);
  const auto array = as_pickled_array(value);
  // Numbers are viewed in place, but text is decoded.
  const bool is_decoded = array && (array->is_scalar || array->dtype[Value::kState][5].number > 0);
  spend(text_left_, is_decoded ? array->data.text.size() : value.text.size());
  return scalar_text(value, pickle_);
}

std::optional<std::string> PickleWalk::joined_text(Values items) {
  std::string joined;
  for (size_t i = 0; i < items.size(); ++i) {
    const auto text = text_of(*items[i]);
    if (!text) return std::nullopt;
    const char* const mark = items[i]->is_text() ? "'" : "";
    joined.append(i == 0 ? "" : ", ").append(mark).append(*text).append(mark);
  }
  return joined;
}

void PickleWalk::add_list(Values items, const Path& path, std::string text) {
  const auto kind_of_item = [](const Value* item) {
    constexpr int64_t kLargestExact = int64_t{1} << 53;
    const bool is_exact =
        item->is(Type::kInteger) && item->number >= -kLargestExact && item->number <= kLargestExact;
    return is_exact ? Type::kFloat : item->type;
  };
  const auto is_like_first = [&](const Value* item) {
    return kind_of_item(item) == kind_of_item(items[0]);
  };
  const bool is_uniform = std::ranges::all_of(items, is_like_first);
  const auto add_setting = [&](const Path& at, std::optional<Tensor> data) {
    if (data)
      document_.fields.push_back({FieldKind::kSetting, at.text(), std::string(), std::move(data)});
  };
  if (items.empty())
    return add_setting(path, Tensor(TensorType::vector(DType::kInt64, 0), SharedBytes{}));
  auto data = dialect_.compares_text ? text_data(items, pickle_) : std::nullopt;
  if (!data && is_uniform) data = scalar_data(items, pickle_);
  add_field(path, std::move(text), std::move(data));
  for (size_t i = 0; !is_uniform && i < items.size(); ++i) {
    spend(text_left_, path.text().size());
    add_setting(item_path(path, i), scalar_data(items.subspan(i, 1), pickle_));
  }
}

void PickleWalk::add_field(const Path& path, std::string text, std::optional<Tensor> numbers) {
  document_.fields.push_back({is_unsaved_ || is_repeat_ ? FieldKind::kSetting : FieldKind::kDropped,
                              path.empty() ? "value" : path.text(), std::move(text),
                              std::move(numbers)});
}

void PickleWalk::add_outline(const Path& path, Outline kind, std::vector<std::string> texts) {
  if (!dialect_.compares_text) return;
  if (kind == Outline::kKeys) std::ranges::sort(texts);
  document_.fields.push_back(outline_field(path, kind, std::move(texts)));
}

std::string PickleWalk::outline_entry(std::string name, const Value& value) const {
  if (is_in_list_ && value.is(Type::kNone)) name += ": None";
  return name;
}

}  // namespace tenvert
