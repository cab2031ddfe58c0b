#include "formats/gguf/header.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/limits.h"
#include "base/text.h"
#include "encoding/json/writer.h"

namespace tenvert::gguf {
namespace {

constexpr std::string_view kMagic = "GGUF";
constexpr std::string_view kCopyAgain = "copy or download the file again";
constexpr size_t kMostEntries = 100'000;  // of tensors, and of keys
constexpr size_t kDeepestArray = 16;
// The most that a field spells out. A tokenizer's arrays are far longer.
constexpr size_t kMostItemsShown = 1024;

enum ValueType { kU8, kI8, kU16, kI16, kU32, kI32, kF32, kBool, kString, kArray, kU64, kI64, kF64 };
// The size of each ValueType. For strings and arrays, the least size.
constexpr std::array<size_t, 13> kValueSizes = {1, 1, 2, 2, 4, 4, 4, 1, 8, 12, 8, 8, 8};

class HeaderReader {
 public:
  explicit HeaderReader(Bytes file) : file_(file) {}

  Header read(Findings& findings) && {
    read_version();
    const uint64_t tensors = entry_count("tensor", 24);
    const uint64_t keys = entry_count("metadata key", 13);
    for (uint64_t i = 0; i < keys; ++i) read_pair(findings);
    for (uint64_t i = 0; i < tensors; ++i) read_tensor_info();
    header_.data_start = Chunks{at_, header_.alignment}.count() * header_.alignment;
    return std::move(header_);
  }

 private:
  Bytes take(uint64_t size) {
    if (size > file_.size() - at_) {
      refuse(Rule::kTruncated, place_,
             fmt::format("the header needs {} at byte {}, and the file ends at {}",
                         counted(size, "byte"), with_commas(at_), with_commas(file_.size())),
             std::string(kCopyAgain));
    }
    return file_.substr(std::exchange(at_, at_ + size), size);
  }

  template <class T>
  T number() {
    auto bytes = load<std::array<char, sizeof(T)>>(take(sizeof(T)).data());
    if (header_.is_big_endian) std::ranges::reverse(bytes);
    return std::bit_cast<T>(bytes);
  }

  Bytes text() { return take(number<uint64_t>()); }

  uint64_t count(std::string_view noun, size_t least_size) {
    const auto declared = number<uint64_t>();
    if (declared > (file_.size() - at_) / least_size) {
      refuse(Rule::kTruncated, place_,
             fmt::format("the header declares {}, more than the remaining {} can hold",
                         counted(declared, noun), counted(file_.size() - at_, "byte")),
             std::string(kCopyAgain));
    }
    return declared;
  }

  uint64_t entry_count(std::string_view noun, size_t least_size) {
    const uint64_t declared = count(noun, least_size);
    if (declared > kMostEntries) {
      refuse(Rule::kLimit, {},
             fmt::format("the header declares {}, and the limit is {}", counted(declared, noun),
                         with_commas(kMostEntries)),
             "split the model into several files");
    }
    return declared;
  }

  void read_version() {
    if (take(kMagic.size()) != kMagic)
      refuse(Rule::kCorrupt, {}, "the file does not start with GGUF",
             Hint("leave {} out", Flag::kFrom));
    header_.is_big_endian = file_.substr(at_).starts_with('\0');
    const auto version = number<uint32_t>();
    if (version == 2 || version == 3) return;
    refuse(Rule::kUnknownFormat, {},
           fmt::format("this is GGUF version {}, and only 2 and 3 are read", version),
           "convert the model again with llama.cpp");
  }

  ValueType value_type() {
    const auto type = number<uint32_t>();
    if (type >= kValueSizes.size()) {
      refuse(Rule::kCorrupt, place_, fmt::format("GGUF has no value type {}", type),
             std::string(kCopyAgain));
    }
    return static_cast<ValueType>(type);
  }

  std::string scalar_text(ValueType type) {
    switch (type) {
      case kU8:
        return fmt::to_string(number<uint8_t>());
      case kI8:
        return fmt::to_string(number<int8_t>());
      case kU16:
        return fmt::to_string(number<uint16_t>());
      case kI16:
        return fmt::to_string(number<int16_t>());
      case kU32:
        return fmt::to_string(number<uint32_t>());
      case kI32:
        return fmt::to_string(number<int32_t>());
      case kU64:
        return fmt::to_string(number<uint64_t>());
      case kI64:
        return fmt::to_string(number<int64_t>());
      case kF32:
        return fmt::to_string(number<float>());
      case kF64:
        return fmt::to_string(number<double>());
      case kBool:
        return fmt::to_string(number<uint8_t>() != 0);
      default:
        return std::string(text());
    }
  }

  // Adds the array's items to `items`. Once there are too many, the array is only skipped.
  std::string array_text(size_t depth, size_t& items) {
    if (depth == kDeepestArray) {
      refuse(Rule::kLimit, place_, fmt::format("arrays nest more than {} deep", kDeepestArray));
    }
    const ValueType type = value_type();
    const uint64_t length = count("item", kValueSizes[type]);
    items += length;
    if (items > kMostItemsShown && type != kString && type != kArray) {
      take(length * kValueSizes[type]);
      return {};
    }
    std::string listed;
    for (uint64_t i = 0; i < length; ++i) {
      if (items <= kMostItemsShown) {
        listed.append(i == 0 ? "" : ", ").append(item_text(type, depth, items));
      } else if (type == kArray) {
        array_text(depth + 1, items);
      } else {
        text();
      }
    }
    return '[' + listed + ']';
  }

  std::string item_text(ValueType type, size_t depth, size_t& items) {
    if (type == kArray) return array_text(depth + 1, items);
    if (type != kString) return scalar_text(type);
    const Bytes item = text();
    // The JSON writer would replace the bad bytes, and so hide that the array is not text.
    if (!is_utf8(item)) return std::string(item);
    return std::string(trim(json_text([&](JsonWriter& json) { json.string(item); })));
  }

  void read_alignment(ValueType type, const std::string& value) {
    header_.alignment = type == kU32 ? to_integer<uint64_t>(value).value_or(0) : 0;
    if (std::has_single_bit(header_.alignment) ||
        (header_.alignment > 0 && header_.alignment % 8 == 0))
      return;
    refuse(Rule::kCorrupt, place_,
           "the alignment must be a uint32 and a multiple of 8, found " + quote(value),
           "write the file again");
  }

  void read_pair(Findings& findings) {
    const Bytes key = text();
    place_.path = key;
    const ValueType type = value_type();
    size_t items = 0;
    const size_t start = at_;
    const std::string value = type == kArray ? array_text(0, items) : scalar_text(type);
    if (!keys_.insert(key).second) {
      findings.warn(Rule::kDuplicateField, place_,
                    "the metadata has " + quote(key) + " twice, and the first counts",
                    "llama.cpp refuses such a file; write it again");
    } else if (items > kMostItemsShown) {
      header_.metadata.push_back({FieldKind::kDropped, member_path("metadata", key).text(),
                                  "an array of " + counted(items, "item")});
      header_.long_arrays.emplace_back(header_.metadata.back().name,
                                       file_.substr(start, at_ - start));
    } else if (!is_utf8(key) || !is_utf8(value)) {
      header_.metadata.push_back({FieldKind::kDropped, member_path("metadata", key).text(), value});
    } else {
      if (key == "general.alignment") read_alignment(type, value);
      header_.metadata.push_back({FieldKind::kMetadata, std::string(key), value});
    }
    place_ = {};
  }

  void read_tensor_info() {
    place_.path = text();
    const auto rank = number<uint32_t>();
    if (rank > kMaxRank) {
      refuse(Rule::kLimit, place_,
             fmt::format("the tensor has {} dimensions, and the limit is {}", rank, kMaxRank),
             std::string(kCopyAgain));
    }
    Shape shape(rank);
    std::generate(shape.rbegin(), shape.rend(), [&] { return number<int64_t>(); });
    header_.tensors.push_back(
        {place_.path.text(), std::move(shape), number<uint32_t>(), number<uint64_t>()});
    place_ = {};
  }

  Bytes file_;
  size_t at_ = 0;
  Place place_;  // the key or tensor at hand
  std::set<Bytes> keys_;
  Header header_;
};

}  // namespace

// A table may begin with the same word, but not with a zero byte after it.
bool has_magic(Bytes file) {
  return file.starts_with(kMagic) &&
         (file.size() < 8 || file.substr(4, 4).find('\0') != Bytes::npos);
}

Header read_header(Bytes file, Findings& findings) { return HeaderReader(file).read(findings); }

}  // namespace tenvert::gguf
