#include "pipeline/wrong_file.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "encoding/proto/text_habits.h"
#include "findings/finding.h"
#include "findings/pasted.h"
#include "formats/table.h"

namespace tenvert {
namespace {

const JsonValue* error_message(const JsonValue& value) {
  const JsonValue* const error = value.find("error");
  const JsonValue* const message =
      error != nullptr && error->is_object() ? error->find("message") : error;
  return message != nullptr && message->is_string() ? message : nullptr;
}

// Null for any other object.
const char* openai_kind(const JsonValue& value) {
  const auto has = [&](std::string_view key) { return value.find(key) != nullptr; };
  const auto first_has = [&](std::string_view list, std::string_view key) {
    const auto first = has(list) ? value.find(list)->first_item() : std::nullopt;
    return first && first->find(key) != nullptr;
  };
  if (first_has("messages", "role")) return "chat request";
  if (has("prompt") && (has("model") || has("max_tokens"))) return "completion request";
  if (has("input") && has("model")) return "embedding request";
  return first_has("choices", "index") || first_has("data", "embedding") ? "reply" : nullptr;
}

}  // namespace

void refuse_bad_start(const Input& input) {
  const size_t start = bom_length(input.bytes());
  const Format named = format_of_path(input.path);
  std::optional<Finding> fault;
  if (named.encoding == Encoding::kTxtpb) fault = explain_text_habit(input.bytes(), start);
  if (named.schema != nullptr && named.schema->is_table &&
      input.bytes().substr(start).starts_with("```"))
    fault = explain_pasted(input.bytes(), start, "a table");
  if (fault) throw DataError(*fault);
}

std::optional<Finding> explain_object(const JsonValue& value) {
  constexpr std::array<std::string_view, 4> kUsualKeys = {"instances", "predictions", "inputs",
                                                          "outputs"};
  Finding finding = unknown_object(value);
  if (const char* const kind = openai_kind(value)) {
    finding.message =
        std::string("this is an OpenAI-style ") + kind + ", which is no request of tensors";
    finding.help = Hint("leave the file out with {}, or check it as named arrays with {}",
                        Flag::kExclude, Option{Flag::kFrom, "plain"});
    return finding;
  }
  for (const JsonMember& member : value.members()) {
    const auto meant = nearest(member.name(), kUsualKeys);
    if (!meant || meant == member.name()) continue;
    finding.help = "did you mean " + quote(*meant) + " for " + quote(member.name()) + "?";
    return finding;
  }
  return std::nullopt;
}

Finding unknown_object(const JsonValue& value, bool is_one_line) {
  const auto is_feature = [](const JsonMember& member) {
    return !member.value.is_object() || member.value.find("b64") != nullptr;
  };
  const Hint as_instance =
      is_one_line && std::ranges::all_of(value.members(), is_feature)
          ? Hint("if it is one instance, as gcloud's --json-instances takes it, add {}",
                 Option{Flag::kFrom, "jsonl"})
          : Hint();
  return {
      Rule::kUnknownFormat,
      Severity::kError,
      {"", value.offset()},
      "the keys of this object fit no schema of a tensor or a request",
      as_instance.then({"to check it as named arrays, add {}; for a message of your own, add {}",
                        Option{Flag::kFrom, "plain"}, Flag::kProto})};
}

bool is_failed_call(const JsonValue& value) {
  constexpr std::array kReplyKeys =
      std::to_array<std::string_view>({"error", "code", "status", "details", "error_type",
                                       "error_description", "instance", "model_name"});
  return error_message(value) != nullptr &&
         std::ranges::all_of(value.members(), [&](const JsonMember& member) {
           return std::ranges::count(kReplyKeys, member.name()) > 0;
         });
}

void refuse_error_reply(const JsonValue& value) {
  const JsonValue* const message = error_message(value);
  if (message == nullptr) return;
  constexpr size_t kLongestQuoted = 1000;
  refuse(Rule::kUnknownFormat, {"", message->offset()},
         "this is a server's error reply: " + quote(message->text(), kLongestQuoted),
         "the request failed, so there are no tensors");
}

}  // namespace tenvert
