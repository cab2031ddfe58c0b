// Long values in protobuf text. libprotobuf would hold several copies of them, and a position for
// each, so those in the usual spellings are decoded here.
#pragma once

#include <optional>

#include "base/bytes.h"
#include "encoding/proto/fwd.h"
#include "tensor/tensor.h"

namespace tenvert {

struct TextBulk {
  Bytes text;                    // as far as it was looked at
  std::optional<Tensor> values;  // empty if they are few, or one has an unusual spelling
};

// `text` starts with the name of `field`. It takes the one string of a bytes field, or the numbers
// of a list, for as long as that name recurs.
TextBulk read_text_bulk(Bytes text, const FieldDescriptor& field);

}  // namespace tenvert
