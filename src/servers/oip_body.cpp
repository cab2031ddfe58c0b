#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "formats/common/body.h"
#include "servers/body.h"
#include "servers/oip_json.h"
#include "servers/oip_tensor.h"
#include "servers/values.h"

namespace tenvert {
namespace {

class OipBodyReader {
 public:
  OipBodyReader(const Body& body, Role role)
      : body_(body),
        checker_(body.checker),
        json_(body, role),
        payload_(body.context.payload),
        document_{.role = role} {}

  Document read() && {
    const std::string key(tensors_key(document_.role));
    if (is_request()) checker_.findings.attempt([&] { read_fields(); });
    if (checker_.server.is_python())
      check_bare_numbers(checker_, body_.tree.text(), body_.value.offset(), Topic::kBareNonFinite);
    const JsonValue& tensors = json_.required(body_.value, key, "");
    Struct members;
    for (const JsonValue& tensor : json_.array(tensors, key)) {
      Member member = {"", {Invalid{}, tensor.offset()}};
      checker_.findings.attempt([&] {
        read_oip_tensor(body_, document_.role, tensor, item_path(key, members.size()), payload_,
                        member);
      });
      members.push_back(std::move(member));
    }
    if (!payload_.view.empty() && !checker_.findings.has_errors()) {
      checker_.error({Rule::kElementCount,
                      {},
                      counted(payload_.view.size(), "byte") + " that belong to no tensor",
                      "check each binary_data_size"});
    }
    document_.root = {std::move(members), tensors.offset()};
    if (is_request()) check_reply_dtypes();
    return std::move(document_);
  }

 private:
  bool is_request() const { return document_.role == Role::kRequest; }

  void read_fields() {
    const JsonValue& body = body_.value;
    checker_.check_keys(body,
                        std::to_array<std::string_view>({"inputs", "outputs", "id", "parameters",
                                                         "model_name", "model_version"}),
                        "");
    if (const JsonValue* const id = json_.optional(body, "id", "")) json_.text(*id, "id");
    const JsonValue parameters = json_.parameters_of(body, ParameterOwner::kRequest, "");
    document_.fields.push_back({FieldKind::kParameters, "parameters", read_parameters(parameters)});
    replies_in_binary_ = is_true(parameters.find("binary_data_output"));
    const JsonValue* const outputs = json_.optional(body, "outputs", "");
    if (outputs == nullptr) return;
    size_t index = 0;
    for (const JsonValue& output : json_.array(*outputs, "outputs")) {
      const Path path = item_path("outputs", index++);
      const std::string name =
          json_.text(json_.required(output, "name", path), member_path(path, "name"));
      document_.fields.push_back({FieldKind::kRequestedOutput, "outputs", name});
      const JsonValue own = json_.parameters_of(output, ParameterOwner::kOutput, path);
      const JsonValue* const binary = own.find("binary_data");
      const bool leaves_json = (binary != nullptr ? is_true(binary) : replies_in_binary_) ||
                               own.find("shared_memory_region") != nullptr ||
                               own.find("classification") != nullptr;
      if (!leaves_json) json_outputs_.insert(name);
    }
  }

  void check_reply_dtypes() const {
    const Signature* const signature = body_.signature(document_);
    if (signature == nullptr || checker_.server.id != ServerId::kTriton) return;
    const bool all_in_json = !replies_in_binary_ && !document_.field(FieldKind::kRequestedOutput);
    for (const TensorSpec& output : signature->outputs) {
      if (!output.dtype || checker_.server.rest.dtypes.contains(*output.dtype)) continue;
      if (!all_in_json && !json_outputs_.contains(output.name)) continue;
      checker_.error({Rule::kUnsupportedDtype,
                      {},
                      fmt::format("to write the {} output {} in JSON", name_of(*output.dtype),
                                  quote(output.name)),
                      Hint("ask for a binary reply, with {}",
                           Option{Flag::kSet, "parameters.binary_data_output=true"})});
    }
  }

  const Body& body_;
  const ServerChecker& checker_;
  const OipJson json_;
  SharedBytes payload_;
  Document document_;
  bool replies_in_binary_ = false;
  std::set<std::string> json_outputs_;
};

}  // namespace

Document read_oip_body(const Body& body, Role role) { return OipBodyReader(body, role).read(); }

}  // namespace tenvert
