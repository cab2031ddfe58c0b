#pragma once

#include "formats/schema.h"

namespace tenvert {

// Tables. Either reads any separator; they differ in what they write.
extern const Schema kCsv;
extern const Schema kTsv;

}  // namespace tenvert
