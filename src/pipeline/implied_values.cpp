#include "pipeline/implied_values.h"

#include <utility>

#include "base/limits.h"

namespace tenvert {
namespace {

size_t implied_bytes(Document& document) {
  size_t bytes = 0;
  const auto add = [&](const Node& node) {
    if (const Tensor* const values = node.values()) bytes += values->implied_bytes();
  };
  update_nodes(document.root, add);
  for (Member& sibling : document.siblings) update_nodes(sibling.node, add);
  return bytes;
}

}  // namespace

Source::Read limiting_implied_values(Source::Read read) {
  return [read = std::move(read)](Access access, Findings& findings, const EntryVisitor& visit) {
    // A list is processed as it is read. Past this size, the whole list is measured first.
    constexpr size_t kCostlyBytes = size_t{4} << 20;
    size_t total = 0;
    bool is_measured = false;
    read(access, findings, [&](Entry entry, Findings& own) {
      if (total > kMaxImpliedBytes) return;
      if (!is_measured) total += implied_bytes(entry.document);
      if (!is_measured && entry.index && total > kCostlyBytes) {
        is_measured = true;
        total = 0;
        Findings faults;
        faults.attempt([&] {
          read(access, faults,
               [&](Entry each, Findings&) { total += implied_bytes(each.document); });
        });
      }
      if (total > kMaxImpliedBytes) {
        refuse(Rule::kLimit, {},
               "the input's tensors together would take over 2 GiB, which it does not hold",
               "check their shapes");
      }
      visit(std::move(entry), own);
    });
  };
}

}  // namespace tenvert
