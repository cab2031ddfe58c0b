#pragma once

#include <onnx/onnx.pb.h>

#include "document/document.h"
#include "encoding/proto/draft.h"
#include "formats/common/message_view.h"

namespace tenvert::onnx {

std::optional<DType> dtype_of(int data_type);

// The FieldUse of the fields of a TensorProto, and of any message that holds one.
FieldUse use_of(const FieldDescriptor& field);

Node read_node(Decoded& decoded, const ::onnx::TensorProto& message, const Path& path,
               const ReadContext& context);
// Reads a TensorProto whose values, the plain bytes of `field`, were left in the file.
Tensor read_in_place(SharedBytes values, int field, const ::onnx::TensorProto& message,
                     const MessageView& view);
bool is_value_field(int field);
void write_tensor(Draft& draft, ::onnx::TensorProto& message, const Tensor& tensor,
                  const WriteOptions& options);

// The tensors of a model. The rest of the model becomes fields that only `diff` looks at.
Document read_weights(const ReadContext& context);

// The bytes that external_data names. Refuses any file outside the input's own folder.
SharedBytes read_external_data(const ::onnx::TensorProto& message, const MessageView& view);

}  // namespace tenvert::onnx
