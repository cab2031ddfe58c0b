#include "pipeline/coverage.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"

namespace tenvert {
namespace {

std::vector<std::string> quoted_names(std::span<const Unread> unread, Unread::Kind kind) {
  std::vector<std::string> names;
  for (const Unread& part : unread) {
    if (part.kind == kind) names.push_back(quote(part.path));
  }
  return names;
}

bool have_same_bytes(std::span<const Unread* const> a, std::span<const Unread* const> b) {
  return std::ranges::equal(a, b, [](const Unread* left, const Unread* right) {
    return left->content().view == right->content().view;
  });
}

}  // namespace

void report_unread(std::span<const Unread> unread, Findings& findings) {
  for (const Unread& part : unread) {
    if (part.kind == Unread::Kind::kValues)
      findings.error(Rule::kUnread, {part.path}, "tenvert does not read " + part.what, part.help);
  }
  if (const auto files = quoted_names(unread, Unread::Kind::kTensorFile); !files.empty()) {
    findings.warn(
        Rule::kUnread, {},
        "a model's folder stands for its checkpoint, which leaves out " + first_few(files),
        "name such a file itself; `tenvert validate`, and `tenvert diff` of two folders, read them "
        "all");
  }
}

void report_unwritten(std::span<const Unread> unread, Findings& findings) {
  if (const auto files = quoted_names(unread, Unread::Kind::kDataFile); !files.empty()) {
    findings.warn(
        Rule::kUnread, {}, "the output leaves out " + first_few(files),
        "a folder's tensor files are told by their extensions; name any other file itself");
  }
}

std::vector<std::string> compare_unread(std::span<const Unread> a, std::span<const Unread> b,
                                        Findings& findings) {
  std::map<std::string, std::array<std::vector<const Unread*>, 2>> by_path;
  for (const size_t side : {0U, 1U}) {
    for (const Unread& part : side == 0 ? a : b) {
      if (part.content) by_path[part.path.text()][side].push_back(&part);
    }
  }
  std::vector<std::string> metadata;
  for (const auto& [path, sides] : by_path) {
    if (have_same_bytes(sides[0], sides[1])) continue;
    const Unread& part = *(sides[0].empty() ? sides[1] : sides[0]).front();
    // Another kind of file has no such part.
    if (part.kind == Unread::Kind::kMetadata && (sides[0].empty() || sides[1].empty())) continue;
    if (part.kind == Unread::Kind::kModelFile || part.kind == Unread::Kind::kMetadata) {
      metadata.push_back(path);
      continue;
    }
    const char* const where = sides[1].empty()   ? "only in A"
                              : sides[0].empty() ? "only in B"
                                                 : "not the same in A and B";
    findings.error(
        Rule::kUnread, {}, fmt::format("{}, which tenvert does not read, is {}", part.what, where),
        path.empty()
            ? Hint("save the data as arrays, or compare it with its own program")
            : Hint("if it does not matter, leave it out with {}", Option{Flag::kExclude, path}));
  }
  return metadata;
}

std::vector<std::string> skipped_files(std::span<const Unread> unread) {
  std::vector<std::string> names;
  for (const Unread& part : unread) {
    if (part.is_file()) names.push_back(part.path.text());
  }
  return names;
}

}  // namespace tenvert
