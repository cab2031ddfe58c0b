#include "encoding/proto/text_paths.h"

#include <absl/strings/escaping.h>
#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "base/limits.h"
#include "base/text.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/text_walker.h"

namespace tenvert {
namespace {

// `field` is the text "key: ..." of a map's entry.
std::string written_key(Bytes field) {
  const Bytes value = trim(field.substr(field.find(':') + 1));
  const size_t end = value.find_last_of("\"'");
  if (end == Bytes::npos || end == 0) return std::string(value);
  std::string key;
  absl::CUnescape({value.data() + 1, end - 1}, &key);
  return key;
}

}  // namespace

Finding with_whole_path(Finding finding, Bytes text, const MessageType& type) {
  if (!finding.place.offset || text.empty()) return finding;
  const char* const at = text.data() + std::min(*finding.place.offset, text.size() - 1);
  struct Level {
    std::map<const FieldDescriptor*, size_t> counts;
    std::string key;
  };
  struct Step {
    const FieldDescriptor* field;
    size_t index;
    std::string key;
  };
  std::vector<Level> levels(kMaxMessageDepth + 2);
  std::vector<Step> steps;  // the innermost first
  size_t found_depth = levels.size();
  const auto note = [&](const FieldDescriptor* field, Bytes whole, size_t depth) {
    if (field == nullptr) return;
    const size_t index = levels[depth].counts[field]++;
    if (field == field->containing_type()->map_key()) levels[depth].key = written_key(whole);
    if (depth < found_depth && whole.data() <= at && at < whole.data() + whole.size()) {
      steps.push_back({field, index, levels[depth + 1].key});
      found_depth = depth;
    }
    levels[depth + 1] = {};
  };
  walk_text(text, type, {.value = note});

  Path path;
  std::ranges::reverse(steps);
  for (const auto& [field, index, key] : steps) {
    path = path_through(path, *field, true);
    if (field->is_map()) {
      path = member_path(path, key);
    } else if (field->is_repeated()) {
      path = item_path(path, index);
    }
  }
  finding.place.path = joined_path(path, finding.place.path);
  return finding;
}

}  // namespace tenvert
