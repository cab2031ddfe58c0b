#include "findings/verdicts.h"

#include <fmt/format.h>

#include <algorithm>

namespace tenvert {
namespace {

using enum Topic;

// The strict column. Any other topic is no fault of the file, and is left to the servers.
// clang-format off
constexpr std::array kStrictErrors = {
    kUnknownInnerKey, kRepeatedKey, kNumericName, kTextAfter, kNullFloat, kNullInteger,
    kQuotedNumber, kBitAsBool, kOtherAsBool, kOtherAsNumber, kOtherAsText, kNarrowInteger,
    kWideInteger, kNegativeUnsigned, kFloatOverflow, kDoubleOverflow, kSpacedBase64, kNoTensor,
    kUnevenFeature, kRaggedData, kBareData, kLooseSize, kOpenSize, kLowerCaseDatatype, kNoName,
    kRepeatedName, kSharedMemory, kOtherModel};
// clang-format on
constexpr std::array kStrictWarnings = {kWholeFloat, kFloat16InJson, kBfloat16InJson};
// The schema allows these extensions. They are findings only until a server that has them is named.
constexpr std::array kExtensions = {kSharedMemory, kFloat16InJson};

// A reader gives these values as the server would make them, and not as the file has them.
constexpr std::array kChangedValues = {kOtherAsBool,   kOtherAsNumber, kOtherAsText,
                                       kNarrowInteger, kWideInteger,   kNegativeUnsigned,
                                       kFloatOverflow, kDoubleOverflow};

// The server takes the request but loses these values, which no sender can mean.
constexpr std::array kLostValues = {kUnsignedParameter, kUnsignedTensorParameter, kDoubleParameter};

std::optional<Severity> strict_severity(Topic topic) {
  if (std::ranges::count(kStrictErrors, topic) > 0) return Severity::kError;
  if (std::ranges::count(kStrictWarnings, topic) > 0) return Severity::kWarning;
  return std::nullopt;
}

std::optional<Finding> verdict_on(const Departure& departure, const Verdicts& verdicts) {
  const auto finding = [&](Rule rule, Severity severity, const std::string& message) {
    return Finding{rule, severity, departure.place, message, departure.help, departure.count};
  };
  const auto refusal = [&] {
    return finding(departure.rule, Severity::kError,
                   departure.what.empty() || verdicts.is_strict()
                       ? departure.fault
                       : fmt::format("{} refuses {}", verdicts.server, departure.what));
  };
  if (!departure.topic) return refusal();
  const auto strict = strict_severity(*departure.topic);
  switch (verdicts.answer(*departure.topic)) {
    case Answer::kRefuses:
      return refusal();
    case Answer::kChanges: {
      if (verdicts.forbids_changed_values &&
          std::ranges::count(kChangedValues, *departure.topic) > 0) {
        return finding(departure.rule, Severity::kError,
                       fmt::format("{}; {} takes it, but {}", departure.fault, verdicts.server,
                                   departure.effect));
      }
      const std::string message =
          fmt::format("{} takes {}, but {}", verdicts.server, departure.what, departure.effect);
      return std::ranges::count(kLostValues, *departure.topic) > 0
                 ? finding(Rule::kLossy, Severity::kError, message)
                 : finding(Rule::kServerChanges, Severity::kWarning, message);
    }
    case Answer::kTakes:
      if (!strict || std::ranges::count(kExtensions, *departure.topic) > 0) return std::nullopt;
      return finding(departure.rule, Severity::kWarning,
                     fmt::format("{}; {} lets it pass", departure.fault, verdicts.server));
    case Answer::kDoesNotApply:
      break;
  }
  return strict ? std::optional(finding(departure.rule, *strict, departure.fault)) : std::nullopt;
}

}  // namespace

bool Judge::report(const Departure& departure) const {
  const auto finding = verdict_on(departure, verdicts);
  if (finding) findings.add(*finding);
  return !finding || finding->severity != Severity::kError;
}

bool Judge::report(std::optional<Topic> topic, Rule rule, const Place& place,
                   const std::string& what, const Hint& help, const std::string& fault,
                   const std::string& effect) const {
  return report({topic, rule, place, what, help, fault, effect});
}

bool Judge::report(Topic topic, const Finding& fault, const std::string& what,
                   const std::string& effect) const {
  return report(
      {topic, fault.rule, fault.place, what, fault.help, fault.message, effect, fault.count});
}

void Judge::require(std::optional<Topic> topic, Rule rule, const Place& place,
                    const std::string& what, const Hint& help, const std::string& fault) const {
  const auto finding = verdict_on({topic, rule, place, what, help, fault}, verdicts);
  if (finding && finding->severity == Severity::kError) throw DataError(*finding);
  if (finding) findings.add(*finding);
}

}  // namespace tenvert
