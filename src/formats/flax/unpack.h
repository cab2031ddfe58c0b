// MessagePack, unpacked in place.
#pragma once

#include <msgpack.hpp>

#include "base/bytes.h"
#include "findings/place.h"

namespace tenvert::flax {

// Flax's extension types.
enum Extension : int8_t { kArrayExtension = 1, kComplexExtension, kScalarExtension };

// Whether the bytes start with a tree that has one of Flax's arrays, even if they end within it.
bool has_arrays(Bytes bytes);

// Takes one value off the front. Its strings and bytes stay where they are.
msgpack::object_handle take_value(Bytes& bytes, const Place& place);

}  // namespace tenvert::flax
