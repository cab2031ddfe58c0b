#pragma once

#include <map>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "encoding/proto/message_type.h"
#include "findings/finding.h"
#include "tensor/tensor.h"

namespace tenvert {

// The text for libprotobuf, without what libprotobuf would get wrong: it rounds a float twice,
// makes an overflow infinite, and stops at the first unknown name. An expanded Any is packed
// already.
struct MendedText {
  SharedBytes text;
  // Where each copied piece starts in the mended text, and in the original.
  std::vector<std::pair<size_t, size_t>> pieces = {{0, 0}};
  // Long values, by the offset of their field's name. In the text, one value stands for each.
  std::map<size_t, Tensor> bulks;
  bool lacks_fields = false;  // because of a finding
};

MendedText mend_text(Bytes text, const MessageType& type, bool takes_bulks, Findings& findings);

}  // namespace tenvert
