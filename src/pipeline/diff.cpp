#include "pipeline/diff.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "document/nested_lists.h"
#include "encoding/json/node_reader.h"
#include "encoding/json/node_writer.h"
#include "pipeline/coverage.h"

namespace tenvert {
namespace {

// The fields of one side: numbers, which are compared where both sides have them, and text.
class Fields {
 public:
  explicit Fields(const Document& document) {
    for (const Field& field : document.fields) {
      if (const auto* const tree = std::get_if<Node>(&field.value)) {
        add_tree(*tree, field.name);
      } else if (field.numbers) {
        add_numbers(*field.numbers, field.name);
      } else {
        add_text(field.name, field.text());
      }
    }
  }

  Struct numbers;
  std::map<std::string, std::string> texts;

 private:
  void add_numbers(const Tensor& values, const Path& path) {
    numbers.push_back({path.text(), {values, std::nullopt, Standing::kNumber}});
  }

  // A field may be repeated.
  void add_text(const Path& path, std::string_view text) {
    const auto [entry, is_new] = texts.try_emplace(path.text(), text);
    if (!is_new) entry->second.append(", ").append(text);
  }

  // Parameters, and the context of Examples, which is data even where it is text.
  void add_tree(const Node& tree, const Path& path) {
    for_each_terminal(tree, path, [&](const Node& node, const Path& at) {
      if (node.is<Tensor>()) add_numbers(*node.get<Tensor>(), at);
      if (node.is<JsonText>()) add_json(node.get<JsonText>()->text, at);
    });
  }

  void add_json(Bytes text, const Path& path) {
    JsonTree tree(text);
    Findings faults;
    Node parsed =
        NodeReader(tree, kPlainDialect, {}, faults).read(tree.parse(0, text.size()).value);
    report_ragged(parsed, faults);
    if (faults.has_errors() || !holds_values(parsed)) return add_text(path, text);
    for (const auto& [place, tensor] : leaves(parsed, path))
      is_text(tensor.dtype()) ? add_text(place.path, nested_text({tensor}))
                              : add_numbers(tensor, place.path);
  }
};

// Another format is not expected to have the same fields.
void compare_texts(const Fields& a, const Fields& b, bool are_alike, Comparison& result) {
  for (const auto& [name, text] : a.texts) {
    const auto other = b.texts.find(name);
    if (other == b.texts.end() ? !are_alike : other->second == text) continue;
    result.metadata.push_back(
        {name, text, other != b.texts.end() ? std::optional(other->second) : std::nullopt});
  }
  for (const auto& [name, text] : b.texts) {
    if (are_alike && !a.texts.contains(name)) result.metadata.push_back({name, std::nullopt, text});
  }
}

// Rows that are columns on one side may be nested lists on the other, as in a Vertex Tensor.
void nest_like(Node& columns, const Node& other) {
  if (!(columns.is<Rows>() || columns.is_records) || !other.is<List>()) return;
  const auto is_row = [](const Node& item) { return item.is<List>() || item.is<Struct>(); };
  if (std::ranges::all_of(*other.items(), is_row)) columns = {as_nested_lists(columns)};
}

// What cannot be decoded is compared by its stored bytes, if the reader knows them.
void report_undecodable(const Node& tree, Findings& findings) {
  for_each_terminal(tree, {}, [&](const Node& node, const Path&) {
    const auto* const tensor = node.get<Unreadable>();
    if (tensor != nullptr && !(tensor->description && tensor->description->bytes))
      findings.add(finding_of(*tensor));
  });
}

size_t count_own(std::span<const Comparand> all) {
  return static_cast<size_t>(std::ranges::count(all, Standing::kUsual, &Comparand::standing));
}

// A lone tensor pairs with any one other, unless both are named in calls of one kind.
void pair_lone_tensors(std::vector<Comparand>& a, std::vector<Comparand>& b, bool names_count) {
  if (count_own(a) != 1 || count_own(b) != 1) return;
  Place& left = std::ranges::find(a, Standing::kUsual, &Comparand::standing)->place;
  Place& right = std::ranges::find(b, Standing::kUsual, &Comparand::standing)->place;
  const auto is_named = [](const Place& place) {
    return !place.path.empty() && !place.path.text().ends_with(']');
  };
  if (names_count && is_named(left) && is_named(right)) return;
  if (left.path.empty()) left = right;
  right = left;
}

}  // namespace

Comparison diff(std::array<DiffSide, 2> sides, Selection selection, const Tolerance& tolerance) {
  Document& a = sides[0].document;
  Document& b = sides[1].document;
  nest_like(a.root, b.root);
  nest_like(b.root, a.root);
  std::array fields = {Fields(a), Fields(b)};
  std::array numbers = {Node{std::move(fields[0].numbers)}, Node{std::move(fields[1].numbers)}};
  for (const Node* const tree : {&a.root, &b.root, &numbers[0], &numbers[1]})
    selection.observe(*tree);
  for (const Document* const document : {&a, &b}) {
    for (const Unread& part : document->unread) selection.observe_path(part.path);
  }
  selection.require_matches();

  bool has_lone = false;
  std::array<std::vector<Comparand>, 2> compared;
  for (size_t i = 0; i < sides.size(); ++i) {
    Node& tree = sides[i].document.root;
    has_lone = has_lone || selection.is_everything() || count_own(comparands(tree)) == 1;
    if (!tree.is<Tensor>()) blank_unselected(tree, selection);
    blank_unselected(numbers[i], selection);
    report_undecodable(tree, *sides[i].findings);
    compared[i] = comparands(tree);
    std::ranges::move(comparands(numbers[i]), std::back_inserter(compared[i]));
  }
  if (has_lone)
    pair_lone_tensors(compared[0], compared[1], a.role == b.role && a.role != Role::kData);

  Comparison result = {compare(compared[0], compared[1], tolerance)};
  const bool are_alike = sides[0].schema == sides[1].schema;
  std::erase_if(result.tensors, [&](const Difference& one) {
    if ((one.a && one.b) || one.standing != Standing::kNumber) return false;
    const std::optional text = nested_text({one.a ? *one.a : *one.b});
    if (are_alike)
      result.metadata.push_back(
          {one.path.text(), one.a ? text : std::nullopt, one.b ? text : std::nullopt});
    return true;
  });
  for (Difference& one : result.tensors) {
    const bool is_extra = one.standing == Standing::kConstant || one.standing == Standing::kUnsaved;
    one.is_excused = is_extra && !(one.a ? b : a).standings.contains(one.standing);
  }
  // Picked tensors are all that the verdict is about.
  if (selection.picks()) return result;
  compare_texts(fields[0], fields[1], are_alike, result);
  for (Document* const document : {&a, &b}) {
    std::erase_if(document->unread,
                  [&](const Unread& part) { return !selection.keeps(part.path); });
    std::ranges::move(skipped_files(document->unread), std::back_inserter(result.skipped));
  }
  std::ranges::sort(result.skipped);
  result.skipped.erase(std::unique(result.skipped.begin(), result.skipped.end()),
                       result.skipped.end());
  for (std::string& file : compare_unread(a.unread, b.unread, *sides[0].findings))
    result.metadata.push_back({std::move(file)});
  return result;
}

}  // namespace tenvert
