// A GraphDef, or the MetaGraphDef of a .meta file, recognized by its nodes without any descriptor.

#include <algorithm>
#include <cctype>
#include <optional>

#include "base/text.h"
#include "formats/common/records.h"
#include "formats/tensorflow/constants.h"
#include "formats/tensorflow/tensorflow.h"

namespace tenvert {
namespace tf {
namespace {

// The next record, even if it is cut.
std::optional<WireRecord> next_or_cut(WireReader& reader, bool& is_done) {
  if (is_done) return std::nullopt;
  if (auto record = reader.next()) return record;
  is_done = true;
  return reader.cut_record();
}

bool is_op_name(Bytes name) {
  return !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '>';
  });
}

enum class NodeLooks : uint8_t { kOther, kPossible, kSure };

// Any message may have two strings, but hardly an attribute that names a type as well.
NodeLooks looks_of_node(Bytes node) {
  enum : uint8_t { kName = 1, kOp, kAttribute = 5 };
  WireReader reader(node);
  bool is_done = false;
  const auto name = next_or_cut(reader, is_done);
  const auto op = next_or_cut(reader, is_done);
  if (!name || !op || part_number(*name) != kName || part_number(*op) != kOp ||
      !is_op_name(op->payload))
    return NodeLooks::kOther;
  while (const auto record = next_or_cut(reader, is_done)) {
    if (record->type != WireType::kLength) return NodeLooks::kOther;
    for (const Bytes start : {"\n\5dtype\x12\2\x30", "\n\1T\x12\2\x30", "\n\5value\x12"}) {
      if (record->number == kAttribute && record->payload.starts_with(start))
        return NodeLooks::kSure;
    }
  }
  return NodeLooks::kPossible;
}

bool starts_with_nodes(Bytes graph) {
  WireReader reader(graph);
  bool is_done = false;
  while (const auto node = next_or_cut(reader, is_done)) {
    const NodeLooks looks =
        part_number(*node) == 1 ? looks_of_node(node->payload) : NodeLooks::kOther;
    if (looks != NodeLooks::kPossible) return looks == NodeLooks::kSure;
  }
  return false;
}

std::optional<GraphFile> kind_of_binary(Bytes bytes) {
  if (!bytes.starts_with('\n') && !bytes.starts_with('\x12')) return std::nullopt;
  if (starts_with_nodes(bytes)) return GraphFile::kGraph;
  WireReader reader(bytes);
  bool is_done = false;
  auto part = next_or_cut(reader, is_done);
  if (part && part_number(*part) == 1) part = next_or_cut(reader, is_done);
  if (part && part_number(*part) == 2 && starts_with_nodes(part->payload))
    return GraphFile::kMetaGraph;
  return std::nullopt;
}

std::optional<GraphFile> kind_of_text(Bytes text) {
  constexpr size_t kStartSize = 4096;
  Bytes start = trim(text.substr(0, kStartSize));
  while (start.starts_with('#'))
    start = trim(start.substr(std::min(start.find('\n'), start.size())));
  const auto opens = [&](Bytes field) {
    return start.starts_with(field) && trim(start.substr(field.size())).find_first_of("{:<") == 0;
  };
  if (opens("meta_info_def") || opens("graph_def")) return GraphFile::kMetaGraph;
  const bool has_op = start.find("op:") != Bytes::npos;
  if (opens("node") ? has_op : opens("library") && start.find("signature") != Bytes::npos)
    return GraphFile::kGraph;
  return std::nullopt;
}

bool is_graph_file(const Input& input, const ReadOptions& options) {
  return !options.message && (kind_of_binary(input.bytes()) || kind_of_text(input.bytes()));
}

Document read_graph_file(const ReadContext& context) {
  const Bytes bytes = context.input.bytes();
  const auto binary = kind_of_binary(bytes);
  const bool is_text = !binary && looks_like_text(bytes);
  GraphContents graph = read_constants(
      (is_text ? kind_of_text(bytes) : binary).value_or(GraphFile::kGraph), is_text, context);
  return {.root = {std::move(graph.constants)}, .fields = {std::move(graph.summary)}};
}

}  // namespace
}  // namespace tf

constexpr Schema kTfGraph = {
    .name = "tf-graph",
    .description = "The constants of a TensorFlow graph, binary or text; read only",
    .capabilities = {Layout::kNamed, kAllDTypes},
    .extensions = {".meta"},
    .is_certain = tf::is_graph_file,
    .file = FileCodec{tf::read_graph_file},
};

}  // namespace tenvert
