#include "cli/checks.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <cmath>

#include "base/text.h"
#include "cli/loading.h"
#include "formats/table.h"
#include "formats/tensorflow/tensorflow.h"
#include "formats/write.h"
#include "ops/expect.h"
#include "ops/signature_check.h"

namespace tenvert {
namespace {

std::optional<size_t> encoded_size(Document document, Format format) {
  bool is_whole = true;
  for_each_terminal(document.root, "", [&](const Node& node, const std::string&) {
    is_whole = is_whole && !node.is<Invalid>();
  });
  if (!is_whole) return std::nullopt;
  // Writing changes the message that a document keeps.
  document.edited = true;
  Findings findings;
  Emitter emit;
  findings.attempt([&] { emit = prepare_output({{std::move(document)}}, format, {}, findings); });
  return findings.has_errors() ? std::nullopt : std::optional(emitted_size(emit));
}

std::string size_help(const Document& document, Format format, size_t limit) {
  const Schema* const schema = format.schema->message ? format.schema : &kTfRequest;
  const bool is_text = format.encoding != Encoding::kPb && format.encoding != Encoding::kOwn;
  const auto binary = is_text ? encoded_size(document, {schema, Encoding::kPb}) : std::nullopt;
  if (!binary) return "split the batch, or use a narrower dtype";
  return fmt::format("in binary, as {}:pb, it would take {}{}", schema->name, human_size(*binary),
                     *binary > limit ? ", which is still too much; split the batch" : "");
}

std::string exact_size(size_t bytes) {
  return bytes < 1024 ? counted(bytes, "byte")
                      : fmt::format("{} ({})", human_size(bytes), counted(bytes, "byte"));
}

}  // namespace

Checks::Checks(const Arguments& arguments) {
  if (arguments.max_size) max_size_ = parse_size(*arguments.max_size);
  if (arguments.signature_name && !arguments.signature)
    throw Failure("--signature-name needs --signature");
  if (arguments.signature && !arguments.expect.empty())
    throw Failure("give --signature or --expect, not both");
  if (arguments.signature) {
    const Loaded file = load_model(*arguments.signature);
    if (!file.usable()) file.print_all();
    if (!file.usable() || !file.reading.model)
      throw Failure("there is no signature to check against");
    const Model& model = *file.reading.model;
    expected_ = {choose_signature(model, arguments.signature_name),
                 arguments.signature_name ? Model() : model};
  }
  for (const std::string& text : arguments.expect) {
    if (!expected_) expected_ = {Signature{.either_side = true}};
    std::vector<TensorSpec>& inputs = expected_->usual.inputs;
    const TensorSpec spec = parse_expectation(text);
    if (!spec.name.empty() && std::ranges::count(inputs, spec.name, &TensorSpec::name) > 0) {
      throw Failure("--expect names " + quote(spec.name) + " twice");
    }
    inputs.push_back(spec);
  }
}

void Checks::check_tensors(const Contents& contents, Findings& findings) const {
  if (expected_) check_signature(contents, *expected_, findings);
}

void Checks::check_size(const Contents& contents, Format format,
                        const std::function<size_t()>& size, Findings& findings) const {
  if (!max_size_) return;
  const size_t whole = size();
  for (size_t i = 0; i < contents.documents.size() && whole > *max_size_; ++i) {
    const Document& document = contents.documents[i];
    const size_t own = contents.stream ? encoded_size(document, format).value_or(0) : whole;
    if (own <= *max_size_) continue;
    findings.error(Rule::kTooLarge,
                   {contents.prefix(i), contents.stream ? document.root.offset : std::nullopt},
                   fmt::format("the request takes {}, and the limit is {}", exact_size(own),
                               exact_size(*max_size_)),
                   size_help(document, format, *max_size_));
  }
}

size_t parse_size(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string unit = lowercase(trim(text.substr(digits)));
  const size_t power = unit.empty() ? 0 : std::string_view("bkmgt").find(unit[0]);
  const std::string rest = unit.empty() ? "" : unit.substr(1);
  double number = 0;
  if (!absl::SimpleAtod({text.data(), digits}, &number) || power == std::string_view::npos ||
      !(rest.empty() || (power > 0 && (rest == "b" || rest == "ib" || rest == "i")))) {
    throw Failure("--max-size takes a size, found " + quote(text),
                  "write it as in 1.5MiB, 10MB or 20000");
  }
  return static_cast<size_t>(
      std::min(number * std::pow(rest == "b" ? 1000.0 : 1024.0, power), 0x1p62));
}

}  // namespace tenvert
