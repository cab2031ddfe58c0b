#pragma once

#include <vertex.pb.h>

#include "encoding/proto/draft.h"
#include "formats/common/message_view.h"

namespace tenvert::vertex {

// Values that were nested like a shape, and had none, leave that shape in `message`.
Node read_node(const Decoded& decoded, pb::vertex::Tensor& message, const Path& path,
               const ReadContext& context, Document& document);

void write_node(Draft& draft, pb::vertex::Tensor& message, const Node& node,
                const WriteContext& context);

}  // namespace tenvert::vertex
