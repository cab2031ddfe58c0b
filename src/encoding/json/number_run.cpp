#include "encoding/json/number_run.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#include "base/isa.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "base/text.h"
#include "encoding/json/byte_masks.h"

namespace tenvert {
namespace {

// One bit for each byte of a block.
struct Masks {
  uint64_t commas = 0;
  uint64_t quotes = 0;
  uint64_t points = 0;
  uint64_t others = 0;  // ASCII above '9': brackets, braces, letters
};

Masks classify(const char* block) {
  return {mask_of(block, ','), mask_of(block, '"'), mask_of(block, '.'),
          mask_where(block, [](auto bytes) { return bytes > int8_t{'9'}; })};
}

// Sets each bit that has an odd number of set bits at or below it.
uint64_t prefix_parity(uint64_t bits) {
  for (unsigned shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

size_t count_bits(uint64_t bits) { return static_cast<size_t>(std::popcount(bits)); }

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

// What the tokens are made of, besides digits and signs.
struct Spelling {
  size_t literals = 0;
  bool has_fractions = false;

  // False for a character that no run has.
  bool note_letter(char c) {
    // true, false and null each have one of these, and no number has.
    literals += c == 'u' || c == 's';
    has_fractions = true;
    return c != '{' && c != '}' && c != '[' && c != ']' && c != '\\' && c != ':';
  }
};

// Text without brackets and quotes, which can be measured without knowing what came before it.
struct Stretch {
  size_t commas = 0;
  Spelling spelling;
};

std::optional<Stretch> measure_stretch(Bytes text) {
  Stretch stretch;
  std::array<char, kMaskedBytes> spare;
  for (size_t start = 0; start < text.size(); start += kMaskedBytes) {
    const Masks masks = classify(block_at(text.data() + start, text.data() + text.size(), spare));
    if (masks.quotes != 0) return std::nullopt;
    for (uint64_t rest = masks.others; rest != 0; rest &= rest - 1) {
      const char letter = text[start + static_cast<size_t>(std::countr_zero(rest))];
      if (!stretch.spelling.note_letter(letter)) return std::nullopt;
    }
    stretch.commas += count_bits(masks.commas);
    stretch.spelling.has_fractions |= masks.points != 0;
  }
  return stretch;
}

// The pieces of `text`, up to the first that is no stretch.
std::vector<Stretch> measure_stretches(Bytes text, size_t piece_size) {
  std::vector<Stretch> stretches(text.size() / piece_size);
  std::atomic<size_t> end = stretches.size();
  parallel_for(stretches.size(), [&](size_t i, Scratch&) {
    if (i > end) return;
    const Bytes piece = text.substr(i * piece_size, piece_size);
    if (const auto stretch = with_best_isa([&] { return measure_stretch(piece); })) {
      stretches[i] = *stretch;
    } else {
      for (size_t known = end; i < known && !end.compare_exchange_weak(known, i);) continue;
    }
  });
  stretches.resize(end);
  return stretches;
}

class Scanner {
 public:
  Scanner(Bytes text, size_t rank, size_t cut_spacing)
      : text_(text), rank_(rank), cut_spacing_(cut_spacing), next_cut_(cut_spacing) {
    std::fill_n(levels_.begin(), rank + 1, Level{0, 0, 0});
  }

  std::optional<NumberRun> scan() {
    std::array<char, kMaskedBytes> spare;
    size_t next_leap = 4 * cut_spacing_;
    for (size_t start = 0; start < text_.size(); start += kMaskedBytes) {
      if (start >= next_leap && string_carry_ == 0) {
        next_leap = 8 * start;
        start = leap(start, std::min(next_leap, text_.size() - 1));
      }
      const char* const block = block_at(text_.data() + start, text_.data() + text_.size(), spare);
      if (!scan_block(start, classify(block))) return std::nullopt;
      if (depth_ == 0) return finish();
    }
    return std::nullopt;
  }

 private:
  // The arrays at one depth.
  struct Level {
    size_t commas_before;  // the one that is open
    size_t tokens;         // in each
    size_t arrays;
  };

  // Measures a long row on all threads. Returns where that stopped, which is `end` at the latest.
  [[gnu::noinline]] size_t leap(size_t start, size_t end) {
    for (const Stretch& stretch :
         measure_stretches(text_.substr(start, end - start), cut_spacing_)) {
      if (stretch.commas > 0) cut_after(text_.find(',', start));
      commas_ += stretch.commas;
      spelling_.literals += stretch.spelling.literals;
      spelling_.has_fractions |= stretch.spelling.has_fractions;
      start += cut_spacing_;
    }
    return start;
  }

  // At the first comma that is not yet counted.
  void cut_after(size_t comma) {
    run_.cuts.push_back({comma + 1, commas_ + 1});
    next_cut_ = comma + cut_spacing_;
  }

  bool scan_block(size_t start, const Masks& masks) {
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
    Level& level = levels_[depth_--];
    const size_t tokens = commas - level.commas_before + 1;
    if (tokens == 1 && trim(text_.substr(0, at)).back() == '[') return false;
    if (level.tokens == 0) level.tokens = tokens;
    return level.tokens == tokens;
  }

  std::optional<NumberRun> finish() {
    run_.count = commas_ + 1;
    run_.has_quotes = quotes_ != 0;
    run_.has_fractions = spelling_.has_fractions;
    run_.literals = spelling_.literals;
    for (size_t depth = 1; depth <= rank_; ++depth) {
      const Level& level = levels_[depth];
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
  Spelling spelling_;
  std::array<Level, kMaxRank + 1> levels_;
  NumberRun run_;
};

}  // namespace

size_t NumberRun::find_token(size_t index) const {
  const auto after = std::ranges::upper_bound(cuts, index, {}, &Cut::index);
  Cut place = after == cuts.begin() ? Cut{0, 0} : *(after - 1);
  for (; place.index < index; ++place.index) place.at = text.find(',', place.at) + 1;
  return text.find_first_not_of("[ \n\r\t", place.at);
}

std::optional<NumberRun> scan_run(Bytes text, size_t cut_spacing) {
  const size_t rank = leading_rank(text);
  if (rank == 0 || rank > kMaxRank) return std::nullopt;
  return with_best_isa([&] { return Scanner(text, rank, cut_spacing).scan(); });
}

}  // namespace tenvert
