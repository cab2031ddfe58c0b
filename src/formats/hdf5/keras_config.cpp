#include "formats/hdf5/keras_config.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "encoding/json/tree.h"
#include "formats/common/body.h"

namespace tenvert::hdf5 {
namespace {

class ConfigWalk {
  // Each setting repeats its path, so what lies below a longer one is compared as a whole.
  static constexpr size_t kLongestKeyPath = 512;
  static constexpr auto kStateKeys = std::to_array<std::string_view>(
      {"mean", "variance", "vocabulary", "idf_weights", "bin_boundaries", "scale", "offset"});

 public:
  explicit ConfigWalk(Bytes config) : tree_(config) {}

  std::vector<Field> run() && {
    walk(tree_.parse(0, tree_.text().size()).value, "config.json", false);
    return std::move(settings_);
  }

 private:
  void walk(const JsonValue& value, const Path& path, bool is_state) {
    const bool is_listed = value.is_array() || value.kind() == JsonKind::kNumber;
    if ((is_state && is_listed) || path.text().size() > kLongestKeyPath)
      return add_state(value, path);
    if (value.is_object()) return walk_members(value, path);
    if (std::ranges::all_of(value.items(), &JsonValue::is_scalar))
      return settings_.push_back({FieldKind::kSetting, path.text(), compact_text(value)});
    size_t index = 0;
    for (const JsonValue& item : value.items()) walk(item, item_path(path, index++), false);
  }

  void walk_members(const JsonValue& object, const Path& path) {
    const JsonValue* const kind = object.find("class_name");
    const JsonValue* const config = object.find("config");
    if (kind != nullptr && config != nullptr && config->find("value") != nullptr &&
        (kind->text() == "__numpy__" || kind->text() == "__tensor__"))
      return add_state(*config->find("value"), path);
    for (const JsonMember& member : object.members()) {
      const std::string_view key = member.name();
      // This key holds an address in the memory of the program that saved the model.
      if (key == "shared_object_id") continue;
      // An initializer's mean and scale no longer matter once there are weights.
      const bool is_state =
          std::ranges::count(kStateKeys, key) > 0 && !path.text().ends_with("initializer.config");
      walk(member.value, member_path(path, std::string(key)), is_state);
    }
  }

  void collect(const JsonValue& value, std::vector<std::string>& texts) {
    if (!value.is_array())
      return texts.push_back(value.is_object() ? compact_text(value) : std::string(value.text()));
    for (const JsonValue& item : tree_.expand(value).items()) collect(item, texts);
  }

  // A vocabulary is exact, even if it is one of numbers.
  void add_state(const JsonValue& value, const Path& path) {
    std::vector<std::string> texts;
    collect(value, texts);
    const size_t count = texts.size();
    bool is_measured = !path.text().ends_with(".vocabulary");
    std::string numbers;
    for (size_t i = 0; is_measured && i < count; ++i) {
      const auto number = to_real<double>(texts[i]);
      is_measured = number.has_value();
      numbers += little_endian(number.value_or(0));
    }
    const TensorType type =
        TensorType::vector(is_measured ? DType::kFloat64 : DType::kString, count);
    settings_.push_back({FieldKind::kSetting, path.text(), std::string(),
                         is_measured ? Tensor(type, SharedBytes::own(std::move(numbers)))
                                     : Tensor::of_text(type, std::move(texts))});
  }

  JsonTree tree_;
  std::vector<Field> settings_;
};

}  // namespace

std::vector<Field> config_settings(Bytes config) { return ConfigWalk(config).run(); }

}  // namespace tenvert::hdf5
