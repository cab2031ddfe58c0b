#pragma once

#include <optional>
#include <string>

#include "base/input.h"
#include "findings/finding.h"
#include "tensor/signature.h"

namespace tenvert {

struct Schema;

enum class Encoding { kJson, kJsonl, kPb, kTxtpb, kOwn };

constexpr bool is_json(Encoding encoding) {
  return encoding == Encoding::kJson || encoding == Encoding::kJsonl;
}

// SCHEMA:ENCODING, where either half may be unknown.
struct Format {
  const Schema* schema = nullptr;
  std::optional<Encoding> encoding;
};

struct ReadOptions {
  Format from;
  // For input that does not state them.
  std::optional<DType> dtype;
  std::optional<Shape> shape;
  const Expectation* expected = nullptr;

  // An object that fits no schema is read as `plain`, and is not `unknown-format`.
  bool plain_objects = true;
  // Ragged and mixed rows of plain JSON stay lists, because the target has them.
  bool keep_lists = false;
  // A plain array is rows, because the target is.
  bool as_rows = false;
  // Off: checks that would read all the values, such as checksums, are left out.
  bool verify = true;
  // A model is read for its signatures, and is not `unknown-format`.
  bool models = false;
};

struct ReadContext {
  const Input& input;
  const ReadOptions& options;
  Findings& findings;
  // What follows a JSON document that announces binary data.
  SharedBytes payload;
};

enum class Values { kRaw, kTyped };

struct WriteOptions {
  std::optional<Values> values;
  bool pretty = false;
  bool compress = false;
  // The user picked tensors, and needs no warning that their surroundings are left behind.
  bool selected = false;
  // For a tensor without a name, where the target needs one.
  std::string default_name = "tensor";
  // Where there is one, it names such tensors instead.
  const Expectation* expected = nullptr;
};

struct WriteContext {
  const Schema& schema;
  Encoding encoding;
  const WriteOptions& options;
  Findings& findings;
};

}  // namespace tenvert
