#include "cli/project_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/folders.h"
#include "base/text.h"
#include "base/usage_error.h"
#include "encoding/json/tree.h"
#include "encoding/yaml/to_json.h"
#include "pipeline/foreign.h"

namespace tenvert {
namespace {

// The keys of a check: the options of `validate`, and some more that go through the same parser.
struct CheckKeys {
  ProjectCheck check;
  Text fails_with;

  void define(const Parser& parser) {
    parser.value("--files", check.validation.files, "GLOB",
                 "Files, folders or patterns, in which ** is any folders");
    parser.choice("--fails-with", fails_with, "RULE", "The rule that every file must break");
    parser.value("--against", check.against, "MODEL",
                 "Fail if `signature` would break a client of this older model");
    check.golden.define(parser);
    check.validation.define(parser);
  }
};

class ProjectReader {
 public:
  explicit ProjectReader(const Input& input)
      : input_(input), folder_(std::filesystem::path(input.path).parent_path()) {}

  std::vector<ProjectCheck> read() {
    try {
      refuse_foreign_file(input_);
      yaml_ = yaml_to_json(input_.bytes());
      const Bytes json = trim(yaml_.json.view);
      if (json.empty()) fail(0, "the file is empty", std::string(kOutline));
      JsonTree tree(json);
      const auto [root, end] = tree.parse(0, json.size());
      if (end < json.size())
        fail(yaml_.source_offset(end + 1), "a second document starts here",
             "put all checks in one list");
      return read_root(root, tree);
    } catch (const DataError& data_error) {
      fail(data_error.finding.place.offset.value_or(0), data_error.finding.message,
           data_error.finding.help);
    }
  }

 private:
  static constexpr std::string_view kOutline =
      "start with `checks:`, and under it `- files: [requests/]`";

  size_t line_of(size_t offset) const {
    return static_cast<size_t>(std::ranges::count(input_.bytes().substr(0, offset), '\n')) + 1;
  }

  [[noreturn]] void fail(size_t offset, const std::string& message, Hint help) const {
    throw ProjectError(input_.path, line_of(offset), UsageError(message, std::move(help)));
  }
  [[noreturn]] void fail(const JsonValue& at, const std::string& message, Hint help = {}) const {
    fail(yaml_.source_offset(at.offset()), message, std::move(help));
  }

  void check_keys(const JsonValue& map, std::span<const std::string_view> known) const {
    std::set<std::string_view> seen;
    for (const auto& [key, value] : map.members()) {
      if (std::ranges::count(known, key.text()) == 0)
        fail(key, "there is no key " + quote(key.text()), suggest(key.text(), known));
      if (!seen.insert(key.text()).second)
        fail(key, "the key " + quote(key.text()) + " appears twice",
             "keep one; a new check starts with a dash");
    }
  }

  std::vector<ProjectCheck> read_root(const JsonValue& root, JsonTree& tree) const {
    const JsonValue* const list = root.find("checks");
    if (list == nullptr && input_.path.ends_with(".json"))
      fail(root, "this is not a project file", "to check a request, use `tenvert validate`");
    check_keys(root, std::array<std::string_view, 1>{"checks"});
    if (list == nullptr || list->items().empty())
      fail(list != nullptr ? *list : root, "there is no list of checks", std::string(kOutline));
    std::vector<ProjectCheck> checks;
    for (const JsonValue& item : list->items()) checks.push_back(read_check(item, tree));
    return checks;
  }

  ProjectCheck read_check(const JsonValue& map, JsonTree& tree) const {
    if (!map.is_object())
      fail(map, "a check is a map of keys, found " + map.describe(), std::string(kOutline));
    std::vector<std::string_view> names;
    for (const OptionInfo& key : keys_) names.emplace_back(key.names[0]);
    check_keys(map, names);
    CheckKeys parsed;
    for (const JsonMember& member : map.members()) {
      const OptionInfo& key =
          keys_[static_cast<size_t>(std::ranges::find(names, member.name()) - names.begin())];
      const Texts words = as_words(key, tree.expand(member.value));
      try {
        parse_options([&](const Parser& parser) { parsed.define(parser); }, words);
        parsed.check.validation.ignored();
        parsed.check.golden.criteria.parse();
      } catch (const UsageError& failure) {
        fail(member.key, failure.what(), failure.help());
      }
    }
    ProjectCheck& check = parsed.check;
    Validation& validation = check.validation;
    if (parsed.fails_with) validation.fails_with = parse_rule(*parsed.fails_with);
    if (check.against && !validation.checking.signature)
      fail(map, "`against` needs `signature`, the model of today");
    if (validation.files.empty() && !check.against && !validation.model_repository) {
      fail(map, "this check has nothing to check", "give it files, against or model-repository");
    }
    validation.base = folder_;
    if (check.golden.golden) {
      if (validation.files.empty()) fail(map, "`golden` needs `files`, which must equal it");
      const JsonValue files = tree.expand(*map.find("files"));
      for (const JsonValue& item : files.is_array() ? files.items() : std::span(&files, 1))
        check.golden.patterns.emplace_back(item.text());
    } else if (check.golden.criteria.is_given()) {
      fail(map, "a tolerance needs `golden`, the files to compare with");
    }
    check.line = line_of(yaml_.source_offset(map.offset()));
    return check;
  }

  // A key and its value as they would be typed after `tenvert validate`.
  Texts as_words(const OptionInfo& key, const JsonValue& value) const {
    const std::string& name = key.names[0];
    if (key.value.empty()) {
      if (value.kind() != JsonKind::kBool)
        fail(value, quote(name) + " is true or false, found " + value.describe());
      return value.text() == "true" ? Texts{"--" + name} : Texts();
    }
    const auto items = value.is_array() ? value.items() : std::span(&value, 1);
    Texts texts;
    for (const JsonValue& item : items) {
      if (!item.is_scalar() || item.is_null()) {
        fail(item, quote(name) + " takes text, found " + item.describe(),
             "put quotes around a value that has a colon or a bracket");
      }
      std::ranges::move(expand(key, item), std::back_inserter(texts));
    }
    if (name == "files" && texts.empty()) fail(value, "the list of files is empty");
    if (name == "shape") texts = {fmt::format("{}", fmt::join(texts, ","))};
    if (!key.is_repeatable && texts.size() != 1) fail(value, quote(name) + " takes one value");
    Texts words;
    for (const std::string& text : texts) words.push_back(fmt::format("--{}={}", name, text));
    return words;
  }

  Texts expand(const OptionInfo& key, const JsonValue& item) const {
    const std::string text(item.text());
    if (key.value == "YES|NO" && item.kind() == JsonKind::kBool)
      return {text == "true" ? "yes" : "no"};
    if (key.value == "MODEL" || key.value == "DIR" || key.value == "FILE") return {folder_ / text};
    if (key.names[0] != "files") return {text};
    Texts paths = expand_glob(folder_, text);
    if (paths.empty())
      fail(item, quote(text) + " matches no file",
           text.find('\\') != std::string::npos
               ? "separate folders with /, on Windows too"
               : "paths start at the folder of " + quote(input_.path));
    return paths;
  }

  const Input& input_;
  const std::filesystem::path folder_;
  const std::vector<OptionInfo> keys_ = project_keys();
  YamlAsJson yaml_;
};

}  // namespace

std::vector<OptionInfo> project_keys() {
  CheckKeys unused;
  std::vector<OptionInfo> keys =
      describe_options([&](const Parser& parser) { unused.define(parser); });
  for (OptionInfo& key : keys) key.names = {key.names.back().substr(2)};
  return keys;
}

std::vector<ProjectCheck> read_project(const Input& input) { return ProjectReader(input).read(); }

}  // namespace tenvert
