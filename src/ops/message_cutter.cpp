#include "ops/message_cutter.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/text.h"
#include "ops/select.h"

namespace tenvert {
namespace {

using Route = MessageCutter::Route;

// What may be rows, the likeliest first.
enum class Likeness { kTensor, kList, kVector };

struct Candidate {
  Likeness likeness;
  Route route;
  Place place;
  size_t rows;
};

bool has_own_message(const Node& node, const Path& /*path*/) {
  return node.message_origin != nullptr;
}

void find_candidates(const Node& node, const Path& path, Route& route,
                     std::vector<Candidate>& found) {
  const Place place = {path, node.offset};
  if (const auto rows = row_count(node)) {
    const bool has_shape = node.message_origin != nullptr || node.values()->ndim() > 1;
    return found.push_back(
        {has_shape ? Likeness::kTensor : Likeness::kVector, route, place, *rows});
  }
  const auto descend = [&](size_t position, const Node& inner, const Path& at) {
    route.push_back(position);
    find_candidates(inner, at, route, found);
    route.pop_back();
  };
  if (const auto* const members = node.get<Struct>()) {
    for (size_t i = 0; i < members->size(); ++i)
      descend(i, (*members)[i].node, member_path(path, (*members)[i].name));
  }
  const auto* const items = node.items();
  if (items == nullptr) return;
  if (!any_terminal(node, path, has_own_message))
    return found.push_back({Likeness::kList, route, place, items->size()});
  for (size_t i = 0; i < items->size(); ++i) {
    if ((*items)[i].is<Struct>() && items->size() > 1) {
      refuse(Rule::kAmbiguousFormat, place,
             "the rows may be the items of this list, or those of the tensors in each item",
             "cut the arrays themselves, given as PATH=FILE");
    }
    descend(i, (*items)[i], item_path(path, i));
  }
}

Node& node_at(Node& root, std::span<const size_t> route) {
  if (route.empty()) return root;
  auto* const members = root.get<Struct>();
  return node_at(members != nullptr ? (*members)[route[0]].node : (*root.items())[route[0]],
                 route.subspan(1));
}

[[noreturn]] void refuse_rival(const Candidate& rival, const Candidate& chosen) {
  const std::string path = rival.place.path.text();
  const Option exclude = {Flag::kExclude, path};
  refuse(Rule::kAmbiguousFormat, rival.place,
         fmt::format("{} may be cut into batches beside {}, or belong whole in each", quote(path),
                     quote(chosen.place.path)),
         rival.likeness == Likeness::kList
             ? Hint("leave it out with {}", exclude)
             : Hint("to cut it, add {}; to keep it whole, add {} and give each value with {}",
                    Option{Flag::kReshape, escaped_glob(path) + "=-1,1"}, exclude, Flag::kSet));
}

}  // namespace

MessageCutter::MessageCutter(Document document) : rest_(std::move(document)) {
  std::vector<Candidate> found;
  Route route;
  find_candidates(rest_.root, rest_.name, route, found);
  if (found.empty()) refuse(Rule::kEmptyInput, {}, "there is no row to cut into batches");
  const Candidate& best = *std::ranges::min_element(found, {}, &Candidate::likeness);
  Struct tensors;
  for (const Candidate& one : found) {
    if (&one == &best || one.likeness == Likeness::kTensor) {
      routes_.push_back(one.route);
      Node node = std::exchange(node_at(rest_.root, one.route), {});
      if (one.likeness == Likeness::kList) {
        items_ = std::move(*node.items());
      } else {
        tensors.push_back({one.place.path.text(), std::move(node)});
      }
    } else if (one.likeness == best.likeness || (one.rows == best.rows && one.rows > 1)) {
      refuse_rival(one, best);
    }
  }
  if (!tensors.empty()) tensors_.emplace(Document{{std::move(tensors)}});
}

Document MessageCutter::cut(size_t first, size_t count) const {
  Document part = rest_;
  if (!tensors_) {
    const auto some = std::span(items_).subspan(first, count);
    node_at(part.root, routes_[0]) = {List{{some.begin(), some.end()}}};
    return part;
  }
  Struct tensors = std::get<Struct>(tensors_->cut(first, count).root.value);
  for (size_t i = 0; i < routes_.size(); ++i)
    node_at(part.root, routes_[i]) = std::move(tensors[i].node);
  return part;
}

}  // namespace tenvert
