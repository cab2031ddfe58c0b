#include "ops/edit/arithmetic.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/parallel.h"
#include "base/text.h"
#include "base/usage_error.h"
#include "ops/edit/axes.h"
#include "tensor/convert.h"
#include "tensor/scalar.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

constexpr double kLargestExact = 0x1p53;

// Numbers in a row that share `numbers[0]` if `stride` is 0, and else take one each.
void apply_step(Step::Operation operation, const double* numbers, size_t stride, size_t count,
                char* out) {
  const auto each = [&](const auto& compute) {
    for (size_t i = 0; stride == 0 && i < count; ++i)
      store(out + i * sizeof(double), compute(load<double>(out + i * sizeof(double)), *numbers));
    for (size_t i = 0; stride != 0 && i < count; ++i)
      store(out + i * sizeof(double), compute(load<double>(out + i * sizeof(double)), numbers[i]));
  };
  operation == Step::Operation::kSubtract ? each(std::minus<double>())
                                          : each(std::divides<double>());
}

// The steps in float64. Their numbers go along `axis`.
Tensor exact_result(const Tensor& tensor, std::vector<Step> steps, size_t axis) {
  const auto run = tensor.ndim() == 0
                       ? size_t{1}
                       : static_cast<size_t>(row_major_steps(tensor.shape(), 1)[axis]);
  for (Step& step : steps) {
    // Along the last axis, a few channels are repeated to make a loop worth its start.
    constexpr size_t kWorthALoop = 256;
    const std::vector<double> once = step.numbers;
    while (run == 1 && once.size() > 1 && step.numbers.size() < kWorthALoop)
      step.numbers.insert(step.numbers.end(), once.begin(), once.end());
  }
  return {{DType::kFloat64, tensor.shape()},
          [values = converted(tensor, DType::kFloat64), steps = std::move(steps), run](
              size_t first, size_t count, char* out) {
            if (count > 0) values.copy_to(first, count, out);
            for (const auto& [operation, numbers] : steps) {
              for (size_t at = first, end = first + count; at < end;) {
                const size_t item = at / run % numbers.size();
                const size_t length =
                    numbers.size() == 1
                        ? count
                        : std::min(end - at, run == 1 ? numbers.size() - item : run - at % run);
                apply_step(operation, &numbers[item], run == 1 && numbers.size() > 1 ? 1 : 0,
                           length, out + (at - first) * sizeof(double));
                at += length;
              }
            }
          }};
}

// A result that remembers how it was made.
struct Computation {
  Tensor operand;
  std::vector<Step> steps;
  size_t axis;
  Tensor result;

  void operator()(size_t first, size_t count, char* out) const {
    result.copy_to(first, count, out);
  }
};

Tensor rounded_result(const Tensor& operand, const std::vector<Step>& steps, size_t axis,
                      DType target) {
  const Tensor result = converted(exact_result(operand, steps, axis), target);
  return {result.type(), Computation{operand, steps, axis, result}};
}

// No finite value of the dtype gives a result of a larger magnitude.
double largest_result(DType dtype, std::span<const Step> steps) {
  double largest = dtype == DType::kFloat64 ? std::numeric_limits<double>::max()
                   : is_float(dtype)        ? std::numeric_limits<float>::max()
                                            : static_cast<double>(integer_range(dtype).max) + 1;
  for (const auto& [operation, numbers] : steps) {
    const auto [least, most] =
        std::ranges::minmax(numbers, {}, [](double number) { return std::abs(number); });
    largest = operation == Step::Operation::kSubtract ? largest + std::abs(most)
                                                      : largest / std::abs(least);
  }
  return largest;
}

void require_fit(const Step& step, const Tensor& tensor, const Place& place) {
  const size_t count = step.numbers.size();
  if (count == 1 || (tensor.ndim() > 0 && std::cmp_equal(count, tensor.shape().back()))) return;
  Hint help(
      "give one number, or one for each item of the last axis; edits run in the order typed, so it "
      "may belong before {} or {}",
      Flag::kTranspose, Flag::kReshape);
  if (count == 3 && may_be_gray_picture(tensor))
    help = {"a gray picture takes one number; for three, put {} before it",
            Option{Flag::kChannels, "3"}};
  if (count == 3 && tensor.ndim() == 3 && tensor.shape().back() == 4)
    help = {"if this is an RGBA picture, first drop its alpha with {}",
            Option{Flag::kSlice, "...,:3"}};
  throw UsageError(fmt::format("{} has {} numbers, which is not the last size of {}", step.option(),
                               count, describe_tensor(tensor, place)),
                   help);
}

std::string element_text(const Tensor& tensor, size_t position) {
  return fmt::format("{} at index {}", format_scalar(element_at(tensor, position)),
                     format_shape(unravel(position, tensor.shape())));
}

// The first position at which `holds` for the operand and the result, both in float64.
template <class Predicate>
std::optional<size_t> find_pair(const Tensor& operand, const Tensor& exact,
                                const Predicate& holds) {
  const Tensor given = converted(operand, DType::kFloat64);
  const Chunks chunks = exact.chunks();
  Scratch scratch;
  for (size_t chunk = 0; chunk < chunks.count(); ++chunk) {
    const auto before =
        given.read_as<double>(chunks.first(chunk), chunks.length(chunk), scratch.input);
    const auto after =
        exact.read_as<double>(chunks.first(chunk), chunks.length(chunk), scratch.output);
    for (size_t i = 0; i < before.size(); ++i) {
      if (holds(before[i], after[i])) return chunks.first(chunk) + i;
    }
  }
  return std::nullopt;
}

void require_held(const Tensor& integers, DType dtype, const Place& place) {
  if (widen_within(integers.dtype(), {dtype})) return;
  const Occurrences changed = find_changes(integers, dtype).changed;
  if (changed.count == 0) return;
  const bool needs_more = find_changes(integers, DType::kFloat64).changed.count > 0;
  throw DataError(
      {Rule::kLossy, Severity::kError, place,
       fmt::format("{} is an integer that {} cannot hold", element_text(integers, changed.first),
                   name_of(dtype)),
       needs_more
           ? Hint("add {} to round", Flag::kLossy)
           : Hint(
                 "name the result's dtype right after the arithmetic, as in {}, or add {} to round",
                 Option{Flag::kCast, "float64"}, Flag::kLossy),
       changed.count});
}

void require_no_overflow(const Tensor& operand, const Tensor& exact, const Place& place) {
  const auto at = find_pair(operand, exact, [](double before, double after) {
    return std::isfinite(before) && !std::isfinite(after);
  });
  if (!at) return;
  refuse(
      Rule::kValueRange, place,
      fmt::format("the result for {} is outside the range of float64", element_text(operand, *at)));
}

// A later step may bring a rounded result back among the exact integers, so every step is checked.
void require_exact_steps(const Tensor& operand, const std::vector<Step>& steps,
                         const Place& place) {
  const Tensor given = converted(operand, DType::kFloat64);
  const Chunks chunks = given.chunks();
  Buffer scratch;
  for (size_t chunk = 0; chunk < chunks.count(); ++chunk) {
    size_t at = chunks.first(chunk);
    for (double value : given.read_as<double>(at, chunks.length(chunk), scratch)) {
      for (const auto& [operation, numbers] : steps) {
        const double number = numbers[numbers.size() == 1 ? 0 : at % numbers.size()];
        value = operation == Step::Operation::kSubtract ? value - number : value / number;
        if (std::abs(value) < kLargestExact || !std::isfinite(value)) continue;
        refuse(Rule::kLossy, place,
               fmt::format("the result for {} is past the integers that float64 computes exactly",
                           element_text(operand, at)),
               Hint("add {} to round", Flag::kLossy));
      }
      ++at;
    }
  }
}

// A difference of integers is an integer, which the default dtype must hold as it must the operand.
void require_whole_results_held(const Tensor& integers, const Tensor& exact, const Place& place) {
  const auto at = find_pair(integers, exact, [](double, double after) {
    return after == std::trunc(after) && std::abs(after) < kLargestExact &&
           static_cast<double>(static_cast<float>(after)) != after;
  });
  if (!at) return;
  refuse(Rule::kLossy, place,
         fmt::format("the result for {} is an integer that float32 cannot hold",
                     element_text(integers, *at)),
         Hint("name the result's dtype right after the arithmetic, as in {}, or add {} to round",
              Option{Flag::kCast, "int64"}, Flag::kLossy));
}

void require_castable(const Tensor& exact, DType dtype, bool is_named, Rounding rounding,
                      const Place& place) try {
  cast(exact, dtype, is_float(component_of(dtype)) ? Rounding::kAllowed : rounding, place);
} catch (DataError& error) {
  if (!is_named)
    error.finding.help = {"name a wider dtype right after the arithmetic, as in {}",
                          Option{Flag::kCast, "float64"}};
  throw;
}

bool has_step(const std::vector<Step>& steps, Step::Operation operation) {
  return std::ranges::count(steps, operation, &Step::operation) > 0;
}

}  // namespace

Step Step::parse(Operation operation, std::string_view text) {
  Step step = {operation};
  for (const std::string_view part : split_list(text)) {
    const double number = step.numbers.emplace_back(to_real<double>(part).value_or(NAN));
    const bool is_whole = to_integer<int64_t>(part) || to_integer<uint64_t>(part);
    if (const std::string held = fmt::format("{:.0f}", number);
        is_whole && std::abs(number) >= kLargestExact && !part.ends_with(held)) {
      throw UsageError(
          fmt::format("{} computes in float64, which cannot hold {}", step.option(), part),
          "the nearest number that it holds is " + held);
    }
  }
  const Flag flag = operation == Operation::kSubtract ? Flag::kSubtract : Flag::kDivide;
  if (step.numbers.empty() ||
      !std::ranges::all_of(step.numbers, [](double number) { return std::isfinite(number); })) {
    throw UsageError(
        fmt::format("{} takes finite numbers, found {}", step.option(), quote(text)),
        Hint("write it as in {}, or {}", Option{flag, "255"}, Option{flag, "0.5,0.4,0.3"}));
  }
  if (flag == Flag::kDivide && std::ranges::count(step.numbers, 0.0) > 0)
    throw UsageError("--divide cannot be 0");
  return step;
}

Tensor computed(const Tensor& tensor, const std::vector<Step>& steps, std::optional<DType> target,
                Rounding rounding, const Place& place) {
  const DType given = tensor.dtype();
  if (is_text(given) || is_complex(given)) {
    refuse(Rule::kUnsupportedDtype, place,
           "--subtract and --divide are for real numbers, and this is " + tensor.type().describe(),
           Hint("leave it out with {}, or limit the edit, as in {}", Flag::kExclude,
                Option{Flag::kDivide, "floats=2"}));
  }
  for (const Step& step : steps) require_fit(step, tensor, place);
  const bool must_be_exact = rounding == Rounding::kRefused;
  if (must_be_exact && is_integer(given))
    require_held(tensor, target ? DType::kFloat64 : DType::kFloat32, place);
  const DType dtype =
      target.value_or(is_float(given) && info(given).bits >= 16 ? given : DType::kFloat32);

  const size_t axis = std::max<size_t>(tensor.ndim(), 1) - 1;
  const Tensor exact = exact_result(tensor, steps, axis);
  // Each check computes every value once more, so it is made only where a fault is possible.
  const double largest = largest_result(given, steps);
  if (std::isinf(largest)) require_no_overflow(tensor, exact, place);
  if (must_be_exact && !is_float(component_of(dtype)) &&
      has_step(steps, Step::Operation::kSubtract) &&
      std::max(largest, largest_result(given, {})) >= kLargestExact)
    require_exact_steps(tensor, steps, place);
  if (must_be_exact && is_integer(given) && !target && !has_step(steps, Step::Operation::kDivide) &&
      largest > 0x1p24)
    require_whole_results_held(tensor, exact, place);
  if (dtype != DType::kFloat64 &&
      (dtype != DType::kFloat32 || largest > std::numeric_limits<float>::max()))
    require_castable(exact, dtype, target.has_value(), rounding, place);
  return rounded_result(tensor, steps, axis, dtype);
}

Tensor transposed_at_source(const Tensor& tensor, std::span<const size_t> order) {
  const auto* const made = tensor.producer<Computation>();
  if (made == nullptr || made->result.type() != tensor.type() || order.empty())
    return transposed(tensor, order);
  const auto axis = static_cast<size_t>(std::ranges::find(order, made->axis) - order.begin());
  return rounded_result(transposed_at_source(made->operand, order), made->steps, axis,
                        tensor.dtype());
}

}  // namespace tenvert
