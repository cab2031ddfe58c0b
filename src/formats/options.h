#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/input.h"
#include "document/signature.h"
#include "encoding/json/ragged_policy.h"
#include "findings/finding.h"

namespace tenvert {

struct Document;
struct Schema;
struct Server;
class Tensor;

enum class Encoding {
  kJson,
  kJsonl,
  kPb,
  kTxtpb,
  kProtojson,
  kGrpc,
  kTfrecord,
  kBinary,
  kYaml,
  kOwn
};

constexpr bool is_json(Encoding encoding) {
  return encoding == Encoding::kJson || encoding == Encoding::kJsonl;
}

constexpr bool is_framed(Encoding encoding) {
  return encoding == Encoding::kGrpc || encoding == Encoding::kTfrecord;
}

// Whether rows may stay JsonText, since nothing needs their tensors.
enum class KeepJson { kNever, kIfFromMessage, kAlways };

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
  // A body is read as this server reads it, and what servers disagree on is left to its rules.
  const Server* server = nullptr;

  // Whether a table's first row names its columns; unset, that is guessed.
  std::optional<bool> header;
  // Which half of a logged call to take, and which side of a signature plain tensors are for.
  Role side = Role::kRequest;

  // An object that fits no schema is read as `plain`, and is not `unknown-format`.
  bool plain_objects = true;
  RaggedPolicy ragged_policy;
  KeepJson keep_json = KeepJson::kNever;
  // A file of rows may come as several documents, so that memory stays bounded.
  bool in_batches = false;
  // A plain array is rows, because the target is.
  bool as_rows = false;
  // Off: checks that would read all the values, such as checksums, are left out.
  bool verify = true;
  // Whether so little of a tensor is wanted that the checksum over all of it is not worth reading.
  std::function<bool(const Tensor&)> wants_little_of;
  // A model is read for its signatures, and is not `unknown-format`.
  bool models = false;
  // The file is one of a checkpoint's, and does not stand for the others.
  bool is_part = false;
};

using PartReader = std::function<Document(const std::string& path, const ReadOptions&, Findings&)>;

struct ReadContext {
  const Input& input;
  const ReadOptions& options;
  Findings& findings;
  // What follows a JSON document that announces binary data.
  SharedBytes payload;
  // For a format that is made of other files: reads one of them, whatever its format.
  const PartReader* read_part = nullptr;

  ReadContext reporting_to(Findings& other) const {
    return {input, options, other, payload, read_part};
  }
};

enum class Values { kRaw, kTyped };

struct WriteOptions {
  std::optional<Values> values;
  bool pretty = false;
  bool compress = false;
  // The output will be checked against one server's rules, so a writer need not guess at them.
  bool is_for_server = false;
  // Is told the length of the JSON that binary data follows.
  std::function<void(size_t)> on_header_length;
};

struct WriteContext {
  const Schema& schema;
  Encoding encoding;
  const WriteOptions& options;
  Findings& findings;
};

}  // namespace tenvert
