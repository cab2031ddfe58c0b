#include "pipeline/for_server.h"

#include <fmt/format.h>

#include "base/spool.h"
#include "base/text.h"
#include "formats/table.h"
#include "servers/request.h"

namespace tenvert {
namespace {

// Whether the format is a protobuf message, in any encoding, and not a REST body.
bool is_sent_by_grpc(Format format) {
  const Encoding encoding = format.encoding.value_or(Encoding::kJson);
  if (format.schema != nullptr && !format.schema->json)
    return format.schema->message || format.schema->log;
  return encoding == Encoding::kPb || encoding == Encoding::kTxtpb ||
         encoding == Encoding::kProtojson || is_framed(encoding);
}

void check_default_size(const ServerChecker& checker, const Entry& entry, const Source& source,
                        size_t file_size, bool is_grpc) {
  const Server& server = checker.server;
  const auto limit = default_size_limit(server, *entry.schema, is_grpc);
  if (!limit) return;
  const auto check = [&](const std::string& what, size_t size, const Place& place) {
    if (size <= *limit) return;
    checker.error({Rule::kTooLarge, place,
                   fmt::format("{} of {} ({}), since its default limit is {}", what,
                               human_size(size), counted(size, "byte"), human_size(*limit)),
                   Hint("split the batch; if the server has another limit, give that with {}",
                        Flag::kMaxSize)});
  };
  const Format format = source.format;
  const bool is_sent_as_is = !source.is_list &&
                             (!is_grpc || format.encoding == Encoding::kPb || !entry.schema->json ||
                              format.encoding == Encoding::kGrpc) &&
                             format.encoding != Encoding::kTxtpb;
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
  check("a request", size, {"", entry.index ? entry.document.root.offset : std::nullopt});
  if (is_grpc || server.id != ServerId::kTriton || size > *limit) return;
  for_each_terminal(entry.document.root, "", [&](const Node& node, const Path& path) {
    if (node.is<Tensor>()) check("an input", node.get<Tensor>()->nbytes(), {path, node.offset});
  });
}

}  // namespace

void check_for_server(const Checks& checks, const Entry& entry, const Source& source,
                      size_t file_size, Findings& findings) {
  const ServerChecker checker = {*checks.server, findings};
  const Schema& schema = *entry.schema;
  const Role role = entry.document.role;
  const Encoding encoding = source.format.encoding.value();
  const bool is_grpc = entry.was_message || is_sent_by_grpc({&schema, encoding});
  // Triton's /generate and --side output give plain tensors a role.
  if (schema.role != Role::kData || role == Role::kData)
    require_known_schema(checker, schema, is_grpc, entry.document.root.offset);
  if (role != Role::kRequest) return;
  const bool is_batch_job = entry.is_lines;
  if (is_batch_job && checker.server.id != ServerId::kVertex) {
    checker.refuse({Rule::kServerRejects,
                    {},
                    "rows as JSON Lines",
                    fmt::format("it takes {}; write a .json file", checker.server.usual_body)});
  }
  if (!is_grpc && encoding == Encoding::kJson && entry.index == 0) {
    checker.error({Rule::kServerRejects,
                   {},
                   "an array of requests",
                   "send one object at a time; a .jsonl file can hold several"});
  }
  const bool is_warmup = entry.logged_call != nullptr;
  check_request(checker, {entry.document, schema, checks.expectation(), checks.names_signature,
                          is_grpc, is_warmup, entry.message.get()});
  if (!checks.max_size && !is_batch_job && !is_warmup)
    check_default_size(checker, entry, source, file_size, is_grpc);
}

void choose_server_schema(const Server& server, Target& target, Format input) {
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
  if (to.schema != nullptr) return;
  to.schema = find_schema((is_sent_by_grpc(to) ? server.grpc : server.rest).requests[0]);
  target.may_write_columns = !server.columnar_request().empty() && to.schema->rows() != nullptr;
}

bool needs_every_input(const Server& server, Format format) {
  return server.refuses(Topic::kDefaultLeftOut) && !is_sent_by_grpc(format);
}

void address_to_server(const Checks& checks, Document& document, Target& target,
                       Findings& findings) {
  const ServerChecker checker = {*checks.server, findings};
  if (document.role != Role::kRequest) return;
  if (target.may_write_columns && !document.root.is<JsonText>() &&
      !Findings().attempt([&] { common_row_count(document.root); })) {
    target.format.schema = find_schema(checker.server.columnar_request());
  }
  const Schema& schema = target.format.schema->document_schema();
  const bool is_grpc = is_sent_by_grpc(target.format);
  const bool is_tf = checker.server.id == ServerId::kTfServing;
  // This JSON states no dtypes, so the check of the written bytes could not see them.
  if (is_tf && !is_grpc && schema.states_no_dtypes) {
    for_each_terminal(document.root, document.name, [&](const Node& node, const Path& path) {
      if (const auto* const tensor = node.get<Tensor>())
        checker.check_json_dtype(tensor->dtype(), name_of(tensor->dtype()), {path, node.offset});
    });
  }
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
    require_known_schema({*checks.server, findings}, *format.schema, false, std::nullopt);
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
