#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "document/document.h"
#include "encoding/pickle/pickle.h"
#include "formats/options.h"

// From the values of a pickle to a tree of the tensors among them.
namespace tenvert {

// What a format knows about its own objects.
struct PickleDialect {
  // Returns nothing for a value that is no tensor. A DataError spoils only that tensor.
  std::function<std::optional<Tensor>(const pickle::Value&, const Place&)> tensor;
  // Keys and values in turn, for an object of which only some parts count.
  std::function<std::optional<std::vector<const pickle::Value*>>(const pickle::Value&)> members;
  // Keys and values in turn, for the other attributes of such an object, or of a tensor.
  std::function<std::vector<const pickle::Value*>(const pickle::Value&)> unsaved;
  // The size of the tensors' data outside the pickle.
  size_t stored_bytes = 0;
  // Whether text within lists, long strings and outlines are data, which `diff` must find the same.
  bool compares_text = false;
};

// Dicts and objects become structs, and sequences lists. NumPy's arrays are tensors, and numbers
// and strings are fields. Refuses with `limit` a pickle that is too deep or repeats too much.
Document read_pickled(const pickle::Pickle& pickle, const PickleDialect& dialect,
                      const ReadContext& context);

}  // namespace tenvert
