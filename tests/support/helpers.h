#pragma once

#include <doctest/doctest.h>

#include <random>

#include "formats/table.h"
#include "fuzz/whole_file.h"

namespace tenvert::test {

struct Outcome : fuzz::WholeFile {
  // Each finding as "error[rule] path", and each tensor as "path dtype[shape] values", joined by ";
  // ".
  std::string said() const;
  std::string held() const;
};

Outcome read(Bytes bytes, const ReadOptions& options = {});
Outcome read_as(Bytes bytes, std::string_view format);
std::string said(const Findings& findings);

// The output; empty after an error.
std::string write(const Document& document, Format format, Findings& findings,
                  const WriteOptions& options = {});
// The output without its last newline if there is no finding, or else the findings.
std::string convert(Bytes bytes, std::string_view format, const WriteOptions& options = {});

// "08 01" as bytes.
std::string hex(std::string_view digits);
std::string testdata(std::string_view name);

template <class T>
Tensor vector_of(DType dtype, const std::vector<T>& values) {
  return {
      TensorType::vector(dtype, values.size()),
      SharedBytes::own({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)})};
}

// Any bit patterns but NaN's, whose payload text does not keep.
Tensor random_tensor(DType dtype, const Shape& shape, std::mt19937_64& random);
// The rule that `step` refuses with, or "".
std::string error_of(const std::function<void()>& step);

}  // namespace tenvert::test
