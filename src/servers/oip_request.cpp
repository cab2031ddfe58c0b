// The checks of an Open Inference Protocol request, as REST or as gRPC.
#include <fmt/format.h>

#include <map>
#include <set>

#include "base/text.h"
#include "servers/parameters.h"
#include "servers/request.h"

namespace tenvert {
namespace {

class OipChecker {
 public:
  OipChecker(const Server& server, const Request& request, Findings& findings)
      : server_(server),
        judge_(server.judge(findings)),
        request_(request),
        document_(request.document) {}

  void check() {
    check_parameters(server_, document_, request_.is_grpc ? Endpoint::kGrpc : Endpoint::kInfer,
                     judge_.findings);
    if (request_.is_grpc && request_.message != nullptr)
      check_parameter_fields(server_, *request_.message, judge_.findings);
    std::set<std::string_view> base64_inputs;
    for (const Field& field : document_.fields) {
      if (field.kind == FieldKind::kRequestedOutput) note_output(field);
      if (field.kind == FieldKind::kOutputParameters) outputs_[field.name] = &field;
      if (field.kind == FieldKind::kTensorParameters &&
          parameter_text(field, "content_type") == R"("base64")")
        base64_inputs.insert(field.name);
    }
    for_each_terminal(document_.root, {}, [&](const Node& node, const Path& path) {
      if (const auto* const input = node.get<Tensor>())
        check_input(*input, {path, node.offset}, base64_inputs.contains(path.text()));
    });
    const Signature* const signature = request_.signature();
    if (signature == nullptr || request_.is_grpc) return;
    for (const TensorSpec& output : signature->outputs) check_reply_dtype(output);
    if (!signature->is_decoupled) return;
    judge_.report(Topic::kDecoupled, Rule::kServerRejects, {},
                  "an HTTP /infer body for a decoupled model",
                  Hint("stream the gRPC message ({}), or use /generate_stream",
                       Option{Flag::kOutput, "FILE.pb"}));
  }

 private:
  void note_output(const Field& output) {
    if (outputs_.try_emplace(output.text()).second) return;
    judge_.report(Topic::kRepeatedName, Rule::kDuplicateField, {output.name},
                  fmt::format("the output {} twice", quote(output.text())),
                  "rename or remove one of them", "", "the model may see only one");
  }

  void check_input(const Tensor& input, const Place& place, bool is_base64) {
    if (!server_.grpc.dtypes.contains(input.dtype())) {
      judge_.report(std::nullopt, Rule::kUnsupportedDtype, place,
                    fmt::format("{} in any encoding", name_of(input.dtype())),
                    Hint("send float32 ({})", Option{Flag::kCast, "float32"}));
    }
    if (!is_base64 || !is_text(input.dtype()) ||
        judge_.verdicts.answer(Topic::kUndecodedBase64) == Answer::kDoesNotApply) {
      return;
    }
    const auto stays_encoded = [](std::string_view text) {
      const auto bytes = base64_decode(text);
      return !bytes || base64_encode(*bytes) != text;
    };
    if (const auto at = find_element<std::string_view>(input, stays_encoded)) {
      judge_.report(
          Topic::kUndecodedBase64, Rule::kValueType, place, fmt::format("string {} as base64", *at),
          "send padded base64 with + and /, on one line", "", "hands it to the model undecoded");
    }
  }

  bool comes_as_json(const std::string& output) const {
    const auto requested = outputs_.find(output);
    if (requested == outputs_.end() && !outputs_.empty()) return false;
    const auto own = [&](std::string_view key) {
      const bool has_any = requested != outputs_.end() && requested->second != nullptr;
      return has_any ? parameter_text(*requested->second, key) : "";
    };
    const std::string binary = !own("binary_data").empty()
                                   ? own("binary_data")
                                   : request_parameter(document_, "binary_data_output");
    return binary != "true" && own("shared_memory_region").empty() && own("classification").empty();
  }

  void check_reply_dtype(const TensorSpec& output) {
    if (!output.dtype || server_.rest.dtypes.contains(*output.dtype) || !comes_as_json(output.name))
      return;
    judge_.report(Topic::kReplyDtype, Rule::kUnsupportedDtype, {},
                  fmt::format("to write the {} output {} in JSON", name_of(*output.dtype),
                              quote(output.name)),
                  Hint("ask for a binary reply, with {}",
                       Option{Flag::kSet, "parameters.binary_data_output=true"}));
  }

  const Server& server_;
  const Judge judge_;
  const Request& request_;
  const Document& document_;

  // The requested outputs, each with its parameters if it has any.
  std::map<std::string_view, const Field*> outputs_;
};

}  // namespace

void check_oip_request(const Server& server, const Request& request, Findings& findings) {
  OipChecker(server, request, findings).check();
}

}  // namespace tenvert
