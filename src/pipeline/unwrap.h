#pragma once

#include "formats/options.h"

namespace tenvert {

// Undoes what lies around a file's content: compression around anything, zlib around a TFRecord,
// and YAML's syntax around JSON. Mounts a tar archive. Returns whether the file was YAML.
bool unwrap(Input& input, const ReadOptions& options);

// Adds --from yaml to the help of a finding about text that is valid YAML but no JSON.
void mention_yaml(Finding& finding, Bytes text);

}  // namespace tenvert
