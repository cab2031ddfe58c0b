// Python's pickle format, read as data. A pickle is a program for a stack machine, which may import
// and call anything. Here an import is only a name, and a call is only its name and its arguments.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace tenvert::pickle {

// Values refer to each other freely: one may be shared, and may hold itself.
struct Value {
  enum class Type : uint8_t {
    kNone,
    kBool,
    kInteger,
    kHugeInteger,  // past 64 bits; `text` has it in decimal or hexadecimal
    kFloat,        // `number` has its bits
    kString,
    kBytes,
    kTuple,
    kList,          // or a set
    kDict,          // the items alternate between key and value
    kGlobal,        // `text` is "module.name"
    kObject,        // what a call would have returned
    kPersistentId,  // stands for something outside the pickle, which its one item names
  };
  // The items of a kObject.
  enum Part : uint8_t { kCallable, kArguments, kState, kListItems, kDictItems, kPartCount };

  Type type = Type::kNone;
  int64_t number = 0;
  Bytes text;
  std::vector<Value*> items;

  bool is(Type other) const { return type == other; }
  bool is_sequence() const { return is(Type::kTuple) || is(Type::kList); }
  // Python 2 has one type for both.
  bool is_text() const { return is(Type::kString) || is(Type::kBytes); }
  // Returns None past the end, so that a chain of look-ups needs a check only of its result.
  const Value& operator[](size_t index) const;
  // Looks up a text key in a dict. Returns None if the key is missing.
  const Value& find(std::string_view key) const;
};

// The "module.name" of a global, or of what an object calls. Empty for any other value.
std::string_view name_of(const Value& value);

struct Pickle {
  const Value* root = nullptr;
  size_t size = 0;        // in bytes
  size_t references = 0;  // how often the pickle makes or repeats a value
  std::vector<const Value*> persistent_ids;
  std::unique_ptr<std::deque<Value>> values = std::make_unique<std::deque<Value>>();
  // Keeps the text of every value alive.
  std::shared_ptr<std::vector<SharedBytes>> texts = std::make_shared<std::vector<SharedBytes>>();
};

// The pickle at the start of `bytes`, in any protocol. Refuses with `truncated`, `corrupt` or
// `limit`.
Pickle parse(const SharedBytes& bytes);
// Like parse(), but also reads the pickles that follow. Several pickles give a list as the root.
Pickle parse_series(const SharedBytes& bytes);

// Looks at the first kProbeSize bytes. Misses protocols 0 and 1 if they start with a scalar.
bool starts_like_pickle(Bytes bytes);
inline constexpr size_t kProbeSize = 256;

}  // namespace tenvert::pickle
