#include "pipeline/checks.h"

#include <fmt/format.h>

#include "base/text.h"
#include "checks/signature_check.h"
#include "formats/table.h"
#include "ops/select.h"
#include "pipeline/writer.h"

namespace tenvert {
namespace {

std::optional<size_t> encoded_size(Entry entry, Format format) {
  bool is_whole = true;
  for_each_terminal(entry.document.root, "", [&](const Node& node, const std::string&) {
    is_whole = is_whole && !node.is<Invalid>();
  });
  if (!is_whole) return std::nullopt;
  // Writing would change it.
  entry.message.reset();
  // One line of a list is one document, and not its rows.
  if (format.encoding == Encoding::kJsonl) format.encoding = Encoding::kJson;
  Findings findings;
  Emitter emit;
  findings.attempt([&] { emit = encode(std::move(entry), {format}, findings); });
  return findings.has_errors() ? std::nullopt : std::optional(emitted_size(emit));
}

std::string size_help(const Entry& entry, Format format, size_t limit) {
  const Schema* const schema = format.schema->message ? format.schema : find_schema("tf-request");
  const bool is_text = format.encoding != Encoding::kPb && format.encoding != Encoding::kOwn;
  const auto binary = is_text ? encoded_size(entry, {schema, Encoding::kPb}) : std::nullopt;
  if (!binary) return "split the batch, or use a narrower dtype";
  return fmt::format("in binary, as {}:pb, it would take {}{}", schema->name, human_size(*binary),
                     *binary > limit ? ", which is still too much; split the batch" : "");
}

std::string exact_size(size_t bytes) {
  return bytes < 1024 ? counted(bytes, "byte")
                      : fmt::format("{} ({})", human_size(bytes), counted(bytes, "byte"));
}

}  // namespace

void Checks::check_tensors(const Document& document, Findings& findings) const {
  if (expected) check_signature(document, *expected, findings);
}

void Checks::check_size(const Entry& entry, Format format, size_t size, Findings& findings) const {
  if (!max_size || size <= *max_size) return;
  findings.error(Rule::kTooLarge, {"", entry.index ? entry.document.root.offset : std::nullopt},
                 fmt::format("the request takes {}, and the limit is {}", exact_size(size),
                             exact_size(*max_size)),
                 size_help(entry, format, *max_size));
}

void Checks::check_item_size(const Entry& entry, Format format, Findings& findings) const {
  if (max_size) check_size(entry, format, encoded_size(entry, format).value_or(0), findings);
}

void validate(const Source& source, size_t file_size, const ReadOptions& options,
              const Checks& checks, Findings& findings) {
  if (!source.read) return;
  ReadOptions batched = options;
  batched.in_batches = !checks.max_size;
  source.read(batched, findings, [&](Entry entry, Findings& own) {
    report_unreadable(entry.document.root, own);
    checks.check_tensors(entry.document, own);
    if (!source.is_list) return checks.check_size(entry, source.format, file_size, own);
    if (file_size > checks.max_size.value_or(SIZE_MAX))
      checks.check_item_size(entry, source.format, own);
  });
}

}  // namespace tenvert
