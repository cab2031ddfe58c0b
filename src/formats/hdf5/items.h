#pragma once

#include "document/node.h"
#include "formats/hdf5/records.h"
#include "formats/options.h"

namespace tenvert::hdf5 {

// The size in bytes of an array of items of `type`. Refuses a size that overflows.
size_t array_size(const ItemType& type, const Shape& shape, const Place& place);

// A tensor, or a Struct with one for each field of a compound. `text` has the variable strings.
Node node_of_items(const Tensor& bytes, const SharedBytes& text, const ItemType& type, Shape shape,
                   const Path& path, const ReadOptions& options);

// The node for items of a type that is not read.
Node unsupported_items(const ItemType& type, const Shape& shape, const Path& path);

// An enum's names and values: "enum[cat = 0, dog = 1]".
std::string enum_text(const ItemType& type);

}  // namespace tenvert::hdf5
