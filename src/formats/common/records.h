#pragma once

#include <functional>

#include "encoding/proto/wire.h"

namespace tenvert {

// Visits the records of a model or a part of a model, in place. Refuses a cut or malformed record.
void for_each_record(Bytes message, const std::function<void(const WireRecord&)>& visit);

// The number of a length record, and else 0.
inline int part_number(const WireRecord& record) {
  return record.type == WireType::kLength ? record.number : 0;
}

}  // namespace tenvert
