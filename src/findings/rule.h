#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace tenvert {

enum class Rule {
  kEmptyInput,
  kUnknownFormat,
  kAmbiguousFormat,
  kSyntax,
  kTruncated,
  kCorrupt,
  kLimit,
  kUnknownField,
  kDuplicateField,
  kMissingField,
  kWrongField,
  kUnknownDtype,
  kUnsupportedDtype,
  kBadShape,
  kElementCount,
  kRagged,
  kValueType,
  kValueRange,
  kLossy,
  kSeveralTensors,
  kMissingInput,
  kUnexpectedInput,
  kDtypeMismatch,
  kShapeMismatch,
  kTooLarge,
  kNonstandardJson,
  kShapeMissing,
  kTrailingData,
  kWidened,
  kFilledValues,
  kReinterpreted,
  kServerRejects,
  kServerChanges,
  kNotFinite,
  kOutOfBounds,
  kWrongModel,
  kBadModel,
  kBreakingChange,
  kUnread,
  kStaleFiles,
  kDiffers,
};

struct RuleInfo {
  Rule rule;
  std::string_view id;
  std::string_view summary;
  std::string_view reason;
  // Shell commands: the first breaks the rule, and the second gets no finding.
  std::string_view bad_example;
  std::string_view good_example;
};

std::span<const RuleInfo> all_rules();
const RuleInfo& info(Rule rule);
// Throws UsageError, with the nearest id.
Rule parse_rule(std::string_view id);

}  // namespace tenvert
