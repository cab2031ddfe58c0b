// The checks of a body whose values state no dtype: rows under `instances`, or columns.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "servers/request.h"
#include "tensor/scalar.h"

namespace tenvert {
namespace {

Departure dtype_departure(const Server& server, std::optional<Topic> topic, DType dtype,
                          const std::string& what, const Place& place) {
  const Option message(Flag::kOutput, "FILE.pb");
  return {topic, Rule::kUnsupportedDtype, place, what + " in JSON",
          !server.grpc.dtypes.contains(dtype)
              ? Hint("it has no such dtype; send float32 ({})", Option{Flag::kCast, "float32"})
              : Hint("send the binary gRPC message ({})", message)};
}

const Node* member_of(const Node* node, std::string_view name) {
  const Struct* const members = node != nullptr ? node->get<Struct>() : nullptr;
  if (members == nullptr) return nullptr;
  const auto found = std::ranges::find(*members, name, &Member::name);
  return found != members->end() ? &found->node : nullptr;
}

// A batch job writes a line for each instance, with its prediction or its error.
void check_results(const Judge& judge, const Node& lines) {
  const Node* const messages = member_of(member_of(&lines, "error"), "message");
  if (messages == nullptr ||
      (member_of(&lines, "instance") == nullptr && member_of(&lines, "key") == nullptr))
    return;
  const Tensor* const texts = messages->values();
  const bool has_text = texts != nullptr && texts->count() > 0;
  judge.report(Topic::kFailedInstance, Rule::kServerRejects, {"error", messages->offset}, "",
               "correct the instance, and send it again",
               "the batch job failed on this instance" +
                   (has_text ? ": " + format_scalar(element_at(*texts, 0)) : ""));
}

void check_flat(const Judge& judge, const Node& node, const Path& path) {
  const auto* const list = node.get<List>();
  // A ragged list has been reported as such.
  if (!node.is<Struct>() && !node.is<Rows>() &&
      (list == nullptr || judge.findings.has(Rule::kRagged)))
    return;
  judge.report(Topic::kNestedRows, Rule::kValueType, {path, node.offset},
               node.is<Struct>() ? "an object as a tensor" : "values of mixed types in one tensor",
               "give each input a name of its own, and values of one type");
}

// Why the outputs make no rows; empty if they do. An open first size is taken to be the request's
// `rows`, and where those are unknown, it differs from any fixed size.
std::string why_no_rows(const Signature& signature, std::optional<size_t> rows) {
  const int64_t open_size = rows ? static_cast<int64_t>(*rows) : kAnySize;
  const TensorSpec* first = nullptr;
  const auto rows_of = [&](const TensorSpec& output) {
    const int64_t size = size_or_any(output.shape.value().front());
    return size == kAnySize ? open_size : size;
  };
  for (const TensorSpec& output : signature.outputs) {
    if (!output.shape || !output.kind.empty()) continue;
    if (output.shape->empty()) return fmt::format("the output {} is a scalar", quote(output.name));
    if (rows_of(output) == 0) return fmt::format("the output {} has no rows", quote(output.name));
    if (first == nullptr) first = &output;
    if (rows_of(output) == rows_of(*first)) continue;
    return fmt::format("the outputs {} {} and {} {} differ in their first size", quote(first->name),
                       first->describe_shape(), quote(output.name), output.describe_shape());
  }
  return {};
}

void check_row_reply(const Judge& judge, const Node& root, const Signature& signature) {
  size_t rows = 0;
  if (!Findings().attempt([&] { rows = common_row_count(root); })) return;
  const std::string cause = why_no_rows(signature, rows);
  if (cause.empty()) return;
  judge.report(Topic::kRowReply, Rule::kServerRejects, {"", root.offset},
               "to reply to 'instances' with rows, since " + cause,
               Hint("send columns under 'inputs', which `tenvert convert {}` writes",
                    Option{Flag::kTo, "tf-request:json"}));
}

void check_model(const Server& server, const Node& root, const Signature& signature,
                 Findings& findings) {
  const Judge judge = server.judge(findings);
  const SpecIndex index(signature, Role::kRequest);
  std::set<const TensorSpec*> given;
  for_each_terminal(root, {},
                    [&](const Node&, const Path& path) { given.insert(index.find(path.text())); });
  for (const TensorSpec& input : signature.inputs) {
    if (!input.optional || given.contains(&input)) continue;
    judge.report(Topic::kDefaultLeftOut, Rule::kMissingInput, {"", root.offset},
                 "a body without the input " + quote(input.name),
                 "only gRPC uses its default; add it as " + input.describe());
  }
  for (const TensorSpec& output : signature.outputs) {
    if (!output.dtype || server.rest.dtypes.contains(*output.dtype)) continue;
    const std::string what =
        fmt::format("to write the {} output {}", name_of(*output.dtype), quote(output.name));
    judge.report(dtype_departure(server, Topic::kReplyDtype, *output.dtype, what, {}));
  }
}

}  // namespace

bool may_refuse_rows(const Server& server, const Signature& signature) {
  return server.refuses(Topic::kRowReply) && !why_no_rows(signature, std::nullopt).empty();
}

void check_json_dtypes(const Server& server, const Document& document, Findings& findings) {
  // The model makes the tensors of what is passed on.
  if (server.takes(Topic::kNoTensor)) return;
  for_each_terminal(document.root, document.name, [&](const Node& node, const Path& path) {
    const Tensor* const values = node.values();
    if (values == nullptr || server.rest.dtypes.contains(values->dtype())) return;
    server.judge(findings).report(dtype_departure(server, std::nullopt, values->dtype(),
                                                  std::string(name_of(values->dtype())),
                                                  {path, node.offset}));
  });
}

void check_bare_body(const Server& server, const Request& request, Findings& findings) {
  const Judge judge = server.judge(findings);
  const Node& root = request.document.root;
  if (request.is_lines) {
    judge.require(Topic::kRowsAsLines, Rule::kServerRejects, {}, "rows as JSON Lines",
                  fmt::format("it takes {}; write a .json file", server.usual_body));
    check_results(judge, root);
  }
  if (const auto* const columns = root.get<Struct>()) {
    for (const auto& [name, column] : *columns) check_flat(judge, column, name);
  } else {
    check_flat(judge, root, {});
  }
  check_json_dtypes(server, request.document, findings);
  const Signature* const signature = request.signature();
  if (signature == nullptr) return;
  check_model(server, root, *signature, findings);
  if (request.schema.rows() != nullptr) check_row_reply(judge, root, *signature);
}

void drop_extra_names(const Server& server, const Schema& schema, const Signature& signature,
                      Document& request, Findings& findings) {
  const Topic topic = schema.rows() != nullptr ? Topic::kExtraColumn : Topic::kExtraInput;
  const Judge judge = server.judge(findings);
  auto* const columns = request.root.get<Struct>();
  if (server.verdicts().answer(topic) != Answer::kChanges || !schema.states_no_dtypes ||
      request.role != Role::kRequest || columns == nullptr || signature.either_side) {
    return;
  }
  const SpecIndex index(signature, request.role);
  std::erase_if(*columns, [&](const Member& column) {
    if (index.find(column.name) != nullptr || column.node.is<Struct>()) return false;
    return judge.report(topic, Rule::kUnexpectedInput, {column.name, column.node.offset},
                        "the name " + quote(column.name), "remove it", "",
                        "the model has no such input");
  });
}

}  // namespace tenvert
