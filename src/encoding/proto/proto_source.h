#pragma once

#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.pb.h>

#include <string>

#include "base/input.h"

namespace tenvert {

// One .proto file as it was parsed, or as a descriptor set holds it.
class ProtoSource {
 public:
  using Part = google::protobuf::DescriptorPool::ErrorCollector::ErrorLocation;

  // Throws UsageError for a syntax error.
  explicit ProtoSource(const Input& text);
  ProtoSource(const google::protobuf::FileDescriptorProto& compiled, std::string set_path);

  // "acme.proto:3:5", for a message within `file`.
  std::string place_of(const google::protobuf::Message* element, Part part) const;
  std::string place_of_import(const std::string& name) const;
  const std::string& path() const { return path_; }
  bool has_custom_options() const { return has_custom_options_; }

  // Custom options are left out. They change no encoding, and so their imports are not needed.
  google::protobuf::FileDescriptorProto file;

 private:
  std::string place(int line, int column) const;

  std::string path_;
  google::protobuf::compiler::SourceLocationTable locations_;
  bool has_custom_options_ = false;
};

}  // namespace tenvert
