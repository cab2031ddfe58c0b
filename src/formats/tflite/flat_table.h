// The tables of a FlatBuffer, by the numbers of their fields. Each part is verified as it is read.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/bytes.h"

namespace tenvert::tflite {

class FlatTable {
 public:
  static FlatTable root_of(Bytes file);

  template <class T>
  T number(int field) const {
    const char* const found = scalar(field, sizeof(T));
    return found != nullptr ? load<T>(found) : T{};
  }
  // The items of a vector of `Stored`; none if the field is absent.
  template <class Stored>
  std::vector<int64_t> integers(int field) const {
    const Bytes bytes = elements(field, sizeof(Stored));
    std::vector<int64_t> all(bytes.size() / sizeof(Stored));
    for (size_t i = 0; i < all.size(); ++i) all[i] = load<Stored>(&bytes[i * sizeof(Stored)]);
    return all;
  }
  Bytes elements(int field, size_t item_size) const;
  Bytes text(int field) const;
  std::optional<FlatTable> table(int field) const;
  std::vector<FlatTable> tables(int field) const;

  // Any part may be referred to many times, so all that is read counts against one limit.
  void spend(size_t bytes) const;

 private:
  struct File;

  // The table that the offset at `reference` leads to.
  FlatTable(std::shared_ptr<File> file, size_t reference);

  const char* scalar(int field, size_t size) const;
  // Where the offset in a field lies.
  std::optional<size_t> reference_in(int field) const;

  std::shared_ptr<File> file_;
  size_t at_;
};

}  // namespace tenvert::tflite
