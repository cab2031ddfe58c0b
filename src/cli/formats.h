// How `tenvert formats` and the reference describe a row of the table.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/schema.h"

namespace tenvert {

inline constexpr std::string_view kFormatNotes =
    "A format is SCHEMA:ENCODING, or either half, as in --to onnx:json.\n"
    "The basic dtypes are bool, integers of 8 to 64 bits, float32 and float64.\n";

// "one tensor of any dtype".
std::string describe_contents(const Schema& schema);
// The extensions are those of a schema with a layout of its own.
std::vector<std::string_view> encodings_or_extensions(const Schema& schema);

}  // namespace tenvert
