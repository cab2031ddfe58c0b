#include "cli/golden.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/folders.h"
#include "base/natural_order.h"
#include "base/text.h"
#include "cli/console.h"
#include "formats/table.h"

namespace tenvert {
namespace {

namespace fs = std::filesystem;

// Paths by their names within a folder.
using NamedFiles = std::map<std::string, std::string, NaturalOrder>;

std::string without_extension(const std::string& name) {
  return fs::path(without_compression(name)).replace_extension();
}

NamedFiles files_in(const fs::path& folder, const std::string& pattern) {
  NamedFiles files;
  const auto add = [&](const fs::path& path) {
    files.emplace(path.lexically_proximate(folder), path);
  };
  for (const std::string& path : pattern.empty() ? Texts{folder} : expand_glob(folder, pattern)) {
    if (!is_folder(path)) {
      add(path);
      continue;
    }
    for (const std::string& name : files_below(path)) add(fs::path(path) / name);
  }
  return files;
}

// Splits a pattern into its starting folder and the rest. The path of a folder has no rest.
std::pair<fs::path, std::string> split_pattern(const fs::path& base, const std::string& pattern) {
  if (is_folder(base / pattern)) return {base / pattern, ""};
  const size_t end = pattern.rfind('/', pattern.find_first_of("*?[")) + 1;
  return {base / pattern.substr(0, end), pattern.substr(end)};
}

class GoldenRun {
 public:
  GoldenRun(const Validation& validation, const Tolerance& tolerance, Report& report)
      : validation_(validation),
        plan_{validation.reading.parse({}),  tolerance,
              validation.tensor_selection(), {},
              validation.ignored(),          {.names_count = true}},
        report_(report) {}

  void compare(const std::string& file, const std::string& golden) {
    if (!validation_.takes(file)) return report_.skip(1);
    FileComparison pair(file, golden, plan_);
    std::ranges::for_each(pair.inputs, &InputFile::print_trouble);
    if (pair.comparison) validation_.note_matches(pair.comparison->matched_picks);
    has_compared_all_ = has_compared_all_ && pair.comparison;
    for (FileResult& result : pair.results(validation_.checking.strict)) add(std::move(result));
  }

  // A file pairs with the file of the same name, or else of the same stem in another format.
  void compare_within(const std::string& pattern, const std::string& golden) {
    const auto [folder, rest] = split_pattern(validation_.base, pattern);
    const NamedFiles files = files_in(folder, rest);
    const NamedFiles all_expected = files_in(golden, "");
    std::map<std::string, std::string> by_stem;
    for (const auto& [name, path] : all_expected) {
      if (!files.contains(name)) by_stem.emplace(without_extension(name), name);
    }
    NamedFiles unpaired = files_in(golden, rest);
    // An expected file may have another format than the pattern names.
    for (const auto& [name, path] :
         files_in(golden, rest.empty() ? rest : without_extension(rest) + ".*")) {
      if (format_of_path(name).encoding && !path_exists(folder / name))
        unpaired.emplace(name, path);
    }
    for (const auto& [name, path] : files) {
      const auto other = by_stem.find(without_extension(name));
      const std::string& partner =
          all_expected.contains(name) || other == by_stem.end() ? name : other->second;
      unpaired.erase(partner);
      if (!all_expected.contains(partner)) {
        add_unpaired(path, golden);
      } else if (!have_same_other_bytes(path, all_expected.at(partner))) {
        compare(path, all_expected.at(partner));
      }
    }
    for (const auto& [name, path] : unpaired) {
      if (validation_.takes(folder / name))
        add_unpaired(path, folder.empty() ? "." : folder.string());
    }
  }

  void require_matches() const {
    validation_.require_matches(true);
    // A tensor may lie in a file that could not be read.
    if (has_compared_all_) validation_.require_matches(false);
  }

 private:
  void add(FileResult result) { report_.add(validation_.apply_fails_with(std::move(result))); }

  void add_unpaired(const std::string& path, const std::string& other_folder) {
    if (validation_.excludes(path)) return report_.skip(1);
    InputFile file(path);
    file.findings = Findings(plan_.ignored);
    report_unpaired(other_folder, file.findings);
    add(file.result());
  }

  // Files such as a README hold no tensors, and are equal if their bytes are.
  bool have_same_other_bytes(const std::string& a, const std::string& b) {
    if (format_of_path(a).encoding || plan_.reading.from.encoding || !validation_.takes(a) ||
        open_input(a).bytes() != open_input(b).bytes())
      return false;
    report_.skip(1);
    return true;
  }

  const Validation& validation_;
  const ComparisonPlan plan_;
  Report& report_;
  bool has_compared_all_ = true;
};

}  // namespace

void GoldenCheck::define(const Parser& parser) {
  parser.value("--golden", golden, "FILE", "The file or folder that the files must equal");
  criteria.define(parser);
}

void GoldenCheck::run(const Validation& validation, Report& report) const {
  const std::string& expected = golden.value();
  if (!path_exists(expected))
    throw UsageError("there is no golden file or folder " + quote(expected));
  GoldenRun run(validation, criteria.parse(), report);
  if (is_folder(expected)) {
    for (const std::string& pattern : patterns) run.compare_within(pattern, expected);
  } else {
    for (const std::string& file : validation.files) run.compare(file, expected);
  }
  run.require_matches();
}

}  // namespace tenvert
