#include "pipeline/parts.h"

#include <utility>

#include "base/text.h"

namespace tenvert {

Parts::Part& Parts::open(const std::filesystem::path& path, Format from) {
  Part& part = parts_.emplace_back(Part{open_input(path), {}, Findings()});
  ReadOptions options = options_;
  options.from = from;
  part.source = identify(part.input, options, part.findings);
  return part;
}

std::optional<Document> Parts::read(Part& part, const std::string& name, Findings& findings) {
  Document document;
  if (part.source.is_list) {
    document = read_all(part.source, {}, part.findings);
  } else if (part.source.read) {
    part.source.read({}, part.findings,
                     [&](Entry entry, Findings&) { document = std::move(entry.document); });
  }
  for (Finding finding : part.findings.all()) {
    finding.place.offset.reset();
    // A checkpoint's own findings name its parts already.
    if (!std::exchange(finding.names_part, true))
      finding.message = "in " + quote(name) + ", " + finding.message;
    findings.add(std::move(finding));
  }
  if (part.findings.has_errors()) return std::nullopt;
  forget_offsets(document.root);
  for (Member& sibling : document.siblings) forget_offsets(sibling.node);
  return document;
}

}  // namespace tenvert
