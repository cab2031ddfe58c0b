#include "report/server_rules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "report/table.h"

namespace tenvert {
namespace {

std::string describe_transport(std::string_view name, const Transport& transport) {
  std::vector<std::string_view> requests(transport.requests.begin(), transport.requests.end());
  std::erase(requests, "");
  const SizeLimit& limit = transport.limit;
  return fmt::format("{} takes {}\n  dtypes: {}\n  size limit: {}\n", name,
                     fmt::join(requests, ", "), describe_dtypes(transport),
                     limit.bytes ? fmt::format("{} ({}: {})", human_size(*limit.bytes),
                                               evidence_word(limit.evidence), limit.source)
                                 : "none found");
}

}  // namespace

std::string answer_word(Answer answer) {
  return std::array{"", "taken", "changed", "refused"}.at(static_cast<size_t>(answer));
}

std::string evidence_word(Evidence evidence) {
  return std::array{"read", "run", "inferred"}.at(static_cast<size_t>(evidence));
}

std::string describe_dtypes(const Transport& transport) {
  if (transport.dtypes == kAllDTypes) return "any";
  std::vector<std::string_view> dtypes;
  for (const DTypeInfo& each : all_dtypes()) {
    if (transport.dtypes.contains(each.dtype) && !(kBasicDTypes | kTextDTypes).contains(each.dtype))
      dtypes.push_back(each.name);
  }
  return fmt::format("bool, integers{}, {}{}float32, float64, text",
                     transport.dtypes.contains(DType::kUint16) ? "" : " but uint16",
                     fmt::join(dtypes, ", "), dtypes.empty() ? "" : ", ");
}

std::string describe_server(const Server& server, const Style& style) {
  std::vector<Row> rows;
  for (const ServerRule& rule : all_server_rules()) {
    const auto& [answer, evidence, source] = server.behavior(rule.topic);
    if (answer == Answer::kDoesNotApply) continue;
    rows.push_back({{std::string(rule.text)},
                    {answer_word(answer)},
                    {evidence_word(evidence)},
                    {std::string(source)}});
  }
  return fmt::format(
      "{}: what {} does with a request\n\n{}{}\n{}\n"
      "Sources are in {}. read: from its source; run: that code was also run;\n"
      "inferred: follows from other facts, and is unconfirmed.\n",
      style.paint(Color::kBold, server.name), server.title, describe_transport("REST", server.rest),
      describe_transport("gRPC", server.grpc),
      render_table({{"CASE"}, {"IS"}, {"KNOWN"}, {"SOURCE"}}, rows, style), server.repository);
}

}  // namespace tenvert
