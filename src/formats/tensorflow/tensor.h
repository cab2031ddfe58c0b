#pragma once

#include <tensorflow/core/framework/tensor.pb.h>

#include "encoding/proto/draft.h"
#include "formats/common/message_view.h"

namespace tenvert::tf {

// DT_FLOAT8_E8M0FNU is read but not written, since TensorFlow's releases lack it.
inline constexpr DTypeSet kTfDTypes = kAllDTypes - DTypeSet{DType::kFloat8E8m0fnu};

// Empty for a type that has no dtype here, such as DT_RESOURCE.
std::optional<DType> dtype_of(tensorflow::DataType type);

// The FieldUse of the fields of a TensorProto, and of any message that holds one.
FieldUse use_of(const FieldDescriptor& field);

Node read_node(const Decoded& decoded, const tensorflow::TensorProto& message, const Path& path,
               const ReadContext& context, Document& document);
void write_tensor(Draft& draft, tensorflow::TensorProto& message, const Tensor& tensor,
                  const WriteOptions& options);

}  // namespace tenvert::tf
