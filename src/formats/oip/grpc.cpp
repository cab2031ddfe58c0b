#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <open_inference_grpc.pb.h>

#include <algorithm>

#include "base/text.h"
#include "encoding/proto/draft.h"
#include "encoding/proto/maps.h"
#include "formats/common/message_view.h"
#include "formats/common/stored.h"
#include "formats/oip/parameters.h"
#include "formats/oip/parts.h"

namespace tenvert::oip {
namespace {

using Request = inference::ModelInferRequest;
using Response = inference::ModelInferResponse;
using Typed = inference::InferTensorContents;

constexpr std::array kContentsFields = {1, 2, 3, 4, 5, 6, 7, 8};

auto& tensors_in(Request& request) { return *request.mutable_inputs(); }
auto& tensors_in(Response& response) { return *response.mutable_outputs(); }
template <class Call>
constexpr int kBlocksField =
    std::is_same_v<Call, Request> ? int{Request::kRawInputContentsFieldNumber}
                                  : int{Response::kRawOutputContentsFieldNumber};

int contents_field(DType dtype) {
  const bool wide = item_size(dtype) == 8;
  switch (kind_of(dtype)) {
    case Kind::kBool:
      return Typed::kBoolContentsFieldNumber;
    case Kind::kSigned:
      return wide ? Typed::kInt64ContentsFieldNumber : Typed::kIntContentsFieldNumber;
    case Kind::kUnsigned:
      return wide ? Typed::kUint64ContentsFieldNumber : Typed::kUintContentsFieldNumber;
    case Kind::kFloat:
      return wide ? Typed::kFp64ContentsFieldNumber : Typed::kFp32ContentsFieldNumber;
    default:
      return Typed::kBytesContentsFieldNumber;
  }
}

template <class Proto>
bool is_in_shared_memory(const Proto& tensor) {
  return std::ranges::any_of(message_entries(tensor, Proto::kParametersFieldNumber),
                             [](const auto& entry) { return entry.key == kSharedMemory; });
}

template <class Proto>
Node read_tensor(const Decoded& decoded, const Proto& tensor,
                 const std::optional<SharedBytes>& block, const ReadContext& context) {
  const MessageView view(decoded, tensor, tensor.name(), context);
  const MessageView typed(decoded, tensor.contents(), member_path(tensor.name(), "contents"),
                          context);
  Node node = view.attempt([&]() -> Node {
    if (view.damaged() || typed.damaged()) return {Invalid{}};
    if (tensor.datatype().empty()) {
      refuse(Rule::kMissingField, view.place(), "the tensor has no datatype",
             "add one, such as FP32");
    }
    const TensorType type(
        dtype_named(kDatatypes, tensor.datatype(), view.place(Proto::kDatatypeFieldNumber)),
        {tensor.shape().begin(), tensor.shape().end()}, view.place(Proto::kShapeFieldNumber));
    if (is_in_shared_memory(tensor)) return {in_shared_memory(type, view.place(), context)};
    const int field = typed.value_field(kContentsFields);
    if (field != 0 && (block || kRawOnlyDTypes.contains(type.dtype()))) {
      refuse(Rule::kWrongField, typed.place(field),
             block ? "a message with raw contents cannot have typed contents too"
                   : tensor.datatype() + " has no typed contents",
             "put the values of every tensor in the raw contents");
    }
    if (block) return {read_block(*block, type, view.place(), context.options)};
    if (kRawOnlyDTypes.contains(type.dtype()))
      return {read_block({}, type, view.place(), context.options)};
    typed.require_field(field, contents_field(type.dtype()), tensor.datatype());
    return {typed.typed_tensor(contents_field(type.dtype()), type)};
  });
  node.values_offset = typed.values_offset();
  return node;
}

template <class Owner>
void keep_parameters(const Owner& owner, FieldKind kind, const std::string& name,
                     Document& document) {
  Struct parameters = read_parameters(owner, Owner::kParametersFieldNumber);
  if (!parameters.empty()) document.fields.push_back({kind, name, Node{std::move(parameters)}});
}

template <class Call>
Document read_infer(Call& call, const Decoded& decoded, const ReadContext& context) {
  const MessageView view(decoded, call, "", context);
  const auto& tensors = tensors_in(call);
  const std::shared_ptr<const Tensor> contents =
      std::make_shared<const Tensor>(view.values(kBlocksField<Call>));
  Buffer scratch;
  const auto blocks = contents->read_as<Bytes>(0, contents->count(), scratch);
  const auto held = std::count_if(tensors.begin(), tensors.end(),
                                  [](const auto& tensor) { return !is_in_shared_memory(tensor); });
  if (!blocks.empty() && std::ssize(blocks) != held) {
    refuse(Rule::kElementCount, view.place(kBlocksField<Call>),
           fmt::format("there are {} but raw contents for {}",
                       counted(static_cast<size_t>(held), "tensor"), blocks.size()),
           "every tensor needs one entry, an empty tensor too");
  }
  Document document;
  keep_parameters(call, FieldKind::kParameters, "parameters", document);
  Struct members;
  size_t next_block = 0;
  for (const auto& tensor : tensors) {
    std::optional<SharedBytes> block;
    if (!blocks.empty() && !is_in_shared_memory(tensor)) block = {blocks[next_block++], contents};
    members.push_back({tensor.name(), read_tensor(decoded, tensor, block, context)});
    keep_parameters(tensor, FieldKind::kTensorParameters, tensor.name(), document);
  }
  check_names(members, context);
  document.root = {std::move(members), view.place().offset};
  if constexpr (std::is_same_v<Call, Request>) {
    for (const auto& output : call.outputs()) {
      if (output.name().empty()) {
        context.findings.error(Rule::kMissingField, view.place(Request::kOutputsFieldNumber),
                               "a requested output has no name");
      }
      document.fields.push_back({FieldKind::kRequestedOutput, "outputs", output.name()});
      keep_parameters(output, FieldKind::kOutputParameters, output.name(), document);
    }
  }
  return document;
}

template <class Call>
Draft write_infer(const Document& document, const WriteContext& context) {
  Draft draft(std::make_shared<Call>());
  Call& call = draft.as<Call>();
  const ParameterIndex index(document, context.findings);
  const auto restore = [&]<class Owner>(Owner& owner, FieldKind kind, std::string_view name) {
    if (const Node* const parameters = index.find(kind, name)) {
      write_parameters(*parameters->get<Struct>(), owner, Owner::kParametersFieldNumber,
                       context.findings);
    }
  };
  restore(call, FieldKind::kParameters, "parameters");
  for (const auto& [place, tensor] : named_tensors(document)) {
    auto& message = *tensors_in(call).Add();
    message.set_name(place.path.text());
    message.set_datatype(std::string(datatype_of(tensor.dtype())));
    message.mutable_shape()->Add(tensor.shape().begin(), tensor.shape().end());
    restore(message, FieldKind::kTensorParameters, place.path.text());
    if (context.options.values != Values::kTyped) {
      draft.attach(call, kBlocksField<Call>, as_block(tensor, place));
    } else if (!kRawOnlyDTypes.contains(tensor.dtype())) {
      draft.attach(*message.mutable_contents(), contents_field(tensor.dtype()), tensor);
    } else {
      refuse(Rule::kLossy, place, message.datatype() + " has no typed contents",
             Hint("leave out {}, or add {}", Option{Flag::kValues, "typed"},
                  Option{Flag::kCast, "float32"}));
    }
  }
  if constexpr (std::is_same_v<Call, Request>) {
    for (const Field& field : document.fields) {
      if (field.kind != FieldKind::kRequestedOutput) continue;
      auto& output = *call.add_outputs();
      output.set_name(field.text());
      restore(output, FieldKind::kOutputParameters, field.text());
    }
  }
  return draft;
}

}  // namespace

const Message& request_prototype() { return Request::default_instance(); }
const Message& response_prototype() { return Response::default_instance(); }

FieldUse use_of(const FieldDescriptor& field) {
  using Input = Request::InferInputTensor;
  const Descriptor* const owner = field.containing_type();
  if (owner == Typed::descriptor()) return FieldUse::kValues;
  if (owner == Request::descriptor() || owner == Response::descriptor())
    return field.type() == FieldDescriptor::TYPE_BYTES ? FieldUse::kValues : FieldUse::kPlain;
  if (owner != Input::descriptor() && owner != Response::InferOutputTensor::descriptor())
    return FieldUse::kPlain;
  if (field.number() == Input::kDatatypeFieldNumber) return FieldUse::kDtype;
  return field.number() == Input::kShapeFieldNumber ? FieldUse::kShape : FieldUse::kPlain;
}

Document read_grpc(Decoded& decoded, const ReadContext& context) {
  Message& message = *decoded.message;
  return message.GetDescriptor() == Request::descriptor()
             ? read_infer(static_cast<Request&>(message), decoded, context)
             : read_infer(static_cast<Response&>(message), decoded, context);
}

Draft write_grpc(const Document& document, const WriteContext& context) {
  return context.schema.role == Role::kRequest ? write_infer<Request>(document, context)
                                               : write_infer<Response>(document, context);
}

}  // namespace tenvert::oip
