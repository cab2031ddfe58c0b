#include "cli/bulk.h"

#include <fmt/format.h>

#include <cstdint>
#include <filesystem>

#include "base/folders.h"
#include "base/input.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/operands.h"

namespace tenvert {
namespace {

// A folder has no extension to lose.
std::string output_stem(const std::string& path) {
  namespace fs = std::filesystem;
  if (!is_folder(path)) return stem_of(path);
  return (fs::absolute(path) / "").lexically_normal().parent_path().filename();
}

}  // namespace

void BulkOptions::define(const Parser& parser) {
  parser.heading("Many requests");
  parser.flag("--each", each, "Convert each operand by itself, to its stem under -o DIR/");
  parser.value("--batch-size", batch_size, "N",
               "Cut the rows into requests of N; auto takes the most that the limits allow");
}

std::optional<Batching> BulkOptions::parse(bool writes_folder) const {
  if (each && !writes_folder) {
    throw UsageError(
        "--each writes a file for each operand, so it needs a folder",
        Hint("name one with a slash at its end, as in {}", Option{Flag::kOutput, "out/"}));
  }
  if (!batch_size) return std::nullopt;
  if (*batch_size == "auto") return Batching();
  const uint64_t rows = to_integer<uint64_t>(*batch_size).value_or(0);
  if (rows > 0) return Batching{rows};
  throw UsageError(
      "--batch-size takes a number of rows from 1, or auto, found " + quote(*batch_size),
      Hint("for a size in bytes, give {} and {}", Option{Flag::kBatchSize, "auto"},
           Flag::kMaxSize));
}

Texts output_stems(const Texts& operands) {
  Texts stems;
  Texts clashes;
  std::map<std::string, const std::string*> taken;
  for (const std::string& operand : operands) {
    const std::string& stem = stems.emplace_back(output_stem(operand_path(operand)));
    if (stem.empty() || stem == "." || stem == "..")
      throw UsageError(quote(operand) + " has no stem to name its output by", "rename it");
    // Some disks ignore case.
    const auto [first, is_new] = taken.try_emplace(lowercase(stem), &operand);
    if (!is_new) clashes.push_back(fmt::format("{} and {}", quote(*first->second), quote(operand)));
  }
  if (clashes.empty()) return stems;
  throw UsageError("operands with the same stem would share an output: " + first_few(clashes),
                   "rename one, or convert them into different folders");
}

void print_header_lengths(const DocumentFolder& folder) {
  for (const auto& [path, length] : folder.header_lengths())
    print(fmt::format("{}: Inference-Header-Content-Length: {}\n", printable(path), length));
}

void OperandFailures::add(const std::string& operand, const UsageError& failure) {
  const auto [place, is_new] = by_message_.try_emplace(failure.what(), groups_.size());
  if (is_new) groups_.push_back({failure});
  groups_[place->second].operands.push_back(quote(operand));
}

void OperandFailures::print() const {
  for (const auto& [failure, operands] : groups_) {
    print_usage_error(
        UsageError(fmt::format("for {}: {}", first_few(operands), failure.what()), failure.help()));
  }
}

}  // namespace tenvert
