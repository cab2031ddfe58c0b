#include <nlohmann/json.hpp>
#include <stdexcept>

#include "base/text.h"
#include "encoding/json/number_reader.h"
#include "encoding/json/tree.h"
#include "fuzz/harnesses.h"

namespace tenvert::fuzz {
namespace {

void flatten(const nlohmann::json& value, std::vector<const nlohmann::json*>& scalars) {
  if (!value.is_array()) return scalars.push_back(&value);
  for (const nlohmann::json& item : value) flatten(item, scalars);
}

void compare_numbers(const JsonValue& run, Bytes text, const nlohmann::json& expected) {
  std::vector<const nlohmann::json*> scalars;
  flatten(expected, scalars);
  if (scalars.size() != run.run().count || std::ssize(expected) != run.run().shape[0]) {
    throw std::logic_error("the run has the wrong size");
  }
  std::vector<double> values(scalars.size());
  read_numbers({&run, 1}, DType::kFloat64, false, text, reinterpret_cast<char*>(values.data()));
  for (size_t i = 0; i < values.size(); ++i) {
    if (scalars[i]->is_number() && scalars[i]->get<double>() != values[i])
      throw std::logic_error("a number differs");
  }
}

}  // namespace

void require_json(Bytes report) {
  for (const Bytes line : report.starts_with("{\n") ? std::vector{report} : split(report, '\n'))
    require(line.empty() || nlohmann::json::accept(line), "a JSON report is JSON", report);
}

bool compare_with_nlohmann(Bytes text, size_t cut_spacing) {
  // We take bare NaN and Infinity. nlohmann skips a byte order mark, and stops at a zero byte.
  if (text.find_first_of(Bytes("NI\0", 3)) != Bytes::npos || bom_length(text) > 0) return false;
  nlohmann::json expected;
  bool is_json = true;
  try {
    expected = nlohmann::json::parse(text);
  } catch (const nlohmann::json::parse_error&) {
    is_json = false;
  } catch (const nlohmann::json::out_of_range&) {
    return false;  // a number beyond double, which is a matter of its dtype for us
  }
  JsonTree tree(text, cut_spacing);
  Findings findings;
  JsonTree::Parsed parsed = {};
  findings.attempt([&] { parsed = tree.parse(0, text.size()); });
  tree.check_unread(findings);
  if (findings.has_errors() && findings.all()[0].rule == Rule::kLimit) return false;
  if (is_json != (!findings.has_errors() && trim(text.substr(parsed.end)).empty())) {
    throw std::logic_error(is_json ? "JSON was refused" : "bad JSON was taken");
  }
  if (is_json && parsed.value.is_run()) compare_numbers(parsed.value, text, expected);
  return is_json;
}

}  // namespace tenvert::fuzz
