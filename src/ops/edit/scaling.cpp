#include "ops/edit/scaling.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "base/text.h"
#include "base/usage_error.h"
#include "findings/finding.h"
#include "ops/edit/axes.h"
#include "ops/edit/cast.h"
#include "tensor/convert.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

std::vector<double> parse_numbers(const std::string& text, std::string_view option) {
  std::vector<double> numbers;
  for (const std::string_view part : split_list(text))
    numbers.push_back(to_real<double>(part).value_or(NAN));
  if (numbers.empty() ||
      !std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); })) {
    throw UsageError(fmt::format("{} takes finite numbers, found {}", option, quote(text)),
                     fmt::format("write it as in {0} 255, or {0} 0.5,0.4,0.3", option));
  }
  return numbers;
}

Hint count_help(const Tensor& tensor, size_t count) {
  if (count == 3 && may_be_gray_picture(tensor))
    return "a gray picture takes one number; for three, save it as RGB first";
  if (count == 3 && tensor.ndim() == 3 && tensor.shape().back() == 4)
    return Hint("if this is an RGBA picture, drop its alpha with {}",
                Option{Flag::kSlice, "...,:3"});
  return Hint("give one number, or one for each item of the last axis, as it is before {}",
              Flag::kTranspose);
}

// Whether no value of `source`, an integer or float32, can be scaled past the range of float32.
bool stays_within_float32(DType source, std::span<const std::pair<double, double>> terms) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  const double largest_given = is_float(source) ? kLargest : 0x1p64;
  return std::ranges::all_of(terms, [&](const auto& term) {
    const auto [subtrahend, divisor] = term;
    return (largest_given + std::abs(subtrahend)) / std::abs(divisor) <= kLargest;
  });
}

}  // namespace

Scaling Scaling::parse(const std::optional<std::string>& subtract,
                       const std::optional<std::string>& divide) {
  Scaling scaling;
  if (subtract) scaling.subtrahends = parse_numbers(*subtract, "--subtract");
  if (divide) scaling.divisors = parse_numbers(*divide, "--divide");
  if (std::ranges::count(scaling.divisors, 0.0) > 0) throw UsageError("--divide cannot be 0");
  return scaling;
}

void Scaling::require_fit(const Tensor& tensor, const Place& place) const {
  const auto require = [&](size_t count, std::string_view option) {
    if (count <= 1 || (tensor.ndim() > 0 && std::cmp_equal(count, tensor.shape().back()))) return;
    throw UsageError(fmt::format("{} has {} numbers, which is not the last size of {}", option,
                                 count, describe_tensor(tensor, place)),
                     count_help(tensor, count));
  };
  require(subtrahends.size(), "--subtract");
  require(divisors.size(), "--divide");
}

Tensor Scaling::apply(const Tensor& tensor, size_t axis, const Place& place) const {
  if (is_text(tensor.dtype()) || is_complex(tensor.dtype())) {
    refuse(Rule::kUnsupportedDtype, place,
           "--subtract and --divide are for real numbers, and this is " + tensor.type().describe(),
           Hint("leave it out with {}", Flag::kExclude));
  }
  const size_t items = std::max({subtrahends.size(), divisors.size(), size_t{1}});
  std::vector<std::pair<double, double>> terms;
  for (size_t i = 0; i < items; ++i) {
    terms.emplace_back(subtrahends.empty() ? 0 : subtrahends[i % subtrahends.size()],
                       divisors.empty() ? 1 : divisors[i % divisors.size()]);
  }
  // How many elements in a row share their terms.
  const size_t run =
      items == 1 ? SIZE_MAX : static_cast<size_t>(row_major_steps(tensor.shape(), 1)[axis]);
  const Tensor exact(
      {DType::kFloat64, tensor.shape()}, [values = converted(tensor, DType::kFloat64), terms, run](
                                             size_t first, size_t count, char* out) {
        if (count == 0) return;
        values.copy_to(first, count, out);
        size_t item = first / run % terms.size();
        size_t length = run - first % run;
        for (size_t done = 0; done < count; length = run) {
          const auto [subtrahend, divisor] = terms[item];
          for (const size_t end = done + std::min(length, count - done); done < end; ++done) {
            char* const at = out + done * sizeof(double);
            store(at, (load<double>(at) - subtrahend) / divisor);
          }
          if (++item == terms.size()) item = 0;
        }
      });
  const DType target = is_float(tensor.dtype()) ? tensor.dtype() : DType::kFloat32;
  // The range check of a cast computes every value once more.
  if (target == DType::kFloat32 && stays_within_float32(tensor.dtype(), terms))
    return converted(exact, target);
  try {
    return cast(exact, target, Rounding::kAllowed, place);
  } catch (DataError& data_error) {
    data_error.finding.help = {"{} comes later, so widen the tensor in a conversion of its own",
                               Flag::kCast};
    throw;
  }
}

}  // namespace tenvert
