#include "formats/message/catalog.h"

#include <google/protobuf/descriptor.h>

#include <algorithm>

#include "encoding/proto/type_choice.h"

namespace tenvert::message {
namespace {

// Vertex AI has the same Tensor in each version of its API.
std::string stable_name(const Descriptor& type) {
  constexpr std::string_view kBeta = "google.cloud.aiplatform.v1beta1.";
  return type.full_name().starts_with(kBeta)
             ? "google.cloud.aiplatform.v1." + type.full_name().substr(kBeta.size())
             : type.full_name();
}

FieldUse known_use(const Schema& schema, const FieldDescriptor& field) {
  const MessageType& type = schema.message.value().type;
  const FieldDescriptor* const same = type.descriptor().FindFieldByNumber(field.number());
  return same != nullptr && same->type() == field.type() &&
                 same->is_repeated() == field.is_repeated()
             ? type.use_of(*same)
             : FieldUse::kPlain;
}

}  // namespace

Catalog::Catalog(const ProtoFiles& files, std::span<const Schema* const> known) {
  for (const ProtoFile* file : files.all) {
    for_each_message(*file, [&](const Descriptor& type) {
      const auto schema = std::ranges::find(known, stable_name(type), [](const Schema* row) {
        return row->message.value().type.descriptor().full_name();
      });
      if (schema != known.end()) {
        known_.emplace(&type, *schema);
      } else if (auto fields = find_tensor_fields(type)) {
        shaped_.emplace(&type, std::move(*fields));
      }
    });
  }
  for (const auto& entry : known_) add_parts(*entry.first, nullptr);
  for (const auto& [type, fields] : shaped_) {
    add_parts(*type, &fields);
    tensor_parts_.insert(fields.raw_beside);
  }
}

const Schema* Catalog::known(const Descriptor& type) const {
  const auto found = known_.find(&type);
  return found == known_.end() ? nullptr : found->second;
}

const TensorFields* Catalog::shaped(const Descriptor& type) const {
  const auto found = shaped_.find(&type);
  return found == shaped_.end() ? nullptr : &found->second;
}

void Catalog::add_parts(const Descriptor& type, const TensorFields* fields) {
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    const bool is_part =
        fields != nullptr ? fields->includes(field) : known(type) == nullptr || !is_extra(field);
    if (is_part && tensor_parts_.insert(&field).second && field.message_type() != nullptr)
      add_parts(*field.message_type(), fields);
  }
}

bool Catalog::is_extra(const FieldDescriptor& field) const {
  // These three fields of ONNX say where the values are.
  return known_use(*known(*field.containing_type()), field) == FieldUse::kPlain &&
         field.name() != "segment" && field.name() != "data_location" &&
         field.name() != "external_data";
}

FieldUse Catalog::operator()(const FieldDescriptor& field) const {
  const Descriptor& type = *field.containing_type();
  if (field.is_extension()) return FieldUse::kPlain;
  if (const Schema* const schema = known(type)) {
    const FieldUse use = known_use(*schema, field);
    return use == FieldUse::kOpaque ? FieldUse::kPlain : use;
  }
  const TensorFields* const tensor = shaped(type);
  if (tensor != nullptr && &field == tensor->shape[0]) return FieldUse::kShape;
  const bool may_be_bulky = field.message_type() == nullptr && field.enum_type() == nullptr &&
                            (field.is_repeated() || field.type() == FieldDescriptor::TYPE_BYTES);
  // Code that knows these messages looks for their content in the message itself.
  const bool is_read_directly =
      type.map_key() != nullptr || type.file()->package() == "google.protobuf";
  return may_be_bulky && !is_read_directly ? FieldUse::kValues : FieldUse::kPlain;
}

}  // namespace tenvert::message
