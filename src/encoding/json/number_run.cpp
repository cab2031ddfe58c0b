#include "encoding/json/number_run.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "base/isa.h"
#include "base/limits.h"
#include "base/text.h"
#include "encoding/json/run_stretch.h"

namespace tenvert {
namespace {

// Sets each bit that has an odd number of set bits at or below it.
uint64_t prefix_parity(uint64_t bits) {
  for (unsigned shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

// How many brackets open before the first token; 0 if that token is no number or bool.
size_t leading_rank(Bytes text) {
  const size_t token = text.find_first_not_of("[ \n\r\t");
  if (token == Bytes::npos || token + 1 == text.size()) return 0;
  const bool quoted = text[token] == '"';
  const char first = text[token + (quoted ? 1 : 0)];
  const bool numeric = is_digit(first) || first == '-' || first == 'N' || first == 'I';
  if (!numeric && (quoted || (first != 't' && first != 'f'))) return 0;
  return static_cast<size_t>(std::ranges::count(text.substr(0, token), '['));
}

class Scanner {
 public:
  Scanner(Bytes text, size_t rank, size_t cut_spacing)
      : text_(text), rank_(rank), cut_spacing_(cut_spacing), next_cut_(cut_spacing) {
    std::fill_n(levels_.begin(), rank + 1, RunLevel{0, 0, 0});
  }

  std::optional<NumberRun> scan() {
    std::array<char, kMaskedBytes> spare;
    size_t next_leap = 4 * cut_spacing_;
    for (size_t start = 0; start < text_.size(); start += kMaskedBytes) {
      if (start >= next_leap && string_carry_ == 0) {
        next_leap = std::min(8 * start, start + kMostStretches * cut_spacing_);
        start = leap(start, std::min(next_leap, text_.size() - 1));
      }
      const char* const block = block_at(text_.data() + start, text_.data() + text_.size(), spare);
      if (!scan_block(start, RunMasks(block))) return std::nullopt;
      if (depth_ == 0) return finish();
    }
    return std::nullopt;
  }

 private:
  static constexpr size_t kMostStretches = 1024;  // at a time

  // Takes in the brackets of a stretch, unless they end the run or do not fit the run. The plain
  // scan then finds out which case holds.
  bool join(const Stretch& stretch) {
    if (depth_ + stretch.least_depth <= Stretch::kFirstDepth) return false;
    std::vector<RunLevel> levels(levels_.data(), levels_.data() + rank_ + 1);
    for (size_t depth = stretch.least_depth + 1; depth < stretch.levels.size(); ++depth) {
      const RunLevel& own = stretch.levels[depth];
      const bool is_open = depth <= stretch.depth;
      const bool ends = depth <= Stretch::kFirstDepth;
      if (!is_open && !ends && own.arrays == 0) continue;
      if (depth_ + depth - Stretch::kFirstDepth > rank_) return false;
      RunLevel& level = levels[depth_ + depth - Stretch::kFirstDepth];
      if (ends && !level.close(commas_ + stretch.ends[depth].first,
                               text_.substr(0, stretch.ends[depth].second)))
        return false;
      if (level.tokens == 0) level.tokens = own.tokens;
      if (own.arrays > 0 && own.tokens != level.tokens) return false;
      level.arrays += own.arrays + (is_open ? 1 : 0);
      if (is_open) level.commas_before = commas_ + own.commas_before;
    }
    std::ranges::copy(levels, levels_.begin());
    depth_ = depth_ + stretch.depth - Stretch::kFirstDepth;
    return true;
  }

  // Measures a long run on all threads. Returns where the measuring stopped, at most `end`.
  [[gnu::noinline]] size_t leap(size_t start, size_t end) {
    for (const Stretch& stretch : measure_stretches(text_, start, end, cut_spacing_)) {
      if (!join(stretch)) break;
      if (stretch.commas > 0) cut_after(text_.find(',', start));
      commas_ += stretch.commas;
      spelling_.literals += stretch.spelling.literals;
      spelling_.has_fractions |= stretch.spelling.has_fractions;
      start += cut_spacing_;
    }
    return start;
  }

  // Adds a cut at the first comma that is not yet counted.
  void cut_after(size_t comma) {
    run_.cuts.push_back({comma + 1, commas_ + 1});
    next_cut_ = comma + cut_spacing_;
  }

  bool scan_block(size_t start, const RunMasks& masks) {
    uint64_t in_string = string_carry_;
    if (masks.quotes != 0) in_string ^= prefix_parity(masks.quotes);
    string_carry_ = 0 - (in_string >> 63);

    uint64_t inside = ~uint64_t{0};
    for (uint64_t rest = masks.others; rest != 0; rest &= rest - 1) {
      const auto bit = static_cast<size_t>(std::countr_zero(rest));
      const uint64_t below = (uint64_t{1} << bit) - 1;
      const char c = text_[start + bit];
      if (c != '[' && c != ']') {
        if (!spelling_.note_letter(c)) return false;
        continue;
      }
      if (((in_string >> bit) & 1) != 0) return false;
      const size_t commas = commas_ + count_bits(masks.commas & below);
      if (!(c == '[' ? open(commas) : close(commas, start + bit))) return false;
      if (depth_ == 0) {
        run_.text = text_.substr(0, start + bit + 1);
        inside = below;
        break;
      }
    }

    const uint64_t commas = masks.commas & inside;
    if (start >= next_cut_ && commas != 0)
      cut_after(start + static_cast<size_t>(std::countr_zero(commas)));
    commas_ += count_bits(commas);
    quotes_ |= masks.quotes & inside;
    spelling_.has_fractions |= (masks.points & inside) != 0;
    return (commas & in_string) == 0;
  }

  bool open(size_t commas) {
    if (++depth_ > rank_) return false;
    levels_[depth_].commas_before = commas;
    ++levels_[depth_].arrays;
    return true;
  }

  bool close(size_t commas, size_t at) {
    return levels_[depth_--].close(commas, text_.substr(0, at));
  }

  std::optional<NumberRun> finish() {
    run_.count = commas_ + 1;
    run_.has_quotes = quotes_ != 0;
    run_.has_fractions = spelling_.has_fractions;
    run_.literals = spelling_.literals;
    for (size_t depth = 1; depth <= rank_; ++depth) {
      const RunLevel& level = levels_[depth];
      // Otherwise some token stands outside the innermost arrays.
      if (level.arrays * level.tokens != run_.count) return std::nullopt;
      const size_t inner = depth == rank_ ? 1 : levels_[depth + 1].tokens;
      if (inner == 0) return std::nullopt;
      run_.shape.push_back(static_cast<int64_t>(level.tokens / inner));
    }
    return std::move(run_);
  }

  const Bytes text_;
  const size_t rank_;
  const size_t cut_spacing_;
  size_t next_cut_;
  size_t depth_ = 0;
  size_t commas_ = 0;
  uint64_t string_carry_ = 0;
  uint64_t quotes_ = 0;
  RunSpelling spelling_;
  std::array<RunLevel, kMaxRank + 1> levels_;
  NumberRun run_;
};

}  // namespace

NumberRun::Cut NumberRun::cut_before(size_t index, Cut known) const {
  const auto after = std::ranges::upper_bound(cuts, index, {}, &Cut::index);
  Cut place = after == cuts.begin() ? Cut{0, 0} : *(after - 1);
  if (known.index <= index && known.index > place.index) place = known;
  return with_best_isa([&] {
    for (; index - place.index > kMaskedBytes; place.at += kMaskedBytes)
      place.index += count_bits(mask_of(&text[place.at], ','));
    for (; place.index < index; ++place.index) place.at = text.find(',', place.at) + 1;
    return place;
  });
}

size_t NumberRun::find_token(size_t index) const {
  return text.find_first_not_of("[ \n\r\t", cut_before(index).at);
}

std::optional<NumberRun> scan_run(Bytes text, size_t cut_spacing) {
  const size_t rank = leading_rank(text);
  if (rank == 0 || rank > kMaxRank) return std::nullopt;
  return with_best_isa([&] { return Scanner(text, rank, cut_spacing).scan(); });
}

}  // namespace tenvert
