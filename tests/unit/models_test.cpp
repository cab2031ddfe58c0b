#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "base/usage_error.h"
#include "models/changes.h"
#include "models/draws.h"
#include "models/expect.h"
#include "models/shape_fit.h"
#include "models/signature_changes.h"
#include "models/signature_check.h"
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

std::vector<TensorSpec> specs(std::initializer_list<std::string_view> texts) {
  std::vector<TensorSpec> parsed;
  for (const std::string_view text : texts) parsed.push_back(parse_expectation(text));
  return parsed;
}

// Each change as "breaks PATH" or "keeps PATH", joined by "; ".
std::string effects(std::span<const Change> changes) {
  std::vector<std::string> lines;
  for (const Change& change : changes)
    lines.push_back(fmt::format("{} {}", change.is_breaking() ? "breaks" : "keeps", change.path));
  return fmt::format("{}", fmt::join(lines, "; "));
}

std::string effects(const Signature& old, const Signature& signature) {
  return effects(signature_changes(old, signature, {}));
}

}  // namespace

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

TEST_CASE("a shape fits where its fixed sizes agree") {
  const std::vector<Dimension> wanted = {kAnySize, "seq", 3};
  CHECK(shape_fits(Shape{8, 0, 3}, wanted));
  CHECK(shape_fits(Shape{8, 5, kAnySize}, wanted));
  CHECK_FALSE(shape_fits(Shape{8, 5, 4}, wanted));
  CHECK_FALSE(shape_fits(Shape{5, 3}, wanted));
}

TEST_CASE("a caller survives a wider input and a narrower output") {
  const auto narrow = specs({"x:float32[2,3]"});
  const auto wide = specs({"x:float32[-1,3]"});
  CHECK(effects({.inputs = wide}, {.inputs = wide}) == "");
  CHECK(effects({.inputs = narrow}, {.inputs = wide}) == "keeps inputs.x");
  CHECK(effects({.inputs = wide}, {.inputs = narrow}) == "breaks inputs.x");
  CHECK(effects({.outputs = wide}, {.outputs = narrow}) == "keeps outputs.x");
  CHECK(effects({.outputs = narrow}, {.outputs = wide}) == "breaks outputs.x");
}

TEST_CASE("a new input breaks a caller unless it is optional") {
  const Signature old = {.inputs = specs({"x:float32[3]"})};
  Signature signature = {.inputs = specs({"x:float32[3]", "mask:bool[3]"})};
  CHECK(effects(old, signature) == "breaks inputs.mask");
  signature.inputs[1].optional = true;
  CHECK(effects(old, signature) == "keeps inputs.mask");
}

TEST_CASE("a new constraint between two sizes breaks a caller") {
  const Signature unbound = {.inputs = specs({"a:int64[n]", "b:int64[m]"})};
  const Signature bound = {.inputs = specs({"a:int64[n]", "b:int64[n]"})};
  CHECK(effects(unbound, bound) == "keeps inputs.b; breaks inputs.b");
  CHECK(effects(bound, unbound) == "keeps inputs.b");
}

TEST_CASE("only a smaller largest batch breaks a caller") {
  CHECK(effects({.max_batch = 8}, {.max_batch = 4}) == "breaks max_batch");
  CHECK(effects({.max_batch = 4}, {.max_batch = 8}) == "keeps max_batch");
}

TEST_CASE("of a model's changes, only the breaking ones are findings") {
  const Model old = {.signatures = {{.name = "serving_default"}, {.name = "embed"}}};
  const Model model = {.signatures = {{.name = "serving_default"}, {.name = "rank"}}};
  const std::vector<Change> changes = changes_since(old, model, std::nullopt);
  CHECK(effects(changes) == "breaks embed; keeps rank");
  Findings findings;
  report_breaking(changes, findings);
  CHECK(said(findings) == "error[breaking-change] embed");
  CHECK(changes_since(old, model, "serving_default").empty());
  CHECK_THROWS_AS(changes_since(old, model, "absent"), UsageError);
}

TEST_CASE("sampled requests differ until their values run out") {
  // Three elements of two choices spell eight requests.
  std::set<std::vector<uint64_t>> seen;
  for (uint64_t number = 0; number <= 8; ++number) {
    RequestDraws request(number);
    const Draws draws = request.next(7, 3, 2);
    CHECK(seen.insert({draws.at(0), draws.at(1), draws.at(2)}).second == (number < 8));
    CHECK(request.repeats_an_earlier() == (number == 8));
  }
}

}  // namespace tenvert::test
