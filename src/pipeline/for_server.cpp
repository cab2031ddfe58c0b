#include "pipeline/for_server.h"

#include <fmt/format.h>
#include <algorithm>
#include <set>

#include "base/spool.h"
#include "base/text.h"
#include "formats/table.h"
#include "servers/parameters.h"
#include "servers/request.h"

namespace tenvert {
namespace {

void check_default_size(const Server& server, const Entry& entry, const Source& source,
                        size_t file_size, bool is_grpc, Findings& findings) {
  const auto limit = default_size_limit(server, *entry.schema, is_grpc);
  if (!limit) return;
  const auto check = [&](std::optional<Topic> topic, const char* what, size_t size,
                         const Place& place) {
    if (size <= *limit) return;
    server.judge(findings).report(
        topic, Rule::kTooLarge, place,
        fmt::format("{} of {} ({}), since its default limit is {}", what, human_size(size),
                    counted(size, "byte"), human_size(*limit)),
        Hint("{}; if the server has another limit, give that with {}", split_help(entry.document),
             Flag::kMaxSize));
  };
  const Format format = source.format;
  const bool is_sent_as_is = !source.is_list &&
                             (!is_grpc || format.encoding == Encoding::kPb || !entry.schema->json ||
                              format.encoding == Encoding::kGrpc) &&
                             format.encoding != Encoding::kTxtpb &&
                             format.encoding != Encoding::kDelimited;
  constexpr size_t kFramePrefix = 5;
  // From JSON to pb, a digit and a comma grow to eleven bytes at most. A smaller file need not be
  // encoded to be measured.
  constexpr size_t kMostGrowth = 6;
  size_t size = file_size - entry.payload_size;
  if (format.encoding == Encoding::kGrpc) size -= kFramePrefix;
  if (!is_sent_as_is && size > *limit / kMostGrowth) {
    size =
        encoded_size(entry, {entry.schema, is_grpc ? Encoding::kPb : Encoding::kJson}).value_or(0);
  }
  check(std::nullopt, "a request", size,
        {"", entry.index ? entry.document.root.offset : std::nullopt});
  if (is_grpc || !server.refuses(Topic::kLargeInput) || size > *limit) return;
  std::set<std::string_view> in_shared_memory;
  for (const Field& field : entry.document.fields) {
    if (field.kind == FieldKind::kTensorParameters &&
        !parameter_text(field, "shared_memory_region").empty())
      in_shared_memory.insert(field.name);
  }
  for_each_terminal(entry.document.root, "", [&](const Node& node, const Path& path) {
    if (node.is<Tensor>() && !in_shared_memory.contains(path.text()))
      check(Topic::kLargeInput, "an input", node.get<Tensor>()->nbytes(), {path, node.offset});
  });
}

// What holds for the file, and not for each of its requests.
void check_json_file(const Server& server, const Source& source, Findings& findings) {
  const Judge judge = server.judge(findings);
  if (bom_length(source.json) > 0) {
    findings.warn(Rule::kNonstandardJson, {"", 0},
                  "the file starts with a byte order mark, which a server's parser may refuse",
                  "save it as UTF-8 without one");
  }
  if (source.second_value) {
    judge.report(Topic::kSecondBody, Rule::kSyntax, {"", source.second_value},
                 "a second value after the body",
                 "remove it; a .jsonl file can hold several requests", "", "ignores it");
  } else if (source.is_list && source.format.schema->steps() != nullptr) {
    if (source.is_split) return;
    judge.report(Topic::kPerfInput, Rule::kServerRejects, {}, "",
                 Hint("join their steps with `tenvert convert {}`",
                      Option{Flag::kTo, source.format.schema->name}),
                 "Triton's perf_analyzer reads one object with one data list, and this is a list "
                 "of such objects");
  } else if (source.is_list && source.format.encoding == Encoding::kJson) {
    judge.report(std::nullopt, Rule::kServerRejects, {}, "an array of requests",
                 "send one object at a time; a .jsonl file can hold several");
  }
}

// A REST body may carry both, but a message would keep only one, and so call another version.
void require_one_version(const Schema& schema, const Document& request) {
  const auto label = std::ranges::find(schema.slots, FieldKind::kVersionLabel, &FieldSlot::kind);
  if (label == schema.slots.end() || !request.field(FieldKind::kVersionLabel) ||
      !request.field(FieldKind::kModelVersion))
    return;
  refuse(Rule::kDuplicateField, {label->name},
         "a gRPC request has a version or a version label, not both",
         Hint("clear one, as with {}", Option{Flag::kSet, fmt::format("{}=", label->name)}));
}

}  // namespace

bool is_sent_by_grpc(Format format) {
  const Encoding encoding = format.encoding.value_or(Encoding::kJson);
  if (format.schema != nullptr && !format.schema->json)
    return format.schema->message || format.schema->log;
  return encoding == Encoding::kPb || encoding == Encoding::kTxtpb ||
         encoding == Encoding::kProtojson || is_framed(encoding);
}

void require_decoded(const Node& tree) {
  for_each_terminal(tree, {}, [](const Node& node, const Path& path) {
    if (!node.is<Invalid>()) return;
    refuse(Rule::kValueType, {path, node.offset},
           "these values are no tensor, so they cannot be converted",
           "mend what the warnings name");
  });
}

void check_for_server(const Checks& checks, const Entry& entry, const Source& source,
                      size_t file_size, Findings& findings) {
  const Server& server = *checks.server;
  const Schema& schema = *entry.schema;
  const Role role = entry.document.role;
  const Encoding encoding = source.format.encoding.value();
  const bool is_grpc = entry.was_message || is_sent_by_grpc({&schema, encoding});
  const auto* const lone = entry.document.root.get<Tensor>();
  if (!source.json.empty() && role == Role::kData && lone != nullptr && is_text(lone->dtype()) &&
      lone->ndim() == 0) {
    refuse(Rule::kServerRejects, {"", entry.document.root.offset},
           fmt::format("{} refuses a body that is one JSON string", server.title),
           "it was probably encoded twice; send the object itself");
  }
  // Triton's /generate and --side output give plain tensors a role.
  if (schema.role != Role::kData || role == Role::kData)
    require_known_schema(server, schema, is_grpc, entry.document.root.offset);
  if (role != Role::kRequest) return;
  if (!is_grpc && entry.index.value_or(0) == 0) check_json_file(server, source, findings);
  const bool is_warmup = entry.logged_call != nullptr;
  check_request(server,
                {entry.document, schema, checks.expectation(), checks.names_signature, is_grpc,
                 is_warmup, entry.is_lines, entry.message.get()},
                findings);
  if (!checks.max_size && !entry.is_lines && !is_warmup)
    check_default_size(server, entry, source, file_size, is_grpc, findings);
}

void choose_server_schema(const Checks& checks, Target& target, Format input) {
  const Server& server = *checks.server;
  Format& to = target.format;
  target.options.is_for_server = true;
  if (to.schema != nullptr || to.encoding == Encoding::kBinary) return;
  if (input.schema != nullptr && input.schema->role == Role::kResponse) return;
  if (input.schema != nullptr && !input.schema->log) {
    const bool stays =
        supports(server, *input.schema, is_sent_by_grpc(input)) &&
        input.schema->has(to.encoding.value()) &&
        supports(server, *input.schema, is_sent_by_grpc({input.schema, to.encoding}));
    if (stays) to.schema = input.schema;
  }
  if (to.schema == nullptr)
    to.schema = find_schema((is_sent_by_grpc(to) ? server.grpc : server.rest).requests[0]);
  if (server.columnar_request.empty() || to.schema->rows() == nullptr) return;
  // The documents of a list share one schema, so the model settles it before the first is read.
  if (checks.expected && may_refuse_rows(server, checks.expected->usual)) {
    to.schema = find_schema(server.columnar_request);
  } else {
    target.may_write_columns = true;
  }
}

bool needs_every_input(const Server& server, Format format) {
  return server.refuses(Topic::kDefaultLeftOut) && !is_sent_by_grpc(format);
}

void address_to_server(const Checks& checks, Document& document, Target& target,
                       Findings& findings) {
  const Server& server = *checks.server;
  if (document.role != Role::kRequest) return;
  const Signature* const signature =
      checks.expected ? checks.expected->for_document(document) : nullptr;
  if (target.may_write_columns && !document.root.is<JsonText>() &&
      ((signature != nullptr && may_refuse_rows(server, *signature)) ||
       !Findings().attempt([&] { common_row_count(document.root); }))) {
    target.format.schema = find_schema(server.columnar_request);
  }
  const Schema& schema = target.format.schema->document_schema();
  const bool is_grpc = is_sent_by_grpc(target.format);

  // This JSON states no dtypes, so the check of the written bytes could not see them.
  if (server.refuses(Topic::kNoTensor) && !is_grpc && schema.states_no_dtypes &&
      !schema.holds_examples)
    check_json_dtypes(server, document, findings);
  if (is_grpc) require_one_version(schema, document);
  if (!checks.expected || !is_grpc || target.format.schema->log) return;
  const auto slot = std::ranges::find(schema.slots, FieldKind::kModelName, &FieldSlot::kind);
  if (slot != schema.slots.end() && !document.field(FieldKind::kModelName))
    document.set_field(FieldKind::kModelName, slot->name, checks.expected->model_name);
}

Emitter checked_for_server(const Checks& checks, const Emitter& emit, Format format,
                           Findings& findings) {
  Spool spool;
  emit(spool.sink());
  Input output = {"-", std::move(spool).finish()};
  Checks own;
  own.server = checks.server;
  own.expected = checks.expected;
  own.names_signature = checks.names_signature;
  // --max-size has been checked already. Here it only switches off the server's default limit.
  if (checks.max_size) own.max_size = SIZE_MAX;
  ReadOptions options = {.from = format};
  own.apply_to(options);
  Findings faults;
  if (format.schema->role == Role::kData)
    require_known_schema(*checks.server, *format.schema, false, std::nullopt);
  validate(identify(output, options, faults), output.bytes().size(), own, faults);
  for (Finding fault : faults.all()) {
    // Lines of the output mean nothing in the input.
    fault.place.offset.reset();
    if (std::ranges::count(findings.all(), fault.message, &Finding::message) == 0 ||
        fault.severity == Severity::kError) {
      findings.add(std::move(fault));
    }
  }
  return emitter_of(output.content);
}

}  // namespace tenvert
