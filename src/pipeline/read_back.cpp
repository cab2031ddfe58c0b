#include "pipeline/read_back.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "formats/table.h"
#include "ops/compare/compare.h"
#include "pipeline/detect.h"
#include "pipeline/source.h"

namespace tenvert {
namespace {

constexpr size_t kMostReadBack = size_t{64} << 10;

// A later command that reads a user's message is given the .proto again.
ReadOptions later_options(Format format) {
  if (!format.schema->is_users()) return {};
  return {.message = {std::shared_ptr<void>(), format.schema}};
}

std::optional<std::vector<Leaf>> tensors_in(const Source& source) {
  Findings findings;
  const Document document = read_all(source, {.keeps_ragged = true}, findings);
  if (!source.read || findings.has_errors()) return std::nullopt;
  return compared_leaves(document.root);
}

}  // namespace

void warn_of_ambiguity(Format format, Findings& findings) {
  findings.warn(Rule::kAmbiguousFormat, {},
                "nothing in the output tells that it is " + name_of(format),
                Hint("read it with {}", Option{Flag::kFrom, name_of(format)}));
}

bool may_go_undetected(const Document& document, Format format) {
  const Schema& schema = *format.schema;
  // The length of a short message may pass for the tag of a field, whatever follows it.
  const bool states_types =
      schema.message.value().states_types && format.encoding != Encoding::kDelimited;
  size_t size = 0;
  bool is_typed = false;
  for_each_terminal(document.root, {}, [&](const Node& node, const Path&) {
    if (size > kMostReadBack) return;
    if (node.is<JsonText>()) size += node.get<JsonText>()->text.size();
    if (node.is<Opaque>()) size += node.get<Opaque>()->bytes.count();
    const Tensor* const values = node.values();
    if (values == nullptr) return;
    is_typed = is_typed || (states_types && values->count() > 1);
    size += values->count() > kMostReadBack ? values->count() : values->nbytes();
  });
  return !is_typed && size <= kMostReadBack;
}

void warn_unless_detected(const Emitter& output, Format format, Findings& findings) {
  Input input = {"-", SharedBytes::own(emit_to_string(output))};
  Findings faults;
  const Source detected = identify(input, later_options(format), faults);
  if (detected.read && detected.format.schema == format.schema &&
      detected.format.encoding == format.encoding)
    return;
  const auto found = tensors_in(detected);
  const auto written = tensors_in(identify(input, {.from = format}, faults));
  if (found && written && std::ranges::equal(*found, *written, [&](const Leaf& a, const Leaf& b) {
        // As in `diff`, the name of a lone tensor does not count, but a list around it does.
        const bool is_listed_alike =
            a.place.path.text().ends_with(']') == b.place.path.text().ends_with(']');
        return ((found->size() == 1 && is_listed_alike) || a.place.path == b.place.path) &&
               identical(a.tensor, b.tensor);
      })) {
    return;
  }
  warn_of_ambiguity(format, findings);
}

void warn_unless_framing_shows(const SharedBytes& output, Format format, Findings& findings) {
  Format detected;
  Findings().attempt([&] { detected = detect_file({"-", output}, later_options(format)); });
  if (detected.encoding != format.encoding) warn_of_ambiguity(format, findings);
}

}  // namespace tenvert
