#pragma once

#include <concepts>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tenvert {

// The options that a hint may suggest. report/hints.cpp has their spellings. kValues stays last,
// since a contract test counts up to it.
enum class Flag {
  kBatchSize,
  kCast,
  kChannels,
  kConcat,
  kConfigOnly,
  kCount,
  kCrop,
  kDecode,
  kDequantize,
  kDivide,
  kDtype,
  kEach,
  kEmptyRows,
  kExamples,
  kExclude,
  kExpect,
  kFilter,
  kFinite,
  kFrom,
  kHeader,
  kIgnore,
  kIgnoreDtype,
  kInclude,
  kLossy,
  kMaxRelL2,
  kMaxSize,
  kOutput,
  kProto,
  kProtoPath,
  kRange,
  kRename,
  kReshape,
  kResize,
  kSelect,
  kServer,
  kSet,
  kShape,
  kSide,
  kSignature,
  kSignatureName,
  kSlice,
  kSqueeze,
  kStack,
  kSubtract,
  kTo,
  kTranspose,
  kType,
  kValues,
};

// An option as the user would type it. Its value may be any text, since reports quote it.
struct Option {
  Option(Flag which) : flag(which) {}  // NOLINT(google-explicit-constructor)
  Option(Flag which, std::string_view text) : flag(which), value(text) {}

  bool operator==(const Option&) const = default;

  Flag flag;
  std::optional<std::string> value;
};

// An operand as the user would type it.
struct ShellWord {
  std::string text;

  bool operator==(const ShellWord&) const = default;
};

// How to mend a fault: prose, and the words of a command line that it suggests.
class Hint {
 public:
  using Piece = std::variant<std::string, Option, ShellWord>;

  // NOLINTBEGIN(google-explicit-constructor)
  Hint() = default;
  template <std::convertible_to<std::string_view> Text>
  Hint(const Text& prose) {
    append(std::string_view(prose));
  }
  Hint(Flag flag) : Hint(Option(flag)) {}
  Hint(Option option) : pieces_{std::move(option)} {}
  Hint(ShellWord word) : pieces_{std::move(word)} {}
  // NOLINTEND(google-explicit-constructor)

  // Each {} in `wording` stands for the next part.
  template <class... Parts>
  Hint(const char* wording, const Hint& first, const Parts&... others) {
    fill(wording, {first, Hint(others)...});
  }

  bool empty() const { return pieces_.empty(); }
  std::span<const Piece> pieces() const { return pieces_; }
  bool suggests(const Option& option) const;
  // This hint and then `next`. The separator is left out if either hint is empty.
  Hint then(const Hint& next, std::string_view separator = "; ") const;

  bool operator==(const Hint&) const = default;

 private:
  void append(std::string_view prose);
  void fill(std::string_view wording, std::initializer_list<Hint> parts);

  std::vector<Piece> pieces_;
};

}  // namespace tenvert
