// Long values in protobuf text. libprotobuf would hold several copies of such values and a position
// for each, so values in the usual spellings are decoded here.
#pragma once

#include <optional>

#include "base/bytes.h"
#include "encoding/proto/fwd.h"
#include "tensor/tensor.h"

namespace tenvert {

struct TextBulk {
  Bytes text;                    // the part of the text that was scanned
  std::optional<Tensor> values;  // empty if the values are few, or one is spelt unusually
};

// `text` starts with the name of `field`. Reads the one string of a bytes field, or the numbers of
// a list for as long as the field's name recurs.
TextBulk read_text_bulk(Bytes text, const FieldDescriptor& field);

}  // namespace tenvert
