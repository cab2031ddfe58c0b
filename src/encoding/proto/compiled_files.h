#pragma once

#include <google/protobuf/descriptor.pb.h>

#include <map>
#include <optional>
#include <span>
#include <string>

#include "encoding/proto/proto_files.h"

namespace tenvert {

// The imports that need no file at hand: protobuf's well-known types, and those given here.
class CompiledFiles {
 public:
  explicit CompiledFiles(std::span<const ProtoFile* const> files);

  // The result has the same name for all the imports that mean the same file.
  std::optional<google::protobuf::FileDescriptorProto> find(const std::string& import) const;
  // Newer copies of protobuf's own files use syntax that this libprotobuf lacks.
  bool overrides(const std::string& import) const;
  // Whether the compiled copy lacks messages that the real file has.
  static bool is_partial(const ProtoFile& file);

 private:
  void add(const ProtoFile& file);

  std::map<std::string, const ProtoFile*> files_;
};

}  // namespace tenvert
