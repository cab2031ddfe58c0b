// The files of a torch.distributed.checkpoint, for the survey of a folder.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

namespace tenvert {

inline constexpr std::string_view kDcpMetadata = ".metadata";
inline constexpr std::string_view kDcpData = ".distcp";

// Checks the content of the folder's .metadata, since other programs use that name too.
bool has_dcp_metadata(const std::filesystem::path& folder);

// The data files that a folder's .metadata mentions. An earlier save may have left others.
class DcpFiles {
 public:
  explicit DcpFiles(const std::filesystem::path& folder);
  bool lists(std::string_view name) const;

 private:
  std::set<std::string, std::less<>> numbers_;
};

}  // namespace tenvert
