#include "report/statistic.h"

#include <array>
#include <limits>

#include "base/text.h"
#include "report/numbers.h"

namespace tenvert {
namespace {

constexpr std::array kStatistics = std::to_array<Statistic>({
    {"min", "MIN", [](const Statistics& all) { return all.min.value().value; }},
    {"max", "MAX", [](const Statistics& all) { return all.max.value().value; }},
    {"mean", "MEAN", [](const Statistics& all) { return Scalar(all.mean); }},
    {"std", "STD", [](const Statistics& all) { return Scalar(all.std); }},
    {"absmax", "ABSMAX", [](const Statistics& all) { return all.absmax(); }},
    {"l2", "L2", [](const Statistics& all) { return Scalar(all.l2()); }},
    {"zeros", "ZEROS", [](const Statistics& all) { return Scalar(uint64_t{all.zeros}); }, true},
    {"nan", "NAN", [](const Statistics& all) { return Scalar(uint64_t{all.nan}); }, true},
    {"inf", "INF", [](const Statistics& all) { return Scalar(uint64_t{all.infinite()}); }, true},
});

// A long double holds every 64-bit integer.
long double exactly(const Scalar& value) {
  if (const auto* const integer = std::get_if<int64_t>(&value)) return *integer;
  if (const auto* const large = std::get_if<uint64_t>(&value)) return *large;
  return to_double(value);
}

}  // namespace

std::optional<Scalar> Statistic::of(const Statistics& statistics) const {
  if (!is_count && !statistics.min) return std::nullopt;
  return take(statistics);
}

std::string Statistic::text(const Statistics& statistics) const {
  const auto value = of(statistics);
  if (!value) return "";
  return is_count ? with_commas(std::get<uint64_t>(*value)) : brief(*value);
}

long double Statistic::rank(const Statistics& statistics) const {
  const auto value = of(statistics);
  if (!value) return -std::numeric_limits<long double>::infinity();
  return key == "min" ? -exactly(*value) : exactly(*value);
}

std::span<const Statistic> all_statistics() { return kStatistics; }

const Statistic* find_statistic(std::string_view key) {
  const auto* const found = std::ranges::find(kStatistics, key, &Statistic::key);
  return found == kStatistics.end() ? nullptr : found;
}

}  // namespace tenvert
