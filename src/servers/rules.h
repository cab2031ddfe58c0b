// What each server does with a request, and how we know.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "tensor/dtype.h"

namespace tenvert {

enum class ServerId { kTfServing, kTriton, kKserve, kMlserver, kVertex };
inline constexpr size_t kServerCount = 5;

// What the servers disagree on, in the order of the table.
enum class Topic {
  kUnknownKey,
  kExtraColumn,
  kExtraInput,
  kRagged,
  kBareNonFinite,
  kBareNonFiniteInRows,
  kNullFloat,
  kNullInteger,
  kNullField,
  kWholeFloat,
  kQuotedNumber,
  kBitAsBool,
  kOtherAsBool,
  kOtherAsNumber,
  kOtherAsText,
  kNarrowInteger,
  kFloatOverflow,
  kLargeInteger,
  kLooseSize,
  kOpenSize,
  kLowerCaseDatatype,
  kBareData,
  kRepeatedName,
  kTextAfter,
  kBase64Object,
  kUrlSafeBase64,
  kBinaryData,
  kSharedMemory,
  kNestedParameter,
  kReservedParameter,
  kNoModelName,
  kDefaultLeftOut,
  kNoSignatureName,
  kMixedFeature,
  kNoSequence,
  kDecoupled,
  kPerfInteger,
  kRaggedReply,
};

enum class Answer { kDoesNotApply, kTakes, kChanges, kRefuses };
// Whether the server's code was read, or also run, or the answer follows from other facts.
enum class Evidence { kRead, kRun, kInferred };

struct Behavior {
  Answer answer = Answer::kDoesNotApply;
  Evidence evidence = Evidence::kRead;
  std::string_view source;
};

struct ServerRule {
  Topic topic;
  std::string_view text;
  std::array<Behavior, kServerCount> behaviors;  // by ServerId
};

struct SizeLimit {
  std::optional<size_t> bytes;
  Evidence evidence = Evidence::kRead;
  std::string_view source;
};

// One way to reach a server: REST or gRPC.
struct Transport {
  // By name, with empty ones last. The first is the one that is written.
  std::array<std::string_view, 3> requests;
  std::array<std::string_view, 4> replies;
  DTypeSet dtypes;
  SizeLimit limit;
};

struct Server {
  ServerId id;
  std::string_view name;
  std::string_view title;
  std::string_view repository;  // where its sources are
  std::string_view usual_body;
  Transport rest;
  Transport grpc;

  const Behavior& behavior(Topic topic) const;
  bool refuses(Topic topic) const { return behavior(topic).answer == Answer::kRefuses; }
  // The body for tensors that share no batch size, and so make no rows. Empty if it has none.
  std::string_view columnar_request() const {
    return id == ServerId::kTfServing ? "tf-request" : "";
  }
  // It hands `instances` to the model unread.
  bool passes_rows_on() const { return id == ServerId::kKserve || id == ServerId::kVertex; }
  // It parses JSON with Python, and makes tensors with NumPy.
  bool is_python() const { return id == ServerId::kKserve || id == ServerId::kMlserver; }
};

std::span<const Server> all_servers();
std::span<const ServerRule> all_server_rules();
// Null for any other name.
const Server* find_server(std::string_view name);

}  // namespace tenvert
