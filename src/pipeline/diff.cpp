#include "pipeline/diff.h"

#include <algorithm>
#include <map>
#include <set>

#include "document/nested_lists.h"
#include "document/outline.h"
#include "encoding/json/node_writer.h"
#include "formats/table.h"
#include "pipeline/coverage.h"
#include "pipeline/field_values.h"

namespace tenvert {
namespace {

// Another format is not expected to have the same fields.
void compare_texts(const FieldValues& a, const FieldValues& b, bool are_alike, Comparison& result) {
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

// One side may have had no other way to arrange the same data.
void arrange_like(DiffSide& side, const Node& other) {
  Node& tree = side.document.root;
  if (other.is<List>()) {
    const auto is_row = [](const Node& item) { return item.is<List>() || item.is<Struct>(); };
    // A Vertex Tensor nests rows as lists, and bare JSON cannot tell a list of tensors from one.
    const bool nests = tree.is<Rows>() || tree.is_records
                           ? std::ranges::all_of(*other.items(), is_row)
                           : tree.is<Tensor>() && side.schema->states_no_dtypes &&
                                 other.items()->size() > 1 &&
                                 row_count(tree) == other.items()->size();
    if (nests) tree = {as_nested_lists(tree)};
  }
  // The only argument of a call by position is what other formats hold by itself.
  const auto lone_argument = [](const Node& root) -> const Node* {
    const auto* const members = root.get<Struct>();
    if (members == nullptr || members->size() != 1 || !(*members)[0].node.is<Arguments>())
      return nullptr;
    const std::vector<Node>& arguments = *(*members)[0].node.items();
    return arguments.size() == 1 && arguments[0].is<Struct>() ? arguments.data() : nullptr;
  };
  const auto is_call = [](const Member& member) {
    return member.node.is<Arguments>() || member.name.ends_with(']') ||
           member.name.find("].") != std::string::npos;
  };
  if (lone_argument(tree) != nullptr && other.is<Struct>() &&
      std::ranges::none_of(*other.get<Struct>(), is_call))
    tree = Node(*lone_argument(tree));
}

// What cannot be decoded is compared by its stored bytes, if the reader knows them.
void report_undecodable(const Node& tree, Findings& findings) {
  for_each_terminal(tree, {}, [&](const Node& node, const Path& path) {
    const auto* const tensor = node.get<Unreadable>();
    if (tensor != nullptr && !(tensor->description && tensor->description->bytes))
      findings.add(finding_of(*tensor, path));
  });
}

std::string outer_name(const std::string& path) {
  return path.substr(0, path.ends_with(']') ? path.rfind('[') : path.size());
}

std::set<std::string> outer_names(const FieldValues& values) {
  std::set<std::string> names;
  for (const Member& member : values.data) {
    names.insert(outer_name(member.name));
    if (const auto owner = outline_owner(member.name)) names.emplace(*owner);
  }
  for (const auto& entry : values.texts) names.insert(outer_name(entry.first));
  return names;
}

// Outlines are not counted as tensors. Equal outlines stay only where nothing else was compared.
void drop_agreeing_outlines(std::vector<Difference>& differences) {
  const auto agrees = [](const Difference& one) {
    return one.status == Status::kEqual && outline_owner(one.path.text()).has_value();
  };
  if (!std::ranges::all_of(differences, agrees)) std::erase_if(differences, agrees);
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

// A format whose metadata is all text holds the same numbers if it spells them alike.
void match_spelled_numbers(Document& document, const Document& other) {
  std::map<std::string, std::string_view> texts;
  for (const Field& field : other.fields) {
    const auto* const text = std::get_if<std::string>(&field.value);
    if (text != nullptr && !text->empty() && !field.numbers) texts[field.label()] = *text;
  }
  for (Field& field : document.fields) {
    const auto* const text = std::get_if<std::string>(&field.value);
    const auto found = text != nullptr && field.numbers ? texts.find(field.label()) : texts.end();
    if (found != texts.end() && found->second == *text) field.numbers.reset();
  }
}

// Gives the parameters in B the paths that they have in A, where their tensors were paired by
// values, and compares those that then share a path.
void compare_parameters_of_pairs(std::vector<Difference>& differences,
                                 const std::array<std::vector<Comparand>, 2>& compared,
                                 const Tolerance& tolerance) {
  std::map<std::string, std::string> partners;
  for (const Difference& one : differences) {
    if (one.match && one.match->b_path) partners[one.path.text()] = one.match->b_path->text();
  }
  std::map<std::string, const Comparand*> in_b;
  for (const Comparand& one : compared[1]) {
    if (one.standing == Standing::kNumber) in_b[one.place.path.text()] = &one;
  }
  std::array<std::vector<Comparand>, 2> pairs;
  std::array<std::set<std::string>, 2> paths;
  for (const Comparand& one : compared[0]) {
    const std::string path = one.place.path.text();
    const size_t owner = path.find(".parameters.");
    const auto partner = partners.find(path.substr(0, owner));
    if (owner == std::string::npos || partner == partners.end()) continue;
    const auto other = in_b.find(partner->second + path.substr(owner));
    if (other == in_b.end()) continue;
    pairs[0].push_back(one);
    pairs[1].emplace_back(*other->second).place = one.place;
    paths[0].insert(path);
    paths[1].insert(other->first);
  }
  std::erase_if(differences, [&](const Difference& one) {
    return !(one.a && one.b) && paths[one.a ? 0 : 1].contains(one.path.text());
  });
  std::ranges::move(compare(pairs[0], pairs[1], tolerance), std::back_inserter(differences));
}

// Goes by the order of A, or else by that of B. A large fault leaves its tensor without a partner.
void note_first_failure(Comparison& result, const std::array<DiffSide, 2>& sides,
                        std::span<const Comparand> b) {
  const auto has_order = [](const DiffSide& side) {
    return side.schema != nullptr && !side.schema->keeps_no_order;
  };
  std::vector<const Difference*> failing;
  std::map<std::string, const Difference*> by_path_in_b;
  for (const Difference& one : result.tensors) {
    if (one.status == Status::kEqual || one.status == Status::kAmbiguous || one.is_excused)
      continue;
    if (one.a && has_order(sides[0])) failing.push_back(&one);
    if (one.b)
      by_path_in_b.emplace((one.match && one.match->b_path ? *one.match->b_path : one.path).text(),
                           &one);
  }
  for (const Comparand& one : !has_order(sides[0]) && has_order(sides[1]) ? b : b.first(0)) {
    if (const auto found = by_path_in_b.find(one.place.path.text()); found != by_path_in_b.end())
      failing.push_back(found->second);
  }
  const auto pair =
      std::ranges::find_if(failing, [](const Difference* one) { return one->a && one->b; });
  if (pair != failing.end()) result.first_failure = **pair;
  if (pair != failing.begin()) result.first_unpaired = failing[0]->path;
}

}  // namespace

Comparison diff(std::array<DiffSide, 2> sides, Selection selection, const Tolerance& tolerance,
                Pairing pairing) {
  Document& a = sides[0].document;
  Document& b = sides[1].document;
  const bool are_messages = sides[0].schema == sides[1].schema && sides[0].schema != nullptr &&
                            sides[0].schema->is_users();
  if (selection.is_everything() && !are_messages) {
    arrange_like(sides[0], b.root);
    arrange_like(sides[1], a.root);
  }
  match_spelled_numbers(a, b);
  match_spelled_numbers(b, a);
  std::array fields = {FieldValues(a), FieldValues(b)};
  const std::array names = {outer_names(fields[0]), outer_names(fields[1])};
  std::array numbers = {Node{std::move(fields[0].data)}, Node{std::move(fields[1].data)}};
  for (const Node* const tree : {&a.root, &b.root, &numbers[0], &numbers[1]})
    selection.observe(*tree);
  for (const Document* const document : {&a, &b}) {
    for (const Unread& part : document->unread) selection.observe_path(part.path);
  }
  selection.require_matches();

  const bool by_values = pairing.by == PairBy::kValues;
  std::vector<Path> left_out;
  if (by_values) {
    for_each_terminal(a.root, {}, [&](const Node& node, const Path& path) {
      if (holds_values(node) && !path.empty() && !selection.keeps(path)) left_out.push_back(path);
    });
  }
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
  if (has_lone && !are_messages && !by_values)
    pair_lone_tensors(compared[0], compared[1],
                      (a.role == b.role && a.role != Role::kData) ||
                          (sides[0].schema == sides[1].schema &&
                           (pairing.names_count || sides[0].schema == &folder_schema())));

  Comparison result = {compare(compared[0], compared[1], tolerance,
                               are_messages ? Nesting::kMustAgree : Nesting::kMayDiffer,
                               pairing.by)};
  if (by_values) compare_parameters_of_pairs(result.tensors, compared, tolerance);
  result.matched_picks = selection.matched_picks();
  const bool are_alike = sides[0].schema == sides[1].schema && a.standings == b.standings;
  std::erase_if(result.tensors, [&](const Difference& one) {
    if ((one.a && one.b) || one.standing != Standing::kNumber) return false;
    if (outline_owner(one.path.text())) return true;
    // The other side has the value too, but as text or in another arrangement.
    if (names[one.a ? 1 : 0].contains(outer_name(one.path.text()))) return false;
    const std::optional text = nested_text({one.a ? *one.a : *one.b});
    if (are_alike)
      result.metadata.push_back(
          {one.path.text(), one.a ? text : std::nullopt, one.b ? text : std::nullopt});
    return true;
  });
  drop_agreeing_outlines(result.tensors);
  for (Difference& one : result.tensors) {
    constexpr EnumSet<Standing> kExtra = {Standing::kConstant, Standing::kUnsaved,
                                          Standing::kScales};
    one.is_excused =
        kExtra.contains(one.standing) && !(one.a ? b : a).standings.contains(one.standing);
  }
  if (by_values) {
    result.recipe = recipe_for(result.tensors, left_out);
    note_first_failure(result, sides, compared[1]);
  }
  if (!selection.picks()) compare_texts(fields[0], fields[1], are_alike, result);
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
