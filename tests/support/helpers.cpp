#include "support/helpers.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "base/text.h"
#include "pipeline/convert.h"
#include "tensor/convert.h"
#include "tensor/scalar.h"

namespace tenvert::test {

std::string said(const Findings& findings) {
  std::vector<std::string> lines;
  for (const Finding& finding : findings.all()) {
    lines.push_back(fmt::format(
        "{}[{}]{}{}", finding.severity == Severity::kError ? "error" : "warning",
        info(finding.rule).id, finding.place.path.empty() ? "" : " ", finding.place.path));
  }
  return fmt::format("{}", fmt::join(lines, "; "));
}

std::string Outcome::said() const { return test::said(findings); }

std::string Outcome::held() const {
  if (findings.has_errors()) return said();
  std::vector<std::string> lines;
  for (const auto& [place, tensor] : tensors()) {
    std::string line =
        (place.path.empty() ? "" : place.path.text() + " ") + tensor.type().describe();
    for (size_t i = 0; i < tensor.count(); ++i) line += " " + format_scalar(element_at(tensor, i));
    lines.push_back(line);
  }
  return fmt::format("{}", fmt::join(lines, "; "));
}

Outcome read(Bytes bytes, const ReadOptions& options) { return {fuzz::WholeFile(bytes, options)}; }

Outcome read_as(Bytes bytes, std::string_view format) {
  return read(bytes, {.from = parse_format(format)});
}

std::string write(const Document& document, Format format, Findings& findings,
                  const WriteOptions& options) {
  Emitter emit;
  findings.attempt([&] { emit = encode({document}, {format, options}, findings); });
  return findings.has_errors() ? "" : emit_to_string(emit);
}

std::string convert(Bytes bytes, std::string_view format, const WriteOptions& options) {
  Input input = {"-", SharedBytes::own(std::string(bytes))};
  const Format to = complete_encoding(parse_format(format), "-");
  Findings findings;
  const Source source = identify(input, {}, findings);
  if (!source.read) return said(findings);
  const Operand operand = {std::nullopt, "tensor", &source, &findings};
  ConversionPlan plan = {.target = {to, options}};
  const Emitter emit = tenvert::convert({&operand, 1}, plan, findings);
  if (!findings.all().empty()) return said(findings);
  std::string output = emit_to_string(emit);
  if (is_json(to.encoding.value()) && output.ends_with('\n')) output.pop_back();
  return output;
}

std::string hex(std::string_view digits) {
  std::string bytes;
  for (const std::string_view pair : split(digits, ' '))
    bytes += static_cast<char>(std::stoi(std::string(pair), nullptr, 16));
  return bytes;
}

std::string testdata(std::string_view name) {
  return std::string(open_input(fmt::format("{}/{}", TESTDATA, name)).bytes());
}

Tensor random_tensor(DType dtype, const Shape& shape, std::mt19937_64& random) {
  const TensorType type(dtype, shape);
  if (is_text(dtype)) {
    const std::vector<std::string> words = {"a",        "", "12", "NaN", "\"\\\n", "é\xe2\x82\xac",
                                            {"x\0y", 3}};
    std::vector<std::string> elements(type.count());
    for (std::string& element : elements)
      element = words[random() % words.size()] + (dtype == DType::kBytes ? "\xff" : "");
    return Tensor::of_text(type, std::move(elements));
  }
  const unsigned bits = dtype == DType::kBool ? 1 : std::min(info(dtype).bits, 8U);
  std::string storage;
  while (storage.size() < type.storage_size()) {
    std::string element(item_size(dtype), '\0');
    for (char& byte : element) byte = static_cast<char>(random() % (1U << bits));
    const Tensor parts = components({TensorType(dtype, {}), SharedBytes::own(element)});
    const auto is_nan = [&](size_t i) { return std::isnan(to_double(element_at(parts, i))); };
    if (!is_nan(0) && !is_nan(parts.count() - 1)) storage += element;
  }
  return {type, SharedBytes::own(std::move(storage))};
}

std::string error_of(const std::function<void()>& step) {
  Findings findings;
  return findings.attempt(step) ? "" : std::string(info(findings.all().at(0).rule).id);
}

}  // namespace tenvert::test
