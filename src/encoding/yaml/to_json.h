#pragma once

#include <cstddef>
#include <functional>

#include "base/bytes.h"

namespace tenvert {

struct YamlAsJson {
  SharedBytes json;
  // From a byte offset in `json` to that of its key or value in the YAML text. What an alias or a
  // merge key brought in is placed at the alias or the key.
  std::function<size_t(size_t)> source_offset;
};

// Each document that is not empty becomes a line of JSON. Keys are text as they are spelled, and a
// repeated key stays repeated. Values resolve as follows:
//
//   1.50  +1  .5  1e3  0x1f        numbers, with their digits kept
//   .nan  .inf  -.inf              bare NaN, Infinity and -Infinity
//   true  False  null  ~           as in JSON
//   !!binary aGk=                  {"b64": "aGk="}
//   y  n  2024-01-31               text
//   yes  no  on  off               refused: gcloud's YAML 1.1 and YAML 1.2 read these as different
//   010  0o7  0b1  1_000  1:30     values, so either choice would silently change somebody's data
//
// Refuses with syntax, limit or value-type, and the byte offset in the YAML.
YamlAsJson yaml_to_json(Bytes yaml);

}  // namespace tenvert
