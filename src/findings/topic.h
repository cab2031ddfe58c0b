#pragma once

#include <cstddef>

namespace tenvert {

// What the servers disagree on, with each other or with a schema. Each topic is a row of the table
// in servers/rules.cpp, which has the topics in this order and describes them.
enum class Topic {
  // The JSON of a body.
  kUnknownKey,
  kUnknownInnerKey,
  kRepeatedKey,
  kNullField,
  kNumericName,
  kTextAfter,
  kSecondBody,
  kBareNonFinite,
  kBareNonFiniteInRows,
  kShortNonFinite,
  kLargeInteger,
  // One value.
  kNullFloat,
  kNullInteger,
  kWholeFloat,
  kQuotedNumber,
  kBitAsBool,
  kOtherAsBool,
  kOtherAsNumber,
  kOtherAsText,
  kNarrowInteger,
  kWideInteger,
  kNegativeUnsigned,
  kFloatOverflow,
  kDoubleOverflow,
  kBase64Object,
  kUrlSafeBase64,
  kSpacedBase64,
  // Rows and columns.
  kNoTensor,
  kNestedRows,
  kNullInput,
  kExtraColumn,
  kExtraInput,
  kRowsAsLines,
  kFailedInstance,
  kMixedFeature,
  kUnevenFeature,
  // A tensor of the Open Inference Protocol.
  kRaggedData,
  kBareData,
  kLooseSize,
  kOpenSize,
  kLowerCaseDatatype,
  kFloat16InJson,
  kBfloat16InJson,
  kNoName,
  kRepeatedName,
  kBinaryData,
  kSharedMemory,
  kUndecodedBase64,
  kLargeInput,
  // The parameters of the Open Inference Protocol.
  kNestedParameter,
  kNestedTensorParameter,
  kReservedParameter,
  kReservedPrefix,
  kUnsignedParameter,
  kUnsignedTensorParameter,
  kDoubleParameter,
  kIncompleteRegion,
  kSharedOutput,
  // The model.
  kNoModelName,
  kOtherModel,
  kDefaultLeftOut,
  kNoSignatureName,
  kReplyDtype,
  kRowReply,
  kNoSequence,
  kDecoupled,
  // Other kinds of body.
  kBadWarmup,
  kBareTable,
  kGenerate,
  kPerfInput,
};
inline constexpr size_t kTopicCount = static_cast<size_t>(Topic::kPerfInput) + 1;

}  // namespace tenvert
