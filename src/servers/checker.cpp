#include "servers/checker.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace tenvert {
namespace {

Finding error_of(const Server& server, Deviation deviation) {
  return {deviation.rule,
          Severity::kError,
          std::move(deviation.place),
          fmt::format("{} refuses {}", server.title, deviation.what),
          std::move(deviation.help),
          deviation.count};
}

}  // namespace

bool ServerChecker::report(Topic topic, Deviation deviation) const {
  const Answer answer = server.behavior(topic).answer;
  if (answer == Answer::kRefuses) {
    error(std::move(deviation));
  } else if (answer == Answer::kChanges) {
    warn(std::move(deviation));
  }
  return answer != Answer::kRefuses;
}

void ServerChecker::error(Deviation deviation) const {
  findings.add(error_of(server, std::move(deviation)));
}

void ServerChecker::refuse(Deviation deviation) const {
  throw DataError(error_of(server, std::move(deviation)));
}

void ServerChecker::warn(Deviation deviation) const {
  findings.add({Rule::kServerChanges, Severity::kWarning, std::move(deviation.place),
                fmt::format("{} takes {}, but {}", server.title, deviation.what, deviation.effect),
                std::move(deviation.help), deviation.count});
}

const JsonValue* ServerChecker::find_member(const JsonValue& object, std::string_view key) const {
  const JsonValue* kept = nullptr;
  for (const JsonMember& each : object.members()) {
    if (each.name() == key && (kept == nullptr || server.is_python())) kept = &each.value;
  }
  return kept;
}

void ServerChecker::check_keys(const JsonValue& object, std::span<const std::string_view> known,
                               const Path& path) const {
  std::set<std::string_view> seen;
  for (const JsonMember& each : object.members()) {
    const Place place = {member_path(path, each.name()), each.key.offset()};
    const std::string key = "the key " + quote(each.name());
    if (std::ranges::count(known, each.name()) == 0) {
      const Deviation unknown = {Rule::kUnknownField, place, key,
                                 suggest(each.name(), known, "it reads only"), "ignores it"};
      if (report(Topic::kUnknownKey, unknown) && nearest(each.name(), known)) warn(unknown);
    } else if (!seen.insert(each.name()).second) {
      const Deviation repeated = {
          Rule::kDuplicateField, place, key + " twice", "keep one of them",
          server.is_python() ? "reads only the last" : "reads only the first"};
      server.id == ServerId::kVertex ? error(repeated) : warn(repeated);
    }
  }
}

bool ServerChecker::check_json_dtype(DType dtype, std::string_view name, const Place& place) const {
  if (server.rest.dtypes.contains(dtype)) return true;
  const bool has_binary_form = server.grpc.dtypes.contains(dtype);
  error({Rule::kUnsupportedDtype, place, fmt::format("{} in JSON", name),
         !has_binary_form
             ? Hint("it has no such dtype; send float32 ({})", Option{Flag::kCast, "float32"})
         : server.id == ServerId::kTfServing
             ? Hint("send the binary gRPC message ({})", Option{Flag::kOutput, "FILE.pb"})
             : Hint("send a binary body ({}) or the gRPC message ({})", Option{Flag::kTo, "binary"},
                    Option{Flag::kOutput, "FILE.pb"})});
  return false;
}

}  // namespace tenvert
