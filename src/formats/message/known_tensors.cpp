#include "formats/message/known_tensors.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <unordered_map>

#include "encoding/proto/draft.h"
#include "encoding/proto/field_copy.h"
#include "encoding/proto/reflection.h"
#include "ops/adapt.h"

namespace tenvert::message {
namespace {

// The generated message, with all that `decoded` knows about the dynamic message.
Decoded as_generated(const Catalog& catalog, const Decoded& decoded, const Message& message,
                     const MessageType& type) {
  Decoded copy = {std::shared_ptr<Message>(type.prototype().New())};
  copy.snake_case = true;
  std::unordered_map<const Message*, const Message*> originals;
  const auto note = [&](const Message& from, const Message& to) {
    if (decoded.locate) originals.emplace(&to, &from);
    if (decoded.damaged.contains(&from)) copy.damaged.insert(&to);
    if (const auto nested = decoded.nesting.find(&from); nested != decoded.nesting.end())
      copy.nesting.emplace(&to, nested->second);
  };
  note(message, *copy.message);
  const FieldCopy fields = {decoded.borrowed, decoded.message, copy.borrowed, type, note};
  for (const FieldDescriptor* field : present_fields(message, decoded.borrowed)) {
    if (!catalog.is_extra(*field)) fields.field(message, *field, *copy.message);
  }
  if (!decoded.locate) return copy;
  copy.locate = [&decoded, originals = std::move(originals)](
                    const Message& to, const FieldDescriptor* field, std::optional<size_t> index) {
    const Message& from = *originals.at(&to);
    return decoded.locate(
        from, field != nullptr ? from.GetDescriptor()->FindFieldByNumber(field->number()) : nullptr,
        index);
  };
  return copy;
}

bool is_same_tree(const Node& a, const Node& b) {
  if (a.value.index() != b.value.index()) return false;
  if (a.is<Tensor>()) return identical(*a.get<Tensor>(), *b.get<Tensor>());
  if (a.items() != nullptr) return std::ranges::equal(*a.items(), *b.items(), is_same_tree);
  return !a.is<Struct>() ||
         std::ranges::equal(*a.get<Struct>(), *b.get<Struct>(),
                            [](const Member& x, const Member& y) {
                              return x.name == y.name && is_same_tree(x.node, y.node);
                            });
}

}  // namespace

Node read_known(const Catalog& catalog, Decoded& decoded, const Message& message, const Path& path,
                const ReadContext& context, Document& document) {
  const MessageCodec& codec = catalog.known(*message.GetDescriptor())->message.value();
  Findings own;
  Node node = {Invalid{}};
  own.attempt([&] {
    Decoded generated = as_generated(catalog, decoded, message, codec.type);
    node = document.adopt(codec.read(generated, context.reporting_to(own)), path);
    // Values in another file, or a shape that only their nesting gave, are not in the message.
    const bool is_whole = generated.is_self_contained && generated.nesting.empty();
    decoded.is_self_contained = decoded.is_self_contained && is_whole;
    generated.locate = nullptr;
    node.message_origin = std::make_shared<const TensorOrigin>(TensorOrigin{
        .type = message.GetDescriptor(),
        .known = is_whole ? std::make_shared<const Decoded>(std::move(generated)) : nullptr,
        .as_read = node});
  });
  context.findings.merge(own, path);
  return node;
}

void write_known(const Catalog& catalog, const MessageType& type, const Node& node,
                 const Path& path, const WriteContext& context, Message& message,
                 Attachments& attached) {
  const TensorOrigin* const origin = node.message_origin.get();
  if (origin != nullptr && origin->known && origin->type == message.GetDescriptor() &&
      !context.options.values && is_same_tree(origin->as_read, node)) {
    const Decoded& read = *origin->known;
    return FieldCopy{read.borrowed, read.message, attached, type}.all_fields(*read.message,
                                                                             message);
  }
  const Schema& schema = *catalog.known(*message.GetDescriptor());
  Findings own;
  own.attempt([&] {
    const Adaptation how = {.target = message.GetDescriptor()->full_name(), .nests_rows = true};
    Document document = adapt({node}, schema.capabilities, how, own);
    const auto draft = std::make_shared<Draft>(
        schema.message.value().write(document, {schema, context.encoding, context.options, own}));
    FieldCopy{draft->attached(), draft, attached, type}.all_fields(draft->as<Message>(), message);
  });
  context.findings.merge(own, path);
}

}  // namespace tenvert::message
