#include "formats/message/reader.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>

#include "base/limits.h"
#include "base/natural_order.h"
#include "base/text.h"
#include "document/marks.h"
#include "encoding/proto/field_copy.h"
#include "encoding/proto/maps.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/well_known.h"
#include "encoding/proto/whole_message.h"
#include "formats/common/message_io.h"
#include "formats/message/json_values.h"
#include "formats/message/known_tensors.h"
#include "formats/message/shaped_reader.h"
#include "tensor/convert.h"

namespace tenvert::message {
namespace {

// The empty payload of an Any stays a mark.
void note_default(Node& field) {
  if (field.stand_in == StandIn::kNone) field.stand_in = StandIn::kDefault;
}

class TreeReader {
 public:
  TreeReader(const Catalog& catalog, const MessageType& type, Decoded& decoded,
             const ReadContext& context, Document& document, size_t packed_depth)
      : catalog_(catalog),
        type_(type),
        decoded_(decoded),
        context_(context),
        document_(document),
        packed_depth_(packed_depth) {}

  Node read_message(const Message& message, const Path& path,
                    const std::optional<SharedBytes>& raw = std::nullopt) {
    const Descriptor& type = *message.GetDescriptor();
    if (json_type_of(type) != JsonType::kNone) return placed(read_json_value(message), message);
    if (auto tensor = read_tensor(message, path, raw)) return std::move(*tensor);
    Struct members;
    const FieldDescriptor* raw_field = nullptr;  // whose entries the tensors have taken
    for (const auto [field, is_default] : valued_fields(message)) {
      const std::string name = field_key(*field, true);
      if (const TensorFields* const tensor = listed_tensor(*field)) raw_field = tensor->raw_beside;
      members.push_back({name, read_field(message, *field, member_path(path, name))});
      if (is_default) note_default(members.back().node);
    }
    if (raw_field != nullptr)
      std::erase_if(members,
                    [&](const Member& member) { return member.name == raw_field->name(); });
    const bool is_inner = &message != decoded_.message.get() || packed_depth_ > 0;
    return placed(members.empty() && is_inner ? mark(kEmptyMark) : Node{std::move(members)},
                  message);
  }

 private:
  struct ValuedField {
    const FieldDescriptor* field;
    bool is_default;
  };

  // A field without presence has a value even where the message leaves it out.
  bool is_implied(const Message& message, const FieldDescriptor& field) const {
    if (field.has_presence() || field.message_type() != nullptr ||
        catalog_.is_part_of_tensor(field) || catalog_.known(*field.containing_type()) != nullptr)
      return false;
    const bool is_empty =
        field.is_repeated() || field.cpp_type() == FieldDescriptor::CPPTYPE_STRING;
    return context_.options.default_fields >=
               (is_empty ? DefaultFields::kAll : DefaultFields::kZeros) ||
           payload_type(message, field, type_);
  }

  // The fields that are present or implied, in the order of their numbers.
  std::vector<ValuedField> valued_fields(const Message& message) const {
    const auto present = present_fields(message, decoded_.borrowed);
    std::vector<ValuedField> all;
    for (const FieldDescriptor* field : present) all.push_back({field, false});
    const Descriptor& type = *message.GetDescriptor();
    for (int i = 0; i < type.field_count(); ++i) {
      const FieldDescriptor* const field = type.field(i);
      if (is_implied(message, *field) && std::ranges::count(present, field) == 0)
        all.push_back({field, true});
    }
    std::ranges::sort(all, {}, [](const ValuedField& one) { return one.field->number(); });
    return all;
  }

  Node placed(Node node, const Message& message, const FieldDescriptor* field = nullptr) const {
    if (!decoded_.locate) return node;
    node.offset = decoded_.locate(message, field, std::nullopt);
    return node;
  }

  // For a list of tensors whose bytes may lie in another field of the same message.
  const TensorFields* listed_tensor(const FieldDescriptor& field) const {
    if (!field.is_repeated() || field.message_type() == nullptr) return nullptr;
    const TensorFields* const tensor = catalog_.shaped(*field.message_type());
    const bool is_listed = tensor != nullptr && tensor->raw_beside != nullptr &&
                           tensor->raw_beside->containing_type() == field.containing_type();
    return is_listed ? tensor : nullptr;
  }

  std::optional<Node> read_tensor(const Message& message, const Path& path,
                                  const std::optional<SharedBytes>& raw) {
    const Descriptor& type = *message.GetDescriptor();
    std::optional<Node> node;
    const size_t first_sibling = document_.siblings.size();
    if (catalog_.known(type) != nullptr) {
      const auto present = present_fields(message, decoded_.borrowed);
      const auto is_extra = [&](const FieldDescriptor* field) { return catalog_.is_extra(*field); };
      // A message that was only touched has no tensor in it.
      if (std::ranges::all_of(present, is_extra)) return std::nullopt;
      node = read_known(catalog_, decoded_, message, path, context_, document_);
      for (const FieldDescriptor* field : present) {
        if (is_extra(field)) add_sibling(message, *field, path);
      }
    } else if (const TensorFields* const fields = catalog_.shaped(type)) {
      node = read_shaped(decoded_, message, *fields, raw, path, context_);
      if (node && node->message_origin) add_extras(message, *fields, *node->message_origin, path);
    }
    if (node && node->message_origin) adopt_siblings(*node, path, first_sibling);
    return node;
  }

  // Ties the latest siblings to their tensor. Siblings of a nested tensor have an owner already.
  void adopt_siblings(Node& tensor, const Path& path, size_t first) {
    if (first == document_.siblings.size()) return;
    const std::string owner = path.empty() ? std::string(kRootTensor) : path.text();
    TensorOrigin origin = *tensor.message_origin;
    origin.prefix = path.empty() ? "" : owner + ".";
    for (Member& sibling : std::span(document_.siblings).subspan(first)) {
      if (std::exchange(sibling.node.standing, Standing::kSibling) == Standing::kSibling) continue;
      origin.extras.push_back(sibling.name.substr(origin.prefix.size()));
      document_.fields.push_back({FieldKind::kJsonMember, sibling.name, owner});
    }
    tensor.message_origin = std::make_shared<const TensorOrigin>(std::move(origin));
  }

  void add_extras(const Message& message, const TensorFields& fields, const TensorOrigin& origin,
                  const Path& path) {
    for (const auto [field, is_default] : valued_fields(message)) {
      // The other fields of a shape's own message say nothing unless they are set.
      if (is_default && message.GetDescriptor() != origin.type) continue;
      const bool is_tensors = field == origin.values.field || field == origin.values.container ||
                              std::ranges::count(fields.shape, field) > 0 ||
                              (field == fields.dtype && origin.knows_dtype);
      if (!is_tensors) {
        add_sibling(message, *field, path);
        if (is_default) note_default(document_.siblings.back().node);
      } else if (field->message_type() != nullptr) {
        const Path inner_path = member_path(path, field->name());
        const bool is_list = field->is_repeated();
        size_t index = 0;
        for_each_inner(message, *field, [&](const Message& inner) {
          add_extras(inner, fields, origin, is_list ? item_path(inner_path, index++) : inner_path);
        });
      }
    }
  }

  void add_sibling(const Message& message, const FieldDescriptor& field, const Path& owner) {
    const Path path = member_path(owner, field_key(field, true));
    Node node = read_field(message, field, path);
    document_.siblings.push_back({path.text(), std::move(node)});
  }

  Node read_field(const Message& message, const FieldDescriptor& field, const Path& path) {
    if (field.is_map()) return placed({read_map(message, field, path)}, message, &field);
    if (field.message_type() == nullptr) {
      const auto payload = payload_type(message, field, type_);
      return placed(payload ? read_payload(message, field, *payload, path)
                            : Node{read_values(message, field)},
                    message, &field);
    }
    if (!field.is_repeated())
      return read_message(message.GetReflection()->GetMessage(message, &field), path);
    if (json_type_of(*field.message_type()) == JsonType::kValue)
      return placed(read_json_list(message, field), message, &field);
    const std::vector<SharedBytes> blocks = raw_blocks(message, field, path);
    List list;
    for_each_inner(message, field, [&](const Message& item) {
      const size_t index = list.items.size();
      list.items.push_back(
          read_message(item, item_path(path, index),
                       blocks.empty() ? std::nullopt : std::optional(blocks[index])));
    });
    return placed({std::move(list)}, message, &field);
  }

  std::vector<SharedBytes> raw_blocks(const Message& message, const FieldDescriptor& list,
                                      const Path& path) const {
    const TensorFields* const tensor = listed_tensor(list);
    if (tensor == nullptr) return {};
    const auto raw = std::make_shared<const Tensor>(read_values(message, *tensor->raw_beside));
    const auto tensors = static_cast<size_t>(element_count(message, list));
    if (raw->count() > 0 && raw->count() != tensors) {
      refuse(Rule::kElementCount, {path, placed({}, message, tensor->raw_beside).offset},
             fmt::format("{} has {} for {}", tensor->raw_beside->name(),
                         counted(raw->count(), "item"), counted(tensors, "tensor")),
             "give it one for each tensor, in their order");
    }
    std::vector<SharedBytes> blocks;
    raw->for_each_text([&](Bytes block) { blocks.push_back({block, raw}); });
    return blocks;
  }

  Struct read_map(const Message& message, const FieldDescriptor& field, const Path& path) {
    Struct members;
    for_each_inner(message, field, [&](const Message& entry) {
      const std::string key = key_text(entry);
      members.push_back(
          {key, read_field(entry, *entry.GetDescriptor()->map_value(), member_path(path, key))});
    });
    // A binary map's order is by bytes or by chance.
    if (!decoded_.locate) std::ranges::stable_sort(members, NaturalOrder(), &Member::name);
    return members;
  }

  Tensor read_values(const Message& message, const FieldDescriptor& field) const {
    if (field.is_repeated() && field.enum_type() != nullptr) {
      std::vector<std::string> names;
      for (int i = 0, count = element_count(message, field); i < count; ++i)
        read_scalar(message, field, i).for_each_text([&](Bytes name) { names.emplace_back(name); });
      const auto type = TensorType::vector(DType::kString, names.size());
      return Tensor::of_text(type, std::move(names));
    }
    const auto borrowed = decoded_.borrowed.find(message, field.number());
    if (!field.is_repeated() && field.type() != FieldDescriptor::TYPE_BYTES)
      return read_scalar(message, field);
    const Tensor values =
        borrowed.empty() ? field_values(message, field, decoded_.message) : borrowed[0];
    if (field.is_repeated())
      return is_text(values.dtype()) ? values : converted(values, dtype_of_field(field));
    const SharedBytes bytes = values.storage();
    return Tensor::of_text({DType::kBytes, {}}, {bytes.view}, bytes.owner);
  }

  // The message in an Any, whose tensors are checked like any others.
  Node read_payload(const Message& any, const FieldDescriptor& field, const PayloadType& payload,
                    const Path& path) {
    if (packed_depth_ >= kMaxPackedDepth)
      refuse(Rule::kLimit, {path},
             fmt::format("an Any is nested more than {} deep", kMaxPackedDepth));
    MessageType type = payload.type();
    type.use_of = catalog_;
    Findings own;
    std::optional<Decoded> inner;
    own.attempt([&] {
      inner = decode_in_place({text_at(any, field), decoded_.message}, type, own);
    });
    // A decoder of text has looked into the payload, and has reported its faults with their lines.
    if (!decoded_.locate || !context_.findings.has_errors()) context_.findings.merge(own, path);
    if (!inner) return {Invalid{}};
    if (inner->has_unread_records) {
      if (std::string records = unknown_records(*inner->message); !records.empty()) {
        document_.unread.push_back(unknown_fields(SharedBytes::own(std::move(records))));
        document_.unread.back().path = member_path(path, document_.unread.back().path.text());
      }
    }
    return TreeReader(catalog_, type_, *inner, context_, document_, packed_depth_ + 1)
        .read_message(*inner->message, path);
  }

  // Each level holds a copy of the levels within it.
  static constexpr size_t kMaxPackedDepth = 16;

  const Catalog& catalog_;
  const MessageType& type_;
  Decoded& decoded_;
  const ReadContext& context_;
  Document& document_;
  const size_t packed_depth_;
};

}  // namespace

std::optional<PayloadType> payload_type(const Message& message, const FieldDescriptor& field,
                                        const MessageType& type) {
  if (field.number() != 2 || json_form(*message.GetDescriptor()) != JsonForm::kAny)
    return std::nullopt;
  return PayloadType::find(type.outermost(), type_url(message));
}

Document read_tree(const Catalog& catalog, const MessageType& type, Decoded& decoded,
                   const ReadContext& context) {
  decoded.snake_case = true;
  Document document;
  document.root =
      TreeReader(catalog, type, decoded, context, document, 0).read_message(*decoded.message, {});
  if (!document.root.is<Struct>() && !document.siblings.empty()) document.name = kRootTensor;
  return document;
}

}  // namespace tenvert::message
