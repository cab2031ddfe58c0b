#include "servers/judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace tenvert {
namespace {

Finding refusal_by(const Server& server, Oddity oddity) {
  return {oddity.rule,
          Severity::kError,
          std::move(oddity.place),
          fmt::format("{} refuses {}", server.title, oddity.what),
          std::move(oddity.help),
          oddity.count};
}

}  // namespace

bool Judge::rule_on(Topic topic, Oddity oddity) const {
  const Answer answer = server.ruling(topic).answer;
  if (answer == Answer::kRefuses) {
    reject(std::move(oddity));
  } else if (answer == Answer::kChanges) {
    warn(std::move(oddity));
  }
  return answer != Answer::kRefuses;
}

void Judge::reject(Oddity oddity) const { findings.add(refusal_by(server, std::move(oddity))); }

void Judge::stop(Oddity oddity) const { throw Refusal(refusal_by(server, std::move(oddity))); }

void Judge::warn(Oddity oddity) const {
  findings.add({Rule::kServerChanges, Severity::kWarning, std::move(oddity.place),
                fmt::format("{} takes {}, but {}", server.title, oddity.what, oddity.effect),
                std::move(oddity.help), oddity.count});
}

const JsonValue* Judge::member(const JsonValue& object, std::string_view key) const {
  const JsonValue* kept = nullptr;
  for (const JsonMember& each : object.members()) {
    if (each.name() == key && (kept == nullptr || server.is_python())) kept = &each.value;
  }
  return kept;
}

void Judge::check_keys(const JsonValue& object, std::span<const std::string_view> known,
                       const std::string& path) const {
  std::set<std::string_view> seen;
  for (const JsonMember& each : object.members()) {
    const Place place = {member_path(path, each.name()), each.key.offset()};
    const std::string key = "the key " + quote(each.name());
    if (std::ranges::count(known, each.name()) == 0) {
      const Oddity unknown = {Rule::kUnknownField, place, key,
                              suggest(each.name(), known, "it reads only"), "ignores it"};
      if (rule_on(Topic::kUnknownKey, unknown) && nearest(each.name(), known)) warn(unknown);
    } else if (!seen.insert(each.name()).second) {
      const Oddity repeated = {Rule::kDuplicateField, place, key + " twice", "keep one of them",
                               server.is_python() ? "reads only the last" : "reads only the first"};
      server.id == ServerId::kVertex ? reject(repeated) : warn(repeated);
    }
  }
}

bool Judge::check_json_dtype(DType dtype, std::string_view name, const Place& place) const {
  if (server.rest.dtypes.contains(dtype)) return true;
  const bool has_binary_form = server.grpc.dtypes.contains(dtype);
  reject({Rule::kUnsupportedDtype, place, fmt::format("{} in JSON", name),
          !has_binary_form ? "it has no such dtype; send float32 (--cast float32)"
          : server.id == ServerId::kTfServing
              ? "send the binary gRPC message (-o FILE.pb)"
              : "send a binary body (--to binary) or the gRPC message (-o FILE.pb)"});
  return false;
}

}  // namespace tenvert
