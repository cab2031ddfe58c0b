#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "report/validation.h"

namespace tenvert {
namespace {

// Line breaks have escapes of their own here, so they are kept from printable().
std::string as_message(std::string_view text) {
  return printable(absl::StrReplaceAll({text.data(), text.size()},
                                       {{"%", "%25"}, {"\r", "%0D"}, {"\n", "%0A"}}));
}

std::string as_property(std::string_view text) {
  return absl::StrReplaceAll(as_message(text), {{":", "%3A"}, {",", "%2C"}});
}

}  // namespace

std::string repository_path(const std::string& file) {
  const std::filesystem::path path = std::filesystem::path(file).lexically_normal();
  const char* const workspace = std::getenv("GITHUB_WORKSPACE");
  if (workspace == nullptr || file.empty() || file == "-") return path;
  const std::filesystem::path within =
      std::filesystem::absolute(path).lexically_normal().lexically_relative(workspace);
  return within.empty() || *within.begin() == ".." ? path : within;
}

std::string render_github(const FileResult& result, const Style& /*style*/) {
  const std::string file = as_property(repository_path(result.file));
  if (!result.failure.empty())
    return fmt::format("::error file={}{}::{}\n", file,
                       result.failure_line == 0 ? "" : fmt::format(",line={}", result.failure_line),
                       as_message(result.failure));
  std::string lines;
  for (const LocatedFinding& located : result.findings) {
    lines += fmt::format(
        "::{} title={},file={}{}::{}\n", located.severity(), located.rule(), file,
        located.line == 0 ? "" : fmt::format(",line={},col={}", located.line, located.column),
        as_message(located.full_message()));
  }
  return lines;
}

}  // namespace tenvert
