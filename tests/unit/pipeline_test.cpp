#include <array>

#include "base/usage_error.h"
#include "models/expect.h"
#include "pipeline/batch_limits.h"
#include "pipeline/coverage.h"
#include "pipeline/value_rules.h"
#include "support/helpers.h"

namespace tenvert::test {
namespace {

Unread unread_part(Unread::Kind kind, const std::string& bytes) {
  return {kind, "part", "a part", {}, [bytes] { return SharedBytes::own(std::string(bytes)); }};
}

std::string broken_rules(const ValueRules& rules, Bytes body) {
  const Outcome outcome = read(body);
  Findings findings;
  rules.check(outcome.entries.at(0), outcome.source.json, findings);
  return said(findings);
}

}  // namespace

TEST_CASE("the most rows within a size limit are found in a few measurements") {
  constexpr size_t kRows = 100'000;
  for (const size_t answer : {0U, 1U, 2U, 777U, 99'999U, 100'000U}) {
    for (const size_t guess : {1U, 500U, 100'000U}) {
      CAPTURE(answer);
      CAPTURE(guess);
      size_t measurements = 0;
      // Later rows are longer, so a straight line misses the answer.
      const auto size_of = [&](size_t rows) {
        ++measurements;
        return 20 + rows * rows;
      };
      CHECK(most_rows_within(20 + answer * answer, kRows, guess, size_of) == answer);
      CHECK(measurements < 40);
    }
  }
}

TEST_CASE("a model's batch is its limit, its fixed first size, or one step of a sequence") {
  const auto batch_of = [](const Signature& signature) {
    const ModelBatch batch = model_batch({signature}, {}).value_or(ModelBatch{0, false});
    return std::pair(batch.rows, batch.is_fixed);
  };
  using Batch = std::pair<size_t, bool>;
  CHECK(batch_of({.max_batch = 8}) == Batch(8, false));
  CHECK(batch_of({.max_batch = 8, .sequences = Signature::Sequences::kNamed}) == Batch(1, false));
  CHECK(batch_of({.inputs = {parse_expectation("x:float32[4,3]")}}) == Batch(4, true));
  CHECK(batch_of({.inputs = {parse_expectation("x:float32[-1,3]")}}) == Batch(0, false));
}

TEST_CASE("unread values are an error, and an unread tensor file is a warning") {
  const auto reported = [](Unread::Kind kind) {
    Findings findings;
    report_unread(std::array{unread_part(kind, "")}, findings);
    return said(findings);
  };
  CHECK(reported(Unread::Kind::kValues) == "error[unread] part");
  CHECK(reported(Unread::Kind::kTensorFile) == "warning[unread]");
  CHECK(reported(Unread::Kind::kModelFile) == "");
}

TEST_CASE("diff compares unread parts by their bytes") {
  const std::array one = {unread_part(Unread::Kind::kBytes, "1")};
  const std::array two = {unread_part(Unread::Kind::kBytes, "2")};
  const auto compared = [](std::span<const Unread> a, std::span<const Unread> b) {
    Findings findings;
    CHECK(compare_unread(a, b, findings).empty());
    return said(findings);
  };
  CHECK(compared(one, one) == "");
  CHECK(compared(one, two) == "error[unread]");
  CHECK(compared(one, {}) == "error[unread]");
  CHECK(compared({}, one) == "error[unread]");
}

TEST_CASE("a model's file that differs is metadata, and no error") {
  Findings findings;
  CHECK(compare_unread(std::array{unread_part(Unread::Kind::kModelFile, "1")},
                       std::array{unread_part(Unread::Kind::kModelFile, "2")},
                       findings) == std::vector<std::string>{"part"});
  CHECK(said(findings) == "");
}

TEST_CASE("a range holds for the tensors that it names, and must name one") {
  const ValueRules rules(false, std::array<std::string, 1>{"a:0..9"});
  CHECK(broken_rules(rules, R"({"instances": [{"b": 10}]})") == "");
  CHECK_THROWS_AS(rules.require_matches(), UsageError);
  CHECK(broken_rules(rules, R"({"instances": [{"a": [0, 9], "b": 10}]})") == "");
  CHECK_NOTHROW(rules.require_matches());
  CHECK(broken_rules(rules, R"({"instances": [{"a": [0, 10]}]})") ==
        "error[out-of-bounds] a[0, 1]");
}

}  // namespace tenvert::test
