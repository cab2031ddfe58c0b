#include "formats/plain/lines.h"

#include <algorithm>
#include <atomic>

#include "base/text.h"
#include "encoding/json/number_token.h"
#include "formats/body.h"
#include "tensor/convert.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

constexpr size_t kPieceSize = size_t{256} << 10;

// As an integer it is 0, and as a float -0.0.
bool has_minus_zero(Bytes text) {
  for (size_t at = text.find("-0"); at != Bytes::npos; at = text.find("-0", at + 2)) {
    if (word_at(text, at).size() == 2) return true;
  }
  return false;
}

// Joins the trees that the pieces of a file gave, if they agree.
class Joiner {
 public:
  explicit Joiner(Bytes text) : text_(text) {}

  std::optional<Node> join(const std::vector<const Node*>& parts) {
    Node joined = *parts[0];
    const auto differs = [&](const Node* part) {
      return part == nullptr || part->value.index() != joined.value.index() ||
             width(*part) != width(joined);
    };
    if (std::ranges::any_of(parts, differs)) return std::nullopt;
    if (joined.is<Tensor>()) return join_tensors(parts);
    for (size_t i = 0; i < width(joined); ++i) {
      auto* const members = joined.get<Struct>();
      std::vector<const Node*> children;
      for (const Node* part : parts) {
        children.push_back(members != nullptr
                               ? find_member(*part->get<Struct>(), (*members)[i].name)
                               : &part->get<List>()->items[i]);
      }
      auto child = join(children);
      if (!child) return std::nullopt;
      (members != nullptr ? (*members)[i].node : joined.get<List>()->items[i]) = std::move(*child);
    }
    return joined;
  }

 private:
  static size_t width(const Node& node) {
    if (const auto* const list = node.get<List>()) return list->items.size();
    return node.is<Struct>() ? node.get<Struct>()->size() : 0;
  }

  std::optional<Node> join_tensors(const std::vector<const Node*>& parts) {
    std::vector<Tensor> tensors;
    for (const Node* part : parts) tensors.push_back(*part->get<Tensor>());
    const DType dtype = std::ranges::max(tensors, {}, &Tensor::dtype).dtype();
    const Shape first = tensors[0].shape();
    for (Tensor& tensor : tensors) {
      if (!std::ranges::equal(std::span(first).subspan(1), std::span(tensor.shape()).subspan(1)) ||
          (tensor.dtype() != dtype && !promote(tensor, dtype))) {
        return std::nullopt;
      }
    }
    return Node{concatenated(std::move(tensors)), parts[0]->offset};
  }

  bool promote(Tensor& tensor, DType dtype) {
    if (is_text(tensor.dtype())) {
      tensor = tensor.viewed_as({dtype, tensor.shape()});
      return true;
    }
    if (tensor.dtype() != DType::kInt64 || dtype != DType::kFloat64) return false;
    if (!has_minus_zero_) has_minus_zero_ = has_minus_zero(text_);
    if (*has_minus_zero_ || find_changes(tensor, dtype).changed.count > 0) return false;
    tensor = converted(tensor, dtype);
    return true;
  }

  Bytes text_;
  std::optional<bool> has_minus_zero_;
};

}  // namespace

Node read_lines(const Schema& schema, JsonTree& tree, const JsonDocuments& lines,
                const ReadContext& context) {
  std::vector<JsonValue> rows(lines.entries.size());
  std::ranges::transform(lines.entries, rows.begin(), &JsonDocuments::Entry::value);
  return node_reader(tree, kServerDialect, {.role = schema.role}, context)
      .read_rows({JsonKind::kArray, rows.at(0).offset(), rows.data(), rows.size()},
                 std::string(schema.json->rows_key));
}

std::optional<JsonValue> first_of_many_lines(JsonTree& tree) {
  const Bytes text = tree.text();
  if (text.size() < 4 * kPieceSize) return std::nullopt;
  const size_t end = text.substr(0, text.size() / 2).substr(0, 16 * kPieceSize).find('\n');
  if (end == Bytes::npos || trim(text.substr(end)).empty()) return std::nullopt;
  JsonTree trial(text);
  Findings findings;
  const bool whole = parse_documents(trial, bom_length(text), end, findings).entries.size() == 1;
  if (!whole || findings.has_errors() || starts_with_event(text)) return std::nullopt;
  return tree.parse(bom_length(text), end).value;
}

std::optional<Node> read_sound_lines(const Schema& schema, const ReadContext& context) {
  const Bytes text = context.input.bytes();
  const size_t end = text.find_last_not_of(" \t\r\n") + 1;
  std::vector<size_t> cuts = {bom_length(text)};
  while (cuts.back() < end)
    cuts.push_back(std::min(text.find('\n', cuts.back() + kPieceSize), end));

  std::vector<Node> pieces(cuts.size() - 1);
  std::atomic<bool> sound = true;
  parallel_for(pieces.size(), [&](size_t piece, Scratch&) {
    if (!sound) return;
    JsonTree tree(text);
    Findings findings;
    const JsonDocuments lines = parse_documents(tree, cuts[piece], cuts[piece + 1], findings);
    if (!lines.entries.empty()) {
      pieces[piece] = read_lines(schema, tree, lines, {context.input, context.options, findings});
    }
    tree.check_unread_runs(findings);
    if (!findings.all().empty()) sound = false;
  });
  if (!sound) return std::nullopt;
  std::vector<const Node*> parts(pieces.size());
  std::ranges::transform(pieces, parts.begin(), [](const Node& piece) { return &piece; });
  return Joiner(text).join(parts);
}

}  // namespace tenvert
