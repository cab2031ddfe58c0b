#include "encoding/proto/text_bulk.h"

#include <fast_float/fast_float.h>
#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>
#include <type_traits>
#include <utility>

#include "base/spool.h"
#include "base/text.h"
#include "encoding/proto/reflection.h"
#include "tensor/native.h"

namespace tenvert {
namespace {

constexpr size_t kShortestBulk = size_t{64} << 10;

// Accepts only what libprotobuf reads the same way. libprotobuf takes 010 for an octal number.
template <class T>
bool parse_plain(Bytes token, T& value) {
  const char* const end = token.data() + token.size();
  const Bytes digits = token.substr(token.starts_with('-') ? 1 : 0);
  if (digits.empty() || (digits.size() > 1 && digits[0] == '0' && is_digit(digits[1])))
    return false;
  if constexpr (std::is_same_v<T, bool>) {
    value = token == "true";
    return value || token == "false";
  } else if constexpr (std::is_integral_v<T>) {
    const auto [stop, error] = std::from_chars(token.data(), end, value);
    return stop == end && error == std::errc();
  } else {
    return fast_float::from_chars(token.data(), end, value).ptr == end &&
           (std::isfinite(value) || digits == "inf" || digits == "nan");
  }
}

class BulkReader {
 public:
  BulkReader(Bytes text, const FieldDescriptor& field)
      : text_(text), rest_(text), opening_(std::string(field.name()) + ":") {}

  template <class T>
  TextBulk numbers(DType dtype) && {
    bool is_plain = true;
    while (is_plain && take(opening_)) {
      if (!take("[")) {
        is_plain = take_number<T>();
        continue;
      }
      do {
        is_plain = take_number<T>();
      } while (is_plain && take(","));
      is_plain = is_plain && take("]");
    }
    return std::move(*this).finish(is_plain, dtype);
  }

  TextBulk bytes() && {
    bool is_plain = take(opening_) && take("\"");
    while (is_plain && !rest_.starts_with('"')) is_plain = take_byte();
    // A further string would be joined to this one, even after a comment.
    is_plain = is_plain && take("\"") && !take("\"") && !take("'") && !take("#");
    return std::move(*this).finish(is_plain, DType::kUint8);
  }

 private:
  Bytes after_space() const {
    Bytes next = rest_;
    while (!next.empty() && is_space(next[0])) next.remove_prefix(1);
    return next;
  }

  bool take(Bytes word) {
    const Bytes next = after_space();
    if (next.starts_with(word)) rest_ = next.substr(word.size());
    return next.starts_with(word);
  }

  template <class T>
  void put(T value) {
    pending_.append(reinterpret_cast<const char*>(&value), sizeof value);
    if (pending_.size() < kShortestBulk) return;
    values_.append(pending_);
    pending_.clear();
  }

  template <class T>
  bool take_number() {
    const Bytes next = after_space();
    const auto ends_token = [](char c) { return is_space(c) || c == ',' || c == ']' || c == '}'; };
    const Bytes token(next.begin(), std::ranges::find_if(next, ends_token));
    rest_ = next.substr(token.size());
    T value{};
    const bool is_plain = parse_plain(token, value);
    put(value);
    return is_plain;
  }

  // The escapes are those that printers write.
  bool take_byte() {
    if (rest_.size() < 2 || rest_[0] == '\n' || rest_[0] == '\0') return false;
    constexpr Bytes kLetters = "nrt\"'\\";
    constexpr Bytes kMeanings = "\n\r\t\"'\\";
    size_t length = 1;
    char byte = rest_[0];
    if (byte == '\\' && kLetters.find(rest_[1]) != Bytes::npos) {
      byte = kMeanings[kLetters.find(rest_[1])];
      length = 2;
    } else if (byte == '\\') {
      length = 4;
      const Bytes octal = rest_.substr(1, 3);
      uint8_t value = 0;
      const auto [stop, error] =
          std::from_chars(octal.data(), octal.data() + octal.size(), value, 8);
      if (stop != octal.data() + 3 || error != std::errc()) return false;
      byte = static_cast<char>(value);
    }
    rest_.remove_prefix(length);
    put(byte);
    return true;
  }

  TextBulk finish(bool is_plain, DType dtype) && {
    const Bytes seen = text_.substr(0, text_.size() - rest_.size());
    if (!is_plain || seen.size() < kShortestBulk) return {seen};
    values_.append(pending_);
    const auto type = TensorType::vector(dtype, values_.size() / item_size(dtype));
    return {seen, Tensor(type, std::move(values_).finish())};
  }

  const Bytes text_;
  Bytes rest_;
  const std::string opening_;
  std::string pending_;
  Spool values_;
};

}  // namespace

TextBulk read_text_bulk(Bytes text, const FieldDescriptor& field) {
  TextBulk bulk = {text.substr(0, 0)};
  if (text.size() < kShortestBulk || field.enum_type() != nullptr ||
      field.real_containing_oneof() != nullptr) {
    return bulk;
  }
  const DType dtype = dtype_of_field(field);
  if (dtype == DType::kBytes && !field.is_repeated()) return BulkReader(text, field).bytes();
  if (!field.is_packable()) return bulk;
  if (dtype == DType::kBool) return BulkReader(text, field).numbers<bool>(dtype);
  visit_native(dtype, [&]<class T>(T /*zero*/) {
    if constexpr (sizeof(T) >= 4) bulk = BulkReader(text, field).numbers<T>(dtype);
  });
  return bulk;
}

}  // namespace tenvert
