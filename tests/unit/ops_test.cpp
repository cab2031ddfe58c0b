#include <cfloat>
#include <cmath>

#include "base/usage_error.h"
#include "ops/compare/compare.h"
#include "ops/edit/cast.h"
#include "ops/select.h"
#include "ops/stats/distribution.h"
#include "support/helpers.h"

namespace tenvert::test {
namespace {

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

}  // namespace tenvert::test
