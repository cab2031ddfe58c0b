#include "formats/common/pieces.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace tenvert {
namespace {

// The whole is cut along its first axis wherever a piece starts or ends, each slab along the next
// axis, and so on. After the last axis, one piece must be left.
struct Slab {
  int64_t start = 0;
  std::vector<Slab> parts;
  size_t piece = 0;
};

constexpr std::string_view kSavePiecesAgain = "save the checkpoint again";

class Mosaic {
 public:
  Mosaic(TensorType type, std::vector<TensorPiece> pieces, Place place, GapFault gap)
      : type_(std::move(type)),
        place_(std::move(place)),
        gap_(gap),
        pieces_(std::move(pieces)),
        cuts_left_(kSpareCuts + 4 * pieces_.size() * (type_.ndim() + 1)) {
    std::vector<size_t> all(pieces_.size());
    std::iota(all.begin(), all.end(), 0);
    Shape index;
    cut(whole_, std::move(all), index);
  }

  void operator()(size_t first, size_t count, char* out) const {
    while (count > 0) {
      const Shape index = unravel(first, type_.shape());
      const Slab* slab = &whole_;
      for (const int64_t at : index)
        slab = &*std::prev(std::ranges::upper_bound(slab->parts, at, {}, &Slab::start));
      const auto& [start, values] = pieces_[slab->piece];
      // The piece goes on in step with the whole up to the end of the last axis that it cuts.
      size_t offset = 0;
      size_t step = 1;
      size_t run = 1;
      bool is_in_step = true;
      for (size_t axis = index.size(); axis-- > 0;) {
        offset += static_cast<size_t>(index[axis] - start[axis]) * step;
        step *= static_cast<size_t>(values.shape()[axis]);
        if (is_in_step) run = step - offset;
        is_in_step = is_in_step && values.shape()[axis] == type_.shape()[axis];
      }
      run = std::min(run, count);
      values.copy_to(offset, run, out);
      first += run;
      count -= run;
      out += run * item_size(type_.dtype());
    }
  }

 private:
  static constexpr size_t kSpareCuts = size_t{1} << 16;

  void cut(Slab& slab, std::vector<size_t> within, Shape& index) {
    const size_t axis = index.size();
    if (within.empty() || (axis == type_.ndim() && within.size() > 1)) {
      index.resize(type_.ndim());
      const std::string where =
          fmt::format("the index {} of {}", format_shape(index), type_.describe());
      if (within.empty()) refuse(gap_.rule, place_, "no piece holds " + where, gap_.help);
      refuse(Rule::kCorrupt, place_, "several pieces hold " + where, kSavePiecesAgain);
    }
    if (within.size() > cuts_left_)
      refuse(Rule::kLimit, place_, "the tensor's pieces are too far from a grid",
             "shard it evenly");
    cuts_left_ -= within.size();
    slab.piece = within[0];
    if (axis == type_.ndim()) return;

    const auto start_of = [&](size_t piece) { return pieces_[piece].start[axis]; };
    const auto end_of = [&](size_t piece) {
      return start_of(piece) + pieces_[piece].values.shape()[axis];
    };
    std::ranges::sort(within, {}, start_of);
    std::vector<size_t> open;
    auto next = within.begin();
    for (int64_t at = 0; at < type_.shape()[axis];) {
      std::erase_if(open, [&](size_t piece) { return end_of(piece) == at; });
      for (; next != within.end() && start_of(*next) == at; ++next) open.push_back(*next);
      index.push_back(at);
      cut(slab.parts.emplace_back(Slab{at}), open, index);
      index.pop_back();
      at = next != within.end() ? start_of(*next) : type_.shape()[axis];
      for (const size_t piece : open) at = std::min(at, end_of(piece));
    }
  }

  TensorType type_;
  Place place_;
  GapFault gap_;
  std::vector<TensorPiece> pieces_;
  size_t cuts_left_;
  Slab whole_;
};

}  // namespace

Tensor assembled(const TensorType& type, std::vector<TensorPiece> pieces, const Place& place,
                 GapFault gap) {
  std::erase_if(pieces, [](const TensorPiece& piece) { return piece.values.count() == 0; });
  size_t implied = 0;
  for (const auto& [start, values] : pieces) {
    bool is_inside = start.size() == type.ndim() && values.ndim() == type.ndim();
    for (size_t axis = 0; is_inside && axis < type.ndim(); ++axis)
      is_inside = start[axis] <= type.shape()[axis] - values.shape()[axis];
    if (!is_inside) {
      refuse(Rule::kCorrupt, place,
             fmt::format("a piece of shape {} at {} lies outside {}", format_shape(values.shape()),
                         format_shape(start), type.describe()),
             kSavePiecesAgain);
    }
    implied += values.implied_bytes();
  }
  if (type.count() == 0) return {type, SharedBytes{}};
  if (pieces.size() == 1 && pieces[0].values.type() == type) return pieces[0].values;
  return Tensor(type, Mosaic(type, std::move(pieces), place, gap)).implying(implied);
}

}  // namespace tenvert
