#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace tenvert {

// While a Mount lives, open_input and the functions of folders.h see the members of an archive as
// the files of a folder at the archive's own path. So no reader needs to know about archives.
class Mount {
 public:
  // The members, by their paths within the archive, which are normalized and relative.
  using Files = std::map<std::string, SharedBytes>;

  Mount(const std::filesystem::path& archive, Files files);
  Mount(const Mount&) = delete;
  Mount& operator=(const Mount&) = delete;
  ~Mount();

  // The file or folder at a path within a mounted archive.
  struct Entry {
    std::optional<SharedBytes> file;
    bool is_folder = false;
  };
  // These look-ups return nothing for a path outside every archive.
  static std::optional<Entry> find(const std::filesystem::path& path);
  static std::optional<std::vector<std::string>> files_below(const std::filesystem::path& folder);

 private:
  template <class Look>
  static auto look_up(const std::filesystem::path& path, const Look& look);

  std::string top_;  // ends in a slash
  Files files_;
};

}  // namespace tenvert
