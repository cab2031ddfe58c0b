#include "encoding/proto/compiled_files.h"

#include <google/protobuf/any.pb.h>
#include <google/protobuf/api.pb.h>
#include <google/protobuf/duration.pb.h>
#include <google/protobuf/empty.pb.h>
#include <google/protobuf/field_mask.pb.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/timestamp.pb.h>
#include <google/protobuf/wrappers.pb.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace tenvert {
namespace {

namespace protobuf = google::protobuf;

constexpr const char* kOnnxFile = "onnx/onnx.proto";
// ONNX defines the same tensor messages in each of these files.
constexpr std::array<std::string_view, 5> kOtherOnnxFiles = {
    "onnx/onnx-ml.proto", "onnx/onnx.proto3", "onnx/onnx-ml.proto3", "onnx.proto", "onnx-ml.proto"};
constexpr const char* kVertexFile = "google/cloud/aiplatform/v1/types.proto";
constexpr const char* kVertexBetaFile = "google/cloud/aiplatform/v1beta1/types.proto";

void move_to_package(protobuf::FileDescriptorProto& file, const std::string& package) {
  const auto rename = [&](protobuf::DescriptorProto& message) {
    for (auto& field : *message.mutable_field()) {
      if (field.has_type_name())
        field.mutable_type_name()->replace(1, file.package().size(), package);
    }
  };
  for (auto& message : *file.mutable_message_type()) {
    rename(message);
    std::ranges::for_each(*message.mutable_nested_type(), rename);
  }
  file.set_package(package);
}

}  // namespace

CompiledFiles::CompiledFiles(std::span<const ProtoFile* const> files) {
  for (const protobuf::Descriptor* type :
       {protobuf::Any::descriptor(), protobuf::Api::descriptor(), protobuf::Duration::descriptor(),
        protobuf::Empty::descriptor(), protobuf::FieldMask::descriptor(),
        protobuf::FileDescriptorSet::descriptor(), protobuf::Struct::descriptor(),
        protobuf::Timestamp::descriptor(), protobuf::BoolValue::descriptor()})
    add(*type->file());
  for (const ProtoFile* file : files) add(*file);
}

void CompiledFiles::add(const ProtoFile& file) {
  files_.emplace(file.name(), &file);
  for (int i = 0; i < file.dependency_count(); ++i) add(*file.dependency(i));
}

std::optional<protobuf::FileDescriptorProto> CompiledFiles::find(const std::string& import) const {
  const bool is_beta = import == kVertexBetaFile;
  const auto found = files_.find(std::ranges::count(kOtherOnnxFiles, import) > 0 ? kOnnxFile
                                 : is_beta                                       ? kVertexFile
                                                                                 : import);
  if (found == files_.end()) return std::nullopt;
  protobuf::FileDescriptorProto file;
  found->second->CopyTo(&file);
  if (is_beta) {
    file.set_name(import);
    move_to_package(file, file.package() + "beta1");
  }
  return file;
}

bool CompiledFiles::overrides(const std::string& import) const {
  return import.starts_with("google/protobuf/") && files_.contains(import);
}

bool CompiledFiles::is_partial(const ProtoFile& file) { return file.name() == kOnnxFile; }

}  // namespace tenvert
