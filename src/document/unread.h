#pragma once

#include <functional>
#include <string>

#include "base/bytes.h"
#include "findings/finding.h"

namespace tenvert {

// A part of an input that its document does not cover. pipeline/coverage.h says what each kind
// means for a verdict.
struct Unread {
  enum class Kind {
    kValues,         // known to hold data, such as the later frames of a picture
    kBytes,          // of no known meaning, such as what follows the data
    kUnknownFields,  // of a message
    kMetadata,       // text that is too long to be a field, such as a vocabulary
    kOtherFile,      // a text file of a folder that holds no tensors
    kTensorFile,     // a tensor file beside the checkpoint that a folder stands for
    kDataFile,       // a binary file or JSON of a folder, which may hold data
    kModelFile,      // a model's text or bookkeeping, such as config.json
  };

  Kind kind;
  Path path;         // the key by which `diff` pairs it: a file's name in the folder, or a field
  std::string what;  // for messages: "the 3 later frames"
  Hint help;
  // The part's bytes, which `diff` compares. Empty for kValues.
  std::function<SharedBytes()> content;

  bool is_file() const {
    return kind != Kind::kValues && kind != Kind::kBytes && kind != Kind::kUnknownFields &&
           kind != Kind::kMetadata;
  }
};

}  // namespace tenvert
