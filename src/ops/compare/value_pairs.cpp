#include "ops/compare/value_pairs.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include "base/text.h"
#include "base/usage_error.h"
#include "ops/compare/closeness.h"
#include "ops/compare/value_sample.h"

namespace tenvert {
namespace {

constexpr double kFar = std::numeric_limits<double>::infinity();
// A pair's distance, times this, must still be less than that of any rival.
constexpr double kMargin = 2;

// One way to look for pairs. Each search takes the tensors that earlier searches left unpaired.
struct Search {
  Layouts layouts = Layouts::kAxes;
  // Samples more values of the tensors that a small sample could not tell apart, such as sparse
  // ones.
  bool looks_closer = false;
  // Also finds a tensor that has been scaled or shifted.
  bool standardizes = false;
};
constexpr std::array<Search, 4> kSearches = {
    {{}, {.looks_closer = true}, {.layouts = Layouts::kRotary}, {.standardizes = true}}};

struct PairCandidate {
  double distance;
  size_t b;
  const Arrangement* arrangement;
  bool is_constant;  // judged by its sample
};

// The tensors of one element count, which are the only ones that can pair with each other.
class PairSearch {
 public:
  PairSearch(std::span<const Tensor> a, std::span<const Tensor> b, ValuePairs& pairs)
      : a_(a), b_(b), pairs_(pairs) {}

  void run(std::array<std::vector<size_t>, 2> left) {
    for (const Search& search : kSearches) {
      std::erase_if(left[0], [&](size_t i) { return pairs_.a[i].partner.has_value(); });
      std::erase_if(left[1], [&](size_t i) { return taken_.contains(i); });
      open_ = left;
      std::erase_if(open_[0], [&](size_t i) {
        return pairs_.a[i].candidates.empty() == search.looks_closer;
      });
      std::erase_if(open_[1],
                    [&](size_t i) { return pairs_.is_ambiguous_in_b[i] != search.looks_closer; });
      // A pair that is settled is no longer a rival of the others.
      constexpr int kMostRounds = 4;
      for (int round = 0; round < kMostRounds && prepare(search) && settle(search);) ++round;
    }
  }

 private:
  // False if the search can find nothing.
  bool prepare(const Search& search) {
    constexpr size_t kCloseSampleSize = 16384;
    constexpr size_t kMostValuesHeld = size_t{1} << 22;
    constexpr size_t kLeastToStandardize = 32;
    if (open_[0].empty() || open_[1].empty()) return false;
    const size_t count = b_[open_[1][0]].count();
    if (search.looks_closer ? count <= kUsualSampleSize
                            : search.standardizes && count < kLeastToStandardize)
      return false;
    positions_ =
        sample_positions(count, search.looks_closer ? std::clamp(kMostValuesHeld / open_[1].size(),
                                                                 kUsualSampleSize, kCloseSampleSize)
                                                    : kUsualSampleSize);
    references_.assign(open_[1].size(), std::nullopt);
    parallel_for(open_[1].size(), [&](size_t i, Scratch&) {
      references_[i] = sample_of(b_[open_[1][i]], nullptr, search);
    });
    by_shape_.clear();
    for (size_t i = 0; i < open_[1].size(); ++i) {
      if (references_[i]) by_shape_[b_[open_[1][i]].shape()].push_back(i);
    }
    layouts_.clear();
    size_t trials = 1;
    for (const size_t i : open_[0]) {
      for (const auto& [shape, members] : by_shape_) {
        const auto [known, is_new] = layouts_.try_emplace({a_[i].shape(), shape});
        if (is_new) known->second = arrangements(a_[i].shape(), shape, search.layouts);
        trials += known->second.size() * members.size();
      }
    }
    reach_ = distance_beyond_chance(positions_.size(), trials) / (search.standardizes ? 2 : 1);
    return true;
  }

  std::optional<ValueSample> sample_of(const Tensor& tensor, const Arrangement* arrangement,
                                       const Search& search) const {
    ValueSample sample(tensor, positions_, arrangement);
    // These searches have so much freedom that they would explain any sparse tensor.
    if ((search.standardizes || search.layouts == Layouts::kRotary) && !sample.is_varied())
      return std::nullopt;
    if (search.standardizes) sample.standardize();
    return sample;
  }

  // The nearest tensors up to `limit`, each in its best layout. `is_near` marks all within reach.
  std::vector<PairCandidate> candidates_for(const Tensor& tensor, const Search& search,
                                            double limit,
                                            std::span<std::atomic<bool>> is_near) const {
    constexpr size_t kMostCandidates = 8;
    std::vector<PairCandidate> found(open_[1].size(), {kFar});
    for (const auto& [shape, members] : by_shape_) {
      for (const Arrangement& layout : layouts_.at({tensor.shape(), shape})) {
        const std::optional<ValueSample> sample = sample_of(tensor, &layout, search);
        for (size_t k = 0; sample && k < members.size(); ++k) {
          const size_t i = members[k];
          const double distance = sample->distance(references_[i].value(), limit);
          if (distance < found[i].distance)
            found[i] = {distance, i, &layout, sample->is_constant()};
          if (distance <= reach_) is_near[i] = true;
        }
      }
    }
    std::erase_if(found, [](const PairCandidate& candidate) { return candidate.distance == kFar; });
    std::ranges::stable_sort(found, {}, &PairCandidate::distance);
    return {found.begin(),
            found.begin() + static_cast<ptrdiff_t>(std::min(found.size(), kMostCandidates))};
  }

  // Of each open tensor of A. A low limit ends most trials early, so rivals beyond the reach are
  // sought only if some pair is far enough to have one there.
  std::vector<std::vector<PairCandidate>> all_candidates(
      const Search& search, std::span<std::atomic<bool>> is_near) const {
    std::vector<std::vector<PairCandidate>> of_a(open_[0].size());
    const auto search_up_to = [&](double limit) {
      parallel_for(of_a.size(), [&](size_t i, Scratch&) {
        of_a[i] = candidates_for(a_[open_[0][i]], search, limit, is_near);
      });
    };
    search_up_to(reach_);
    double farthest = 0;
    for (const std::vector<PairCandidate>& candidates : of_a) {
      if (!candidates.empty()) farthest = std::max(farthest, candidates[0].distance);
    }
    if (farthest * kMargin > reach_) search_up_to(farthest * kMargin);
    return of_a;
  }

  // A constant sample says nothing of the other values.
  bool holds_in_full(const Tensor& a, const PairCandidate& candidate) const {
    constexpr double kMostError = 0.1;
    if (!candidate.is_constant) return true;
    const Closeness whole =
        closeness(candidate.arrangement->apply(a), b_[open_[1][candidate.b]], {});
    return whole.satisfies({.max_rel_l2 = kMostError});
  }

  // Makes the clear pairs, and records the other near tensors. Returns whether any pair was made.
  bool settle(const Search& search) {
    std::vector<std::atomic<bool>> is_near(open_[1].size());
    const std::vector<std::vector<PairCandidate>> of_a = all_candidates(search, is_near);
    std::vector<std::array<double, 2>> least(open_[1].size(), {kFar, kFar});
    for (const std::vector<PairCandidate>& candidates : of_a) {
      for (const PairCandidate& candidate : candidates) {
        auto& [first, second] = least[candidate.b];
        second = std::min(second, std::max(first, candidate.distance));
        first = std::min(first, candidate.distance);
      }
    }
    bool has_paired = false;
    for (size_t i = 0; i < of_a.size(); ++i) {
      ValuePairs::OfA& own = pairs_.a[open_[0][i]];
      own.candidates.clear();
      if (of_a[i].empty() || of_a[i][0].distance > reach_) continue;
      const PairCandidate& best = of_a[i][0];
      const double rival =
          std::min(least[best.b][1], of_a[i].size() > 1 ? of_a[i][1].distance : kFar);
      if (rival <= best.distance * kMargin) {
        for (const PairCandidate& candidate : of_a[i]) {
          if (candidate.distance <= reach_) own.candidates.push_back(open_[1][candidate.b]);
        }
        continue;
      }
      is_near[best.b] = false;
      if (!holds_in_full(a_[open_[0][i]], best)) continue;
      own = {open_[1][best.b], *best.arrangement};
      taken_.insert(open_[1][best.b]);
      has_paired = true;
    }
    for (size_t i = 0; i < is_near.size(); ++i) pairs_.is_ambiguous_in_b[open_[1][i]] = is_near[i];
    std::erase_if(open_[0], [&](size_t i) { return pairs_.a[i].partner.has_value(); });
    std::erase_if(open_[1], [&](size_t i) { return taken_.contains(i); });
    for (const size_t i : open_[0])
      std::erase_if(pairs_.a[i].candidates, [&](size_t other) { return taken_.contains(other); });
    if (open_[0].empty()) {
      for (const size_t i : open_[1]) pairs_.is_ambiguous_in_b[i] = false;
    }
    return has_paired;
  }

  std::span<const Tensor> a_;
  std::span<const Tensor> b_;
  ValuePairs& pairs_;
  std::set<size_t> taken_;                   // of B
  std::array<std::vector<size_t>, 2> open_;  // the tensors of each side that take part
  std::vector<size_t> positions_;
  std::vector<std::optional<ValueSample>> references_;  // of open_[1]
  std::map<Shape, std::vector<size_t>> by_shape_;       // positions in open_[1]
  std::map<std::pair<Shape, Shape>, std::vector<Arrangement>> layouts_;
  double reach_ = 0;  // the largest distance of a pair
};

}  // namespace

ValuePairs pair_by_values(std::span<const Tensor> a, std::span<const Tensor> b) {
  constexpr size_t kMostPairs = size_t{1} << 31;
  std::map<std::pair<size_t, bool>, std::array<std::vector<size_t>, 2>> alike;
  for (const size_t side : {0U, 1U}) {
    const std::span<const Tensor> tensors = side == 0 ? a : b;
    for (size_t i = 0; i < tensors.size(); ++i) {
      if (tensors[i].count() > 0)
        alike[{tensors[i].count(), is_text(tensors[i].dtype())}][side].push_back(i);
    }
  }
  size_t possible = 0;
  for (const auto& [key, sides] : alike) possible += sides[0].size() * sides[1].size();
  if (possible > kMostPairs) {
    throw UsageError(
        with_commas(possible) + " pairs of tensors have one size, and the limit is 2^31",
        Hint("pair a part of them at a time, with {}", Flag::kSelect));
  }
  ValuePairs pairs = {std::vector<ValuePairs::OfA>(a.size()), std::vector<bool>(b.size())};
  for (const auto& [key, sides] : alike) PairSearch(a, b, pairs).run(sides);
  return pairs;
}

}  // namespace tenvert
