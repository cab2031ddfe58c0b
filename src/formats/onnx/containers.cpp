#include <fmt/format.h>
#include <onnx/onnx-data.pb.h>

#include <array>

#include "formats/common/keys.h"
#include "formats/onnx/onnx.h"
#include "formats/onnx/tensor.h"

namespace tenvert {
namespace {

using Optional = ::onnx::OptionalProto;
using Sequence = ::onnx::SequenceProto;

// Both containers keep the values of kind K in field K + 2.
enum ElementKind { kNoKind, kTensorKind, kSparseKind, kSequenceKind, kMapKind, kOptionalKind };
constexpr int kKindToField = 2;
constexpr std::array kElementFields = {3, 4, 5, 6, 7};

class ContainerReader {
 public:
  ContainerReader(Decoded& decoded, const ReadContext& context, Document& document)
      : decoded_(decoded), context_(context), document_(document) {}

  Node read(const ::onnx::TensorProto& tensor, const Path& path) {
    add_dropped_field(path, "name", tensor.name());
    add_dropped_field(path, "doc_string", tensor.doc_string());
    for (const ::onnx::StringStringEntryProto& property : tensor.metadata_props()) {
      add_dropped_field(member_path(path, "metadata"), property.key(), property.value());
    }
    return onnx::read_node(decoded_, tensor, path, context_);
  }

  Node read(const Sequence& sequence, const Path& path) {
    const MessageView view(decoded_, sequence, path, context_);
    return view.attempt([&] {
      check_kind(sequence.elem_type(), view);
      if (&sequence != decoded_.message.get()) add_dropped_field(path, "name", sequence.name());
      List list;
      const auto read_all = [&](const auto& items) {
        for (const auto& item : items)
          list.items.push_back(read(item, item_path(path, list.items.size())));
      };
      read_all(sequence.tensor_values());
      read_all(sequence.sequence_values());
      read_all(sequence.optional_values());
      return Node{std::move(list)};
    });
  }

  Node read(const Optional& optional, const Path& path) {
    const MessageView view(decoded_, optional, path, context_);
    return view.attempt([&] {
      check_kind(optional.elem_type(), view);
      if (&optional != decoded_.message.get()) add_dropped_field(path, "name", optional.name());
      if (optional.has_tensor_value()) return read(optional.tensor_value(), path);
      if (optional.has_sequence_value()) return read(optional.sequence_value(), path);
      if (optional.has_optional_value()) return read(optional.optional_value(), path);
      return Node{Empty{}};
    });
  }

 private:
  void add_dropped_field(const Path& path, const std::string& field, const std::string& value) {
    if (!value.empty()) document_.add_dropped_field(member_path(path, field), value);
  }

  static void check_kind(int kind, const MessageView& view) {
    if (kind < kNoKind || kind > kOptionalKind) {
      refuse(Rule::kUnknownDtype, view.place(Sequence::kElemTypeFieldNumber),
             fmt::format("ONNX has no kind of element {}", kind), "tensors are kind 1");
    }
    const int field = view.value_field(kElementFields);
    if (field == kSparseKind + kKindToField || field == kMapKind + kKindToField) {
      refuse(Rule::kUnsupportedDtype, view.place(field), "sparse tensors and maps cannot be read",
             "save their parts as dense tensors");
    }
    if (kind == kNoKind && field != 0) {
      refuse(Rule::kMissingField, view.place(), "the container has values but no elem_type",
             "tensors are kind 1");
    }
    view.require_field(field, kind + kKindToField, fmt::format("elem_type {}", kind));
  }

  Decoded& decoded_;
  const ReadContext& context_;
  Document& document_;
};

template <class Container>
Document read_container(Decoded& decoded, const ReadContext& context) {
  const auto& container = static_cast<const Container&>(*decoded.message);
  Document document;
  // A sequence's paths are bare indices, so its name is a field.
  if (std::is_same_v<Container, Optional>) document.name = container.name();
  if (document.name != container.name()) {
    document.add_dropped_field("name", container.name());
  }
  document.root = ContainerReader(decoded, context, document).read(container, document.name);
  return document;
}

Draft draft_sequence(const Document& document, const WriteContext& context) {
  Draft draft(std::make_shared<Sequence>());
  auto& sequence = draft.as<Sequence>();
  sequence.set_elem_type(kTensorKind);
  for (const auto& [place, tensor] : leaves(document.root)) {
    onnx::write_tensor(draft, *sequence.add_tensor_values(), tensor, context.options);
  }
  return draft;
}

Draft draft_optional(const Document& document, const WriteContext& context) {
  Draft draft(std::make_shared<Optional>());
  auto& optional = draft.as<Optional>();
  if (!document.name.empty()) optional.set_name(document.name);
  const auto* const tensor = document.root.get<Tensor>();
  optional.set_elem_type(tensor != nullptr ? kTensorKind : kNoKind);
  if (tensor != nullptr) {
    onnx::write_tensor(draft, *optional.mutable_tensor_value(), *tensor, context.options);
  }
  return draft;
}

bool probe_sequence(const JsonValue& value) {
  const bool fits = has_any_key(value, {"elemType", "elem_type", "tensorValues", "tensor_values"});
  return fits && !is_call(value);
}

bool probe_optional(const JsonValue& value) {
  const bool fits =
      has_any_key(value, {"tensorValue", "tensor_value", "sequenceValue", "sequence_value"});
  return fits && !is_call(value);
}

}  // namespace

constexpr Schema kOnnxSequence = {
    .name = "onnx-sequence",
    .description = "ONNX SequenceProto of tensors",
    .capabilities = {Layout::kSequence, kAllDTypes},
    .fits_json = probe_sequence,
    .message = MessageCodec{{prototype_of<Sequence>, onnx::use_of},
                            read_container<Sequence>,
                            draft_sequence,
                            Sequence::kElemTypeFieldNumber},
};

constexpr Schema kOnnxOptional = {
    .name = "onnx-optional",
    .description = "ONNX OptionalProto of a tensor",
    .capabilities = {Layout::kOptionalTensor, kAllDTypes},
    .fits_json = probe_optional,
    .message = MessageCodec{{prototype_of<Optional>, onnx::use_of},
                            read_container<Optional>,
                            draft_optional,
                            Optional::kElemTypeFieldNumber},
};

}  // namespace tenvert
