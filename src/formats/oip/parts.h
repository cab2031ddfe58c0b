#pragma once

#include "formats/common/body.h"
#include "formats/common/oip_datatypes.h"
#include "formats/schema.h"

namespace tenvert::oip {

// The dtypes that have no typed contents, and no place in a server's JSON.
inline constexpr DTypeSet kRawOnlyDTypes = {DType::kFloat16, DType::kBfloat16};

inline constexpr std::string_view kBinarySize = "binary_data_size";
inline constexpr std::string_view kSharedMemory = "shared_memory_region";

std::string_view datatype_of(DType dtype);
// Raw contents, or a block of the binary extension.
Tensor as_block(const Tensor& tensor, const Place& place);
// A tensor whose type can be checked, but which refuses to give its values.
Tensor in_shared_memory(const TensorType& type, const Place& place, const ReadContext& context);
// Reports tensors without a name, and names that repeat.
void check_names(const Struct& tensors, const ReadContext& context);
// The tensors to write. Refuses one without a name.
std::vector<Leaf> named_tensors(const Document& document);

const Message& request_prototype();
const Message& response_prototype();
FieldUse use_of(const FieldDescriptor& field);
Document read_grpc(Decoded& decoded, const ReadContext& context);
Draft write_grpc(const Document& document, const WriteContext& context);

// Where the values of a tensor are, if not under `data`.
struct OtherValues {
  std::optional<SharedBytes> block;
  bool is_shared;
};

// Empty if a value is faulty.
std::optional<Tensor> read_rest_tensor(JsonTree& tree, const JsonValue& tensor, const Path& path,
                                       const OtherValues& other, const ReadContext& context);
Document read_rest(Role role, JsonTree& tree, const JsonValue& body, const ReadContext& context);
JsonBody write_rest(const Document& document, const WriteContext& context);
Emitter write_binary_body(const Document& document, const WriteContext& context);
bool is_protojson(const JsonValue& body);
bool announces_binary(const JsonValue& body);

}  // namespace tenvert::oip
