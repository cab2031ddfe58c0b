#pragma once

#include <google/protobuf/descriptor.h>

#include <span>
#include <string>
#include <vector>

namespace tenvert {

using ProtoFile = google::protobuf::FileDescriptor;

// The descriptors of .proto files and descriptor sets, with all that they import.
struct ProtoFiles {
  // An import is looked for among the sets, beside its file, in `import_paths`, and then among
  // the compiled files. Throws UsageError, with the file and line of a mistake.
  ProtoFiles(std::span<const std::string> paths, std::span<const std::string> import_paths,
             std::span<const ProtoFile* const> compiled);

  google::protobuf::DescriptorPool pool;
  std::vector<const ProtoFile*> all;
  // The files of `paths`. Of a descriptor set, only the files that no other file in it imports.
  std::vector<const ProtoFile*> named;
};

}  // namespace tenvert
