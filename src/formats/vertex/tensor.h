#pragma once

#include <google/cloud/aiplatform/v1/types.pb.h>

#include "encoding/proto/draft.h"
#include "formats/common/message_view.h"

namespace tenvert::vertex {

namespace v1 = google::cloud::aiplatform::v1;

// The FieldUse of the fields of a Tensor, and of any message that holds one.
FieldUse use_of(const FieldDescriptor& field);

// Values that were nested like a shape, and had none, leave that shape in `message`.
Node read_node(const Decoded& decoded, v1::Tensor& message, const Path& path,
               const ReadContext& context, Document& document);

void write_node(Draft& draft, v1::Tensor& message, const Node& node, const WriteContext& context);

}  // namespace tenvert::vertex
