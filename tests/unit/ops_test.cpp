#include <cfloat>
#include <cmath>

#include "base/usage_error.h"
#include "models/expect.h"
#include "models/signature_check.h"
#include "ops/compare/compare.h"
#include "ops/edit/cast.h"
#include "ops/select.h"
#include "ops/stats/distribution.h"
#include "support/helpers.h"

namespace tenvert::test {
namespace {

std::string checked_against(Bytes request, const Expectation& expected) {
  Outcome outcome = read(request, {.expected = &expected});
  check_signature(outcome.entries.at(0).document, expected, outcome.findings);
  return outcome.said();
}

std::string checked(Bytes request, std::initializer_list<std::string_view> inputs,
                    std::optional<int64_t> max_batch = {}) {
  Signature signature = {.max_batch = max_batch};
  for (const std::string_view input : inputs) signature.inputs.push_back(parse_expectation(input));
  return checked_against(request, {signature});
}

Tensor scalar_tensor(int64_t value) { return vector_of<int64_t>(DType::kInt64, {value}); }
Tensor scalar_tensor(float value) { return vector_of<float>(DType::kFloat32, {value}); }
Tensor scalar_tensor(double value) { return vector_of<double>(DType::kFloat64, {value}); }

Status status_of(const Tensor& a, const Tensor& b, const Tolerance& tolerance = {}) {
  return compare(comparands({a}), comparands({b}), tolerance).at(0).status;
}

}  // namespace

TEST_CASE("a cast is exact, or asked to round") {
  const auto cast_of = [](double value, DType target, Rounding rounding) {
    return error_of([&] { cast(scalar_tensor(value), target, rounding, {}); });
  };
  CHECK(cast_of(0.5, DType::kFloat16, Rounding::kRefused).empty());
  CHECK(cast_of(0.1, DType::kFloat32, Rounding::kRefused) == "lossy");
  CHECK(cast_of(0.1, DType::kFloat32, Rounding::kAllowed).empty());
  CHECK(cast_of(0x1p63, DType::kInt64, Rounding::kAllowed) == "value-range");
  CHECK(cast_of(NAN, DType::kInt8, Rounding::kAllowed) == "value-range");
}

TEST_CASE("statistics survive extreme values") {
  CHECK(statistics(vector_of<uint64_t>(DType::kUint64, {UINT64_MAX, UINT64_MAX - 2})).std == 1);
  CHECK(statistics(vector_of<int64_t>(DType::kInt64, {INT64_MIN, INT64_MAX})).std == 0x1p63);
  const Tensor huge = vector_of<double>(DType::kFloat64, {DBL_MAX, -DBL_MAX, INFINITY, NAN});
  CHECK(statistics(huge).std == DBL_MAX);
  CHECK(histogram(huge, statistics(huge), 2).counts == std::vector<size_t>{1, 1});
}

TEST_CASE("a comparison is exact for integers, and takes B as the reference") {
  const int64_t big = int64_t{1} << 60;
  CHECK(status_of(scalar_tensor(big + 1), scalar_tensor(big)) == Status::kValues);
  CHECK(status_of(scalar_tensor(big + 1), scalar_tensor(0x1p60), {.ignore_dtype = true}) ==
        Status::kValues);
  CHECK(status_of(scalar_tensor(big), scalar_tensor(0x1p60)) == Status::kDtype);
  CHECK(status_of(scalar_tensor(90.0), scalar_tensor(100.0), {.rtol = 0.105}) == Status::kEqual);
  CHECK(status_of(scalar_tensor(100.0), scalar_tensor(90.0), {.rtol = 0.105}) == Status::kValues);
  CHECK(status_of(scalar_tensor(NAN), scalar_tensor(-NAN)) == Status::kEqual);
  CHECK(status_of(scalar_tensor(1.0F), scalar_tensor(INFINITY), {.rtol = 1}) == Status::kValues);
}

TEST_CASE("an exact path wins over a glob") {
  const Node tree = read(R"({"a*": 1, "ab": 2, "c": [{"d": 3}, 4]})").tree;
  using Paths = std::vector<std::string>;
  const auto picked = [&](const std::string& pattern) {
    Selection selection({pattern});
    selection.observe(tree);
    selection.require_matches();
    Paths paths;
    for (const Leaf& leaf : leaves(tree)) {
      if (selection.keeps(leaf.place.path)) paths.push_back(leaf.place.path.text());
    }
    return paths;
  };
  CHECK(picked("a*") == Paths{"a*"});
  CHECK(picked("a?") == Paths{"a*", "ab"});
  CHECK(picked("c") == Paths{"c[0].d", "c[1]"});
  CHECK(picked("c[*].d") == Paths{"c[0].d"});
  CHECK_THROWS_AS(picked("z"), UsageError);
}

TEST_CASE("a request may name its signature and its outputs") {
  const Signature usual = {
      "serving_default", {parse_expectation("x:string[-1]")}, {parse_expectation("y:bool")}};
  const Expectation expected = {usual, {"", {usual, {"embed", {parse_expectation("t:int8[-1]")}}}}};
  CHECK(checked_against(R"({"signature_name": "embed", "instances": [1]})", expected).empty());
  CHECK(checked_against(R"({"signature_name": "embd", "instances": ["a"]})", expected) ==
        "error[unknown-field] signature_name");
  CHECK(checked_against(R"({"inputs": ["a"], "output_filter": ["z"]})", expected) ==
        "error[unknown-field] output_filter");
}

TEST_CASE("a signature checks names, dtypes and shapes") {
  CHECK(checked(R"({"instances": [[1, 2]]})", {"x:float32[-1,2]"}).empty());
  CHECK(checked(R"({"instances": [1, 2]})", {"x:float32[-1,2]"}) == "error[shape-mismatch]");
  CHECK(checked(R"({"instances": ["a"]})", {"x:float32[-1]"}) == "error[dtype-mismatch]");
  CHECK(checked(R"({"inputs": {"y": 1}})", {"x:int8[]"}) ==
        "error[unexpected-input] y; error[missing-input]");
  CHECK(checked(R"({"inputs": {"a": [1], "b": [1, 2]}})", {"a:int8[n]", "b:int8[n]"}) ==
        "error[shape-mismatch] b");
  CHECK(checked(R"({"inputs": {"a": [1, 2, 3]}})", {"a:int8[-1]"}, 2) == "error[shape-mismatch] a");
  CHECK(checked(R"({"inputs": [{"intVal": [1]}, {"intVal": [1]}]})", {"a:int32", "b:bool"}) ==
        "error[dtype-mismatch] inputs[1]");
  CHECK(checked(R"({"inputs": {"x:0": {"b64": ""}}})", {"x:0:string[]"}).empty());
}

}  // namespace tenvert::test
