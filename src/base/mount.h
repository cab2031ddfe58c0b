#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace tenvert {

// While it lives, open_input and the functions of folders.h see the members of an archive as the
// files of a folder at the archive's own path. So no reader needs to know about archives.
class Mount {
 public:
  // By their paths within the archive, which are normal and relative.
  using Files = std::map<std::string, SharedBytes>;

  Mount(const std::filesystem::path& archive, Files files);
  Mount(const Mount&) = delete;
  Mount& operator=(const Mount&) = delete;
  ~Mount();

  // What lies at a path at or below an archive's own.
  struct Entry {
    std::optional<SharedBytes> file;
    bool is_folder = false;
  };
  // Each is empty for a path outside every archive.
  static std::optional<Entry> find(const std::filesystem::path& path);
  static std::optional<std::vector<std::string>> files_below(const std::filesystem::path& folder);

 private:
  template <class Look>
  static auto look_up(const std::filesystem::path& path, const Look& look);

  std::string top_;  // with a last slash
  Files files_;
};

}  // namespace tenvert
