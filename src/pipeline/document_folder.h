// -o DIR/ with --each or --batch-size: a file for each document.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/output.h"
#include "formats/options.h"

namespace tenvert {

// Each file is written at once under a temporary name, so only names stay in memory. Unless
// commit() is reached, all the files are removed again.
class DocumentFolder {
 public:
  // `inputs` are the files and folders that must stay as they are.
  DocumentFolder(const std::string& folder, const std::vector<std::string>& inputs);

  // Records the length of the JSON in the next file, where binary data follows the JSON.
  void note_header_length(size_t length) { header_length_ = length; }
  // `stem` may start with a subfolder. Throws UsageError.
  void add(const std::string& stem, Format format, const Emitter& emit);
  // Warns of the folder's tensor files that are neither inputs nor replaced.
  void warn_of_stale_files(Findings& findings) const;
  void commit() { staged_.commit(); }

  // The path and the header length of each file that has binary data after its JSON.
  const std::vector<std::pair<std::string, size_t>>& header_lengths() const {
    return header_lengths_;
  }

 private:
  // The input that the file is, or lies in.
  std::optional<std::string> input_at(const std::filesystem::path& file) const;

  std::filesystem::path folder_;
  bool is_new_;
  std::multimap<uint64_t, std::string> inputs_;  // by their inodes
  bool has_input_folder_ = false;
  StagedFiles staged_;
  std::filesystem::path last_parent_;
  std::string extension_;
  std::set<std::string> names_;
  std::optional<size_t> header_length_;
  std::vector<std::pair<std::string, size_t>> header_lengths_;
};

}  // namespace tenvert
