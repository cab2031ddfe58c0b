// The tensors within a model, read from its records in place. A fault in one, such as missing
// external data, makes that one Unreadable and does not block the others.
#pragma once

#include <functional>
#include <string>

#include "document/node.h"
#include "formats/common/records.h"
#include "formats/options.h"

namespace tenvert::onnx {

Node read_dense(Bytes tensor, const std::string& name, const ReadContext& context);
// Reads a sparse tensor as the dense tensor that it stands for.
Node read_sparse(Bytes sparse, const std::string& name, const ReadContext& context);
// The number, the string or the list of either that an AttributeProto holds; Empty if none.
Node read_plain_attribute(Bytes attribute, const std::string& name, const ReadContext& context);

}  // namespace tenvert::onnx
