#include "pipeline/dcp_files.h"

#include "base/folders.h"
#include "formats/table.h"

namespace tenvert {
namespace {

// The rank and the count that end a stem, as in __0_1. A name is searched for by these numbers,
// since only parsing the whole pickle would tell where the name starts.
Bytes numbers_at_end(Bytes stem) { return stem.substr(stem.find_last_not_of("0123456789_") + 1); }

}  // namespace

bool has_dcp_metadata(const std::filesystem::path& folder) {
  return is_file(folder / kDcpMetadata) &&
         find_schema("dcp")->is_certain(open_input(folder / kDcpMetadata), {});
}

DcpFiles::DcpFiles(const std::filesystem::path& folder) {
  const Input metadata = open_input(folder / kDcpMetadata);
  const Bytes bytes = metadata.bytes();
  for (size_t at = bytes.find(kDcpData); at != Bytes::npos; at = bytes.find(kDcpData, at + 1))
    numbers_.emplace(numbers_at_end(bytes.substr(0, at)));
}

bool DcpFiles::lists(std::string_view name) const {
  return numbers_.contains(numbers_at_end(name.substr(0, name.rfind(kDcpData))));
}

}  // namespace tenvert
