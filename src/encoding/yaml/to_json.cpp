#include "encoding/yaml/to_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "base/text.h"
#include "encoding/yaml/events.h"
#include "encoding/yaml/scalar.h"
#include "findings/finding.h"

namespace tenvert {
namespace {

// Anchors and aliases may repeat this much, and kRepeatsPerByte for each byte of the text.
constexpr size_t kMaxRepeatedBytes = size_t{64} << 20;
constexpr size_t kRepeatsPerByte = 4;

// Where a key or a value starts in each text.
struct SourceMapEntry {
  size_t json;
  size_t yaml;
};

// The offsets of `"key":value` in the JSON, and of the mapping that holds it.
struct Member {
  size_t mapping;
  size_t begin;
  size_t colon;
  size_t end;
};

// What an alias or a merge key must know of a value that has been written.
struct Written {
  size_t height = 0;
  // Of a mapping, or of all mappings in a list of nothing else.
  std::optional<std::vector<Member>> members;
};

struct Anchor {
  std::string json;
  size_t begin;  // where it stood, as `written` counts
  Written written;
  std::optional<std::string> spelling;  // of a scalar, which may serve as a key
};

// Writes JSON as libyaml's events come. An alias or a merge key copies text that is already
// written.
class Translator {
 public:
  explicit Translator(Bytes yaml)
      : events_(yaml), most_repeated_(kMaxRepeatedBytes + kRepeatsPerByte * yaml.size()) {}

  YamlAsJson run() && {
    while (events_.next() != YAML_STREAM_END_EVENT) {
      if (events_.type() != YAML_DOCUMENT_START_EVENT) continue;
      anchors_.clear();
      if (events_.next() == YAML_SCALAR_EVENT && is_bare("")) continue;
      value(0, false);
      json_ += '\n';
    }
    auto marks = std::make_shared<const std::vector<SourceMapEntry>>(std::move(source_map_));
    return {SharedBytes::own(std::move(json_)), [marks](size_t offset) {
              const auto after =
                  std::ranges::upper_bound(*marks, offset, {}, &SourceMapEntry::json);
              return after == marks->begin() ? 0 : std::prev(after)->yaml;
            }};
  }

 private:
  // A member that a merge key brings, unless the mapping has its own.
  struct Inherited {
    std::string json;
    size_t colon;
    size_t source;  // tells the merged mappings apart
    size_t offset;
  };

  Place here() const { return {"", events_.offset()}; }
  void mark(size_t offset) { source_map_.push_back({json_.size(), offset}); }
  void separate() {
    if (!json_.ends_with('[') && !json_.ends_with('{')) json_ += ',';
  }
  bool is_bare(std::string_view text) const {
    return events_.text() == text && events_.is_plain() && events_.tag().empty();
  }

  void check_depth(size_t depth) const {
    if (depth <= kMaxJsonDepth) return;
    refuse(Rule::kLimit, here(), fmt::format("the YAML nests deeper than {}", kMaxJsonDepth));
  }

  void count_repeated(size_t bytes) {
    repeated_ += bytes;
    if (repeated_ <= most_repeated_) return;
    refuse(Rule::kLimit, here(),
           fmt::format("the YAML's aliases repeat more than {}", human_size(most_repeated_)),
           "if so much data is meant, write it out");
  }

  Written value(size_t depth, bool is_merged) {
    mark(events_.offset());
    if (events_.type() == YAML_ALIAS_EVENT) return alias(depth);
    const size_t begin = json_.size();
    const std::string anchor = events_.anchor();
    const std::string tag = events_.tag();
    if (!anchor.empty()) anchors_.erase(anchor);
    Written written;
    std::optional<std::string> spelling;
    if (events_.type() == YAML_SCALAR_EVENT) {
      json_ += scalar_as_json({events_.text(), tag, events_.is_plain(), events_.offset()});
      if (!anchor.empty()) spelling = events_.text();
    } else {
      const bool is_mapping = events_.type() == YAML_MAPPING_START_EVENT;
      if (!tag.empty() && tag != "!" && tag != (is_mapping ? "!!map" : "!!seq")) {
        refuse_tag(tag, events_.offset());
      }
      check_depth(depth + 1);
      written = is_mapping ? mapping(depth + 1) : list(depth + 1, is_merged || !anchor.empty());
    }
    if (!anchor.empty()) {
      count_repeated(json_.size() - begin);
      anchors_[anchor] = {json_.substr(begin), begin, written, std::move(spelling)};
    }
    return written;
  }

  const Anchor& named_anchor() {
    const auto found = anchors_.find(events_.anchor());
    if (found == anchors_.end()) {
      refuse(Rule::kSyntax, here(),
             fmt::format("no anchor {} ends before this alias", quote(events_.anchor())),
             "set the anchor earlier in the document, or put text that starts with * in quotes");
    }
    const Anchor& anchor = found->second;
    const size_t members = anchor.written.members ? anchor.written.members->size() : 0;
    count_repeated(anchor.json.size() + members * sizeof(Member));
    return anchor;
  }

  Written alias(size_t depth) {
    const Anchor& anchor = named_anchor();
    check_depth(depth + anchor.written.height);
    Written written = anchor.written;
    if (written.members) {
      const auto moved = [&](size_t offset) { return offset - anchor.begin + json_.size(); };
      for (Member& member : *written.members) {
        member = {moved(member.mapping), moved(member.begin), moved(member.colon),
                  moved(member.end)};
      }
    }
    json_ += anchor.json;
    return written;
  }

  Written list(size_t depth, bool may_be_merged) {
    Written written{1, std::nullopt};
    if (may_be_merged) written.members.emplace();
    json_ += '[';
    while (events_.next() != YAML_SEQUENCE_END_EVENT) {
      separate();
      const Written item = value(depth, false);
      written.height = std::max(written.height, item.height + 1);
      if (written.members && item.members) {
        written.members->insert(written.members->end(), item.members->begin(), item.members->end());
      } else {
        written.members.reset();
      }
    }
    json_ += ']';
    return written;
  }

  std::string key() {
    std::optional<std::string> text;
    if (events_.type() == YAML_ALIAS_EVENT) text = named_anchor().spelling;
    if (events_.type() == YAML_SCALAR_EVENT) text = events_.text();
    if (!text) {
      refuse(Rule::kValueType, here(), "a key is a list or a mapping, where JSON has only text",
             "put it in quotes; if it is a {{placeholder}}, fill it in");
    }
    std::string json = text_as_json(*text);
    if (events_.type() == YAML_SCALAR_EVENT && !events_.anchor().empty()) {
      // An alias may use it as a value, so it must resolve as one.
      anchors_[events_.anchor()] = {
          scalar_as_json({*text, events_.tag(), events_.is_plain(), events_.offset()}),
          0,
          {},
          text};
    }
    return json;
  }

  Written mapping(size_t depth) {
    const size_t start = json_.size();
    std::vector<Member> members;
    std::vector<Inherited> inherited;
    size_t height = 0;
    json_ += '{';
    while (events_.next() != YAML_MAPPING_END_EVENT) {
      if (events_.type() == YAML_SCALAR_EVENT && (is_bare("<<") || events_.tag() == "!!merge")) {
        height = std::max(height, take_merged(depth, inherited) - 1);
        continue;
      }
      separate();
      mark(events_.offset());
      const size_t begin = json_.size();
      json_ += key();
      const size_t colon = json_.size();
      json_ += ':';
      events_.next();
      height = std::max(height, value(depth, false).height);
      members.push_back({start, begin, colon, json_.size()});
    }
    if (!inherited.empty()) inherit(inherited, start, members);
    json_ += '}';
    return {height + 1, std::move(members)};
  }

  // Moves the value of a merge key out of the JSON again. Returns its height.
  size_t take_merged(size_t depth, std::vector<Inherited>& inherited) {
    const size_t offset = events_.offset();
    const size_t begin = json_.size();
    const size_t marks = source_map_.size();
    events_.next();
    const Written merged = value(depth, true);
    if (!merged.members) {
      refuse(Rule::kValueType, {"", offset}, "the merge key << takes a mapping, or a list of them",
             "put << in quotes if it is an ordinary key");
    }
    count_repeated(json_.size() - begin);
    const size_t earlier = inherited.empty() ? 0 : inherited.back().source;
    for (const Member& member : *merged.members) {
      inherited.push_back({json_.substr(member.begin, member.end - member.begin),
                           member.colon - member.begin, earlier + member.mapping, offset});
    }
    json_.resize(begin);
    source_map_.resize(marks);
    return merged.height;
  }

  // The mapping's own keys win, and then those of the earliest source.
  void inherit(const std::vector<Inherited>& inherited, size_t start,
               std::vector<Member>& members) {
    std::map<std::string, size_t> sources;
    for (const Member& own : members) sources[json_.substr(own.begin, own.colon - own.begin)] = 0;
    for (const auto& [json, colon, source, offset] : inherited) {
      if (sources.try_emplace(json.substr(0, colon), source).first->second != source) continue;
      separate();
      mark(offset);
      members.push_back({start, json_.size(), json_.size() + colon, json_.size() + json.size()});
      json_ += json;
    }
  }

  YamlEvents events_;
  std::string json_;
  std::vector<SourceMapEntry> source_map_;
  std::map<std::string, Anchor> anchors_;
  const size_t most_repeated_;
  size_t repeated_ = 0;
};

}  // namespace

YamlAsJson yaml_to_json(Bytes yaml) { return Translator(yaml).run(); }

}  // namespace tenvert
