#include "formats/vertex/parameters.h"

#include <set>

#include "document/nested_lists.h"
#include "encoding/json/node_reader.h"

namespace tenvert::vertex {
namespace {

Node read_parameter(Bytes text, const Path& path, Findings& findings) {
  JsonTree tree(text);
  const JsonValue value = tree.parse(0, text.size()).value;
  if (value.is_null()) return {Invalid{}};
  Findings faults;
  Node node = NodeReader(tree, kServerDialect, {}, faults).read(value, path);
  for (const Finding& fault : faults.all()) {
    if (fault.severity != Severity::kError) continue;
    findings.warn(Rule::kLossy, {fault.place.path},
                  "a Vertex tensor has no place for this parameter: " + fault.message);
  }
  accept_ragged(node);
  update_nodes(node, [](Node& inner) {
    if (inner.is<Rows>() || inner.is<Ragged>()) inner.value = as_nested_lists(inner);
  });
  return node;
}

}  // namespace

Node parameters_as_tensors(Node parameters, Findings& findings) {
  update_terminals(parameters, "parameters", [&](Node& node, const Path& path) {
    if (node.is<JsonText>()) node = read_parameter(node.get<JsonText>()->text, path, findings);
  });
  if (auto* const members = parameters.get<Struct>()) {
    std::set<std::string> seen;
    std::erase_if(*members, [&](const Member& member) {
      if (member.node.is<Invalid>()) return true;
      if (seen.insert(member.name).second) return false;
      findings.warn(Rule::kLossy, {member_path("parameters", member.name)},
                    "the parameter is repeated, and the first is kept");
      return true;
    });
  }
  return parameters;
}

}  // namespace tenvert::vertex
