#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/input.h"
#include "document/signature.h"
#include "findings/finding.h"
#include "findings/verdicts.h"
#include "ops/select.h"

namespace tenvert {

struct Schema;
struct Server;

enum class Encoding {
  kJson,
  kJsonl,
  kPb,
  kTxtpb,
  kProtojson,
  kGrpc,
  kDelimited,
  kTfrecord,
  kBinary,
  kYaml,
  kOwn
};

constexpr bool is_json(Encoding encoding) {
  return encoding == Encoding::kJson || encoding == Encoding::kJsonl;
}

constexpr bool is_framed(Encoding encoding) {
  return encoding == Encoding::kGrpc || encoding == Encoding::kDelimited ||
         encoding == Encoding::kTfrecord;
}

// SCHEMA:ENCODING, where either half may be unknown.
struct Format {
  const Schema* schema = nullptr;
  std::optional<Encoding> encoding;
};

// --dtype GLOB=DTYPE.
struct NamedDType {
  PathPattern pattern;
  DType dtype;
};

// The dtype of the last entry of `named` that matches the path.
std::optional<DType> dtype_at(std::span<const NamedDType> named, const std::string& path);

enum class EmptyRows { kSkip, kKeep };

// --proto, --proto-path and --type.
struct MessageChoice {
  std::vector<std::string> protos;
  std::vector<std::string> import_paths;
  std::optional<std::string> type;
  Role side = Role::kRequest;
};

// Which of the fields that proto3 leaves out of a user's message are read. Each costs memory.
enum class DefaultFields : uint8_t {
  kNone,   // for a job that looks at no value
  kZeros,  // numbers, bools and enums
  kAll,    // empty text and lists too, so that each item has its place in a selection or a join
};

// What the user says about how to read a file. The command, its target and its edits play no part
// here, so a file holds the same data for every command.
struct ReadOptions {
  Format from;

  // The dtype and the shape for input that does not state them.
  std::optional<DType> dtype;
  std::vector<NamedDType> named_dtypes;
  std::optional<Shape> shape;
  const Expectation* expected = nullptr;
  // Whether the signature describes tensors after arithmetic or renames, and not as in the file.
  bool expects_after_edits = false;
  // Follows the job, which saves memory: a field that is not read is one that would not be used.
  DefaultFields default_fields = DefaultFields::kZeros;
  // The server that judges the file, and its answers on what departs from the schema.
  const Server* server = nullptr;
  Verdicts verdicts;

  // Whether a table's first row names its columns; unset, that is guessed.
  std::optional<bool> header;
  // Whether a table's empty rows are missing values. If unset, a row that is in doubt is an error.
  std::optional<EmptyRows> empty_rows;
  // Which half of a logged call to take, and which side of a signature plain tensors are for.
  Role side = Role::kRequest;

  // With --proto, the schema of every file that is in an encoding of protos.
  std::shared_ptr<const Schema> message;

  // Off for --no-stats: checks that would read all the values, such as checksums, are left out.
  bool verify = true;

  bool states_dtypes() const { return dtype || !named_dtypes.empty(); }
};

struct ReadContext {
  const Input& input;
  const ReadOptions& options;
  Findings& findings;
  // What follows a JSON document that announces binary data.
  SharedBytes payload;

  Judge judge() const { return {options.verdicts, findings}; }
  ReadContext reporting_to(Findings& other) const { return {input, options, other, payload}; }
};

enum class Values { kRaw, kTyped };

struct WriteOptions {
  std::optional<Values> values;
  bool pretty = false;
  bool compress = false;
  // --lossy, for a field of floats that is narrower than the tensor.
  bool may_round = false;
  // The output will be checked against one server's rules, so a writer need not guess at them.
  bool is_for_server = false;
  // Called with the length of the JSON that binary data follows.
  std::function<void(size_t)> on_header_length;
};

struct WriteContext {
  const Schema& schema;
  Encoding encoding;
  const WriteOptions& options;
  Findings& findings;
  bool has_bare_numbers = false;  // the input states no dtypes
  const Expectation* expected = nullptr;
};

}  // namespace tenvert
