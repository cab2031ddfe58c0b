#include "pipeline/checks.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <cstdint>
#include <set>

#include "base/text.h"
#include "base/usage_error.h"
#include "formats/common/rounding.h"
#include "formats/table.h"
#include "models/features.h"
#include "models/mlflow/check.h"
#include "models/model_name.h"
#include "models/ragged_columns.h"
#include "models/signature_check.h"
#include "ops/select.h"
#include "pipeline/examples.h"
#include "pipeline/for_server.h"
#include "pipeline/list_writer.h"
#include "pipeline/stand_ins.h"
#include "servers/request.h"
#include "servers/rules.h"

namespace tenvert {
namespace {

Hint size_help(const Entry& entry, Format format, size_t limit) {
  const Schema* const schema = &message_schema_for(*format.schema);
  const bool is_text = format.encoding != Encoding::kPb && format.encoding != Encoding::kOwn;
  const auto binary = is_text ? encoded_size(entry, {schema, Encoding::kPb}) : std::nullopt;
  return Hint(!binary ? ""
                      : fmt::format("in binary, as {}:pb, it would take {}{}", schema->name,
                                    human_size(*binary),
                                    *binary > limit ? ", which is still too much" : ""))
      .then(split_help(entry.document));
}

// Checks a tensor of serialized Examples against the features that the model parses from it.
void check_serialized(const Tensor& examples, const TensorSpec& input, const Place& place,
                      Findings& findings) {
  try {
    const Node columns = parse_examples(examples, place);
    check_features(std::get<Struct>(columns.value), examples.count(), input, place, findings);
  } catch (DataError& data_error) {
    if (data_error.finding.help.empty()) {
      data_error.finding.help =
          Hint("the model parses this input; make it from rows with `tenvert convert {}`",
               Option{Flag::kExamples, input.name});
    }
    findings.add(std::move(data_error.finding));
  }
}

// Like check_serialized(), for rows that are yet to be serialized.
void check_example_rows(const Entry& entry, const TensorSpec& input, Findings& findings) {
  const Node& root = entry.document.root;
  const Place place = {"", root.offset};
  if (root.is<Invalid>()) return;
  const auto* const columns = root.get<Struct>();
  if (entry.schema == nullptr || !entry.schema->holds_examples || columns == nullptr) {
    // Only serializing tells which list each value goes into. The writer reports its losses.
    Findings losses;
    findings.attempt([&] {
      check_serialized(serialize_examples(entry.document, losses), input, place, findings);
    });
    return;
  }
  size_t rows = 1;
  for (const auto& [name, column] : *columns) {
    const auto* const tensor = column.get<Tensor>();
    // The columns of a lone Example have no axis for rows.
    if (tensor == nullptr || tensor->ndim() > 1) rows = row_count(column).value_or(rows);
  }
  Node features = root;
  if (!entry.was_message)
    findings.attempt([&] { round_to_features(features, {}, Rounding::kAllowed); });
  check_features(*features.get<Struct>(), rows, input, place, findings);
}

mlflow::Delivery delivery_of(const Entry& entry, const Schema& schema) {
  const bool was_bare =
      entry.schema != nullptr && entry.schema->states_no_dtypes && !entry.was_message;
  return {
      .has_bare_numbers = was_bare || entry.has_bare_numbers,
      .may_be_table = schema.is_table,
      .is_oip = schema.name.starts_with("oip-"),
      // Only `convert` marks bare numbers, and its edits come after the reader's checks.
      .has_checked_cells = was_bare && entry.schema->name == "mlflow" && !entry.has_bare_numbers};
}

}  // namespace

std::string exact_size(size_t bytes) {
  return bytes < 1024 ? counted(bytes, "byte")
                      : fmt::format("{} ({})", human_size(bytes), counted(bytes, "byte"));
}

Hint split_help(const Document& document) {
  bool has_rows = document.root.is<JsonText>();
  Findings().attempt([&] { has_rows = has_rows || common_row_count(document.root) > 1; });
  if (!has_rows) return "send less data, or use a narrower dtype";
  return {"split the batch with `tenvert convert {}`", Option{Flag::kBatchSize, "auto"}};
}

std::optional<size_t> encoded_size(Entry entry, Format format) {
  bool is_whole = true;
  for_each_terminal(entry.document.root, "", [&](const Node& node, const Path&) {
    is_whole = is_whole && !node.is<Invalid>();
  });
  if (!is_whole) return std::nullopt;
  // The encoder would change the message, which the caller still shares.
  entry.message.reset();
  // One line of a list is one document, and not its rows.
  if (format.encoding == Encoding::kJsonl) format.encoding = Encoding::kJson;
  Findings findings;
  Emitter emit;
  findings.attempt([&] { emit = encode(std::move(entry), {format}, findings); });
  return findings.has_errors() ? std::nullopt : std::optional(emitted_size(emit));
}

void Checks::apply_to(ReadOptions& options) const {
  if (values.empty() && !expected) options.default_fields = DefaultFields::kNone;
  options.expected = expectation();
  options.server = server;
  if (server != nullptr) options.verdicts = server->verdicts();
  if (!options.message || (server == nullptr && !expected)) return;
  // Only a call's own schema knows which of its fields name the model's inputs.
  const auto name_of_type = [](const Schema& schema) {
    return schema.message.value().type.descriptor().full_name();
  };
  for (const Schema* schema : all_schemas()) {
    if (!schema->message || schema->role == Role::kData ||
        name_of_type(*schema) != name_of_type(*options.message))
      continue;
    throw UsageError(fmt::format("{} is checked against a server or a model as the format {}",
                                 name_of_type(*schema), schema->name),
                     Hint("leave out {} and {}", Flag::kProto, Flag::kType));
  }
}

bool Checks::calls_by_name(const Model& model) const {
  // A saved report does not say what kind of model it is of, but the server does.
  return model.is_called_by_name() ||
         (model.format == "signature" && !model.signatures[0].is_mlflow() && server != nullptr &&
          server->refuses(Topic::kNoSignatureName));
}

Expectation as_sent_in(const Schema& schema, Expectation expected) {
  if (schema.steps() != nullptr && expected.usual.max_batch) expected.usual.max_batch = INT64_MAX;
  return expected;
}

void Checks::check_tensors(const Entry& entry, Format format, Findings& findings) const {
  if (!expected) return;
  const Schema& schema = *format.schema;
  Document document = entry.document;
  drop_unset_beside_inputs(document, *expected);
  if (expected->usual.is_mlflow())
    return mlflow::check(document, expected->usual, delivery_of(entry, schema), findings);
  // With a server, check_request does this, since only gRPC reads the model's name.
  if (server == nullptr) check_model_name(entry.document, *expected, findings);
  const Signature* const signature = expected->for_document(entry.document);
  const TensorSpec* const input = signature != nullptr ? signature->examples_input() : nullptr;
  if (input != nullptr && schema.holds_examples) return check_example_rows(entry, *input, findings);

  if (server != nullptr && signature != nullptr) {
    if (schema.holds_examples) return;
    if (!is_sent_by_grpc(format)) drop_extra_names(*server, schema, *signature, document, findings);
    check_ragged_columns(document, *signature, findings);
  }
  std::optional<Expectation> of_steps;
  if (schema.steps() != nullptr) of_steps = as_sent_in(schema, *expected);
  check_signature(document, of_steps ? *of_steps : *expected, findings,
                  [&](const Tensor& examples, const TensorSpec& spec, const Place& place) {
                    check_serialized(examples, spec, place, findings);
                  });
}

void Checks::check_size(const Entry& entry, Format format, size_t size, Findings& findings) const {
  if (!max_size || size <= *max_size) return;
  findings.error(Rule::kTooLarge, {"", entry.index ? entry.document.root.offset : std::nullopt},
                 fmt::format("the request takes {}, and the limit is {}", exact_size(size),
                             exact_size(*max_size)),
                 size_help(entry, format, *max_size));
}

void Checks::check_item_size(const Entry& entry, Format format, Findings& findings) const {
  if (max_size) check_size(entry, format, encoded_size(entry, format).value_or(0), findings);
}

namespace {

// A tensor that is left out is not missing. Its own faults count only for a server.
void check_with_left_out(const Checks& checks, Entry& whole, const Document& kept, Format format,
                         Findings& findings) {
  std::set<std::string> left_out;
  update_terminals(whole.document.root, whole.document.root_path(),
                   [&](Node& node, const Path& path) {
                     left_out.insert(path.text());
                     if (node.is<Unreadable>()) node.value = Invalid{};
                   });
  for_each_terminal(kept.root, kept.root_path(), [&](const Node& node, const Path& path) {
    if (!node.is<Empty>()) left_out.erase(path.text());
  });
  Findings faults;
  checks.check_tensors(whole, format, faults);
  for (const Finding& fault : faults.all()) {
    if (checks.server != nullptr || !left_out.contains(fault.place.path.text()))
      findings.add(fault);
  }
}

}  // namespace

bool validate(const Source& source, size_t file_size, const Checks& checks, Findings& findings,
              const TensorFilter* filter) {
  if (source.fits_no_schema) {
    Findings faults;
    faults.attempt([&] { source.read({}, faults, [](const Entry&, Findings&) {}); });
    for (const Finding& fault : faults.all()) {
      if (fault.rule == Rule::kSyntax) findings.add(fault);
    }
    findings.add(*source.fits_no_schema);
    return false;
  }
  bool was_read = false;
  const auto check = [&](Entry entry, Findings& own) {
    // A server and a model get the whole file, whatever is left out of the other checks.
    const bool needs_whole = filter != nullptr && (checks.server != nullptr || checks.expected);
    Entry whole = needs_whole ? entry : Entry();
    was_read = filter == nullptr || filter->apply(entry) || was_read;
    // A value rule fails on a tensor that it cannot see, and a signature misses one that is left
    // out.
    report_unreadable(entry.document.root, own,
                      checks.expected         ? SkipWith::kNothing
                      : checks.values.empty() ? SkipWith::kIgnore
                                              : SkipWith::kConvert);
    if (checks.server != nullptr)
      check_for_server(checks, needs_whole ? whole : entry, source, file_size, own);
    const Format format = {entry.schema,
                           entry.was_message ? Encoding::kPb : source.format.encoding};
    if (needs_whole) {
      check_with_left_out(checks, whole, entry.document, format, own);
    } else {
      checks.check_tensors(entry, format, own);
    }
    checks.values.check(entry, source.json, own);
    if (!source.is_list) return checks.check_size(entry, source.format, file_size, own);
    if (file_size > checks.max_size.value_or(SIZE_MAX))
      checks.check_item_size(entry, source.format, own);
  };

  if (source.read)
    findings.attempt([&] { source.read({.in_batches = !checks.max_size}, findings, check); });
  if (!was_read && (checks.expected || checks.server != nullptr || !checks.values.empty()))
    findings.report_ignored_cause();
  return was_read;
}

}  // namespace tenvert
