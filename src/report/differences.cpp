#include "report/differences.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/text.h"
#include "encoding/json/writer.h"
#include "report/numbers.h"
#include "report/order.h"
#include "report/table.h"

namespace tenvert {
namespace {

// In a form that shows how it differs from the other tensor's.
std::string shown_value(const Tensor& tensor, const Tensor& other, size_t position) {
  constexpr size_t kContext = 8;
  constexpr size_t kShown = 22;
  const Scalar value = element_at(tensor, position);
  const auto* const text = std::get_if<std::string>(&value);
  if (text == nullptr)
    return exact(tensor.dtype() != other.dtype() && is_float(tensor.dtype()) ? to_double(value)
                                                                             : value);
  const std::string rival = std::get<std::string>(element_at(other, position));
  const auto alike = static_cast<size_t>(std::ranges::mismatch(*text, rival).in1 - text->begin());
  const size_t start = alike < kShown ? 0 : alike - kContext;
  return (start > 0 ? "..." : "") + exact(text->substr(start, kShown)) +
         (text->size() > start + kShown ? "..." : "");
}

std::string render_values(const Tensor& a, const Tensor& b, const Mismatches& found,
                          const Style& style) {
  std::string text =
      fmt::format("{} of {} {} ({})\n", with_commas(found.count), counted(a.count(), "value"),
                  found.count == 1 ? "differs" : "differ", percentage(found.count, a.count()));
  if (found.max_abs > 0)
    text += fmt::format("  largest error: {} absolute{}\n", brief(found.max_abs),
                        found.max_rel > 0 ? ", " + brief(found.max_rel) + " relative" : "");
  std::vector<size_t> positions = found.first;
  if (std::ranges::find(positions, found.worst) == positions.end())
    positions.push_back(found.worst);
  std::vector<Row> rows;
  for (const size_t position : positions) {
    rows.push_back(
        {{format_shape(unravel(position, a.shape()))},
         {shown_value(a, b, position)},
         {shown_value(b, a, position)},
         {position == found.worst && found.count > 1 && !is_text(a.dtype()) ? "worst" : "",
          Ink::kYellow}});
  }
  return text + render_table({{"INDEX"}, {"A"}, {"B"}, {}}, rows, style, "  ");
}

std::string render_difference(std::span<const Verdict, 2> files, const Difference& difference,
                              const Style& style) {
  const auto& [path, status, a, b, mismatches] = difference;
  if (!a || !b)
    return fmt::format("{} only in {}\n", (a ? a : b).value().type().describe(),
                       display_name(files[a ? 0 : 1].file));
  if (status == Status::kValues) return render_values(*a, *b, mismatches, style);
  return fmt::format("the {} differs: {} against {}{}\n",
                     status == Status::kShape ? "shape" : "dtype", a->type().describe(),
                     b->type().describe(),
                     status == Status::kDtype && is_text(a->dtype()) == is_text(b->dtype())
                         ? "; --ignore-dtype compares the values"
                         : "");
}

void write_type(JsonWriter& json, const std::optional<Tensor>& tensor) {
  if (!tensor) return json.null();
  json.object([&] {
    json.key("dtype").string(name_of(tensor->dtype()));
    json.key("shape").shape(tensor->shape());
  });
}

void write_difference(JsonWriter& json, const Difference& difference) {
  constexpr std::array kStatuses = {"equal", "values", "dtype", "shape", "only-in-a", "only-in-b"};
  const Mismatches& found = difference.mismatches;
  json.key("path").string(difference.path);
  json.key("status").string(kStatuses.at(static_cast<size_t>(difference.status)));
  if (difference.status == Status::kEqual || difference.status == Status::kValues) {
    json.key("mismatched").number(found.count);
    // Where only NaN, infinities, zeros or text differ, no number states the error.
    const auto write_error = [&](double error) {
      found.count > 0 && error == 0 ? json.null() : json.number(error);
    };
    json.key("max_abs");
    write_error(found.max_abs);
    json.key("max_rel");
    write_error(found.max_rel);
  } else {
    for (const char* key : {"mismatched", "max_abs", "max_rel"}) json.key(key).null();
  }
  json.key("worst_index");
  found.count > 0 && difference.a ? json.shape(unravel(found.worst, difference.a->shape()))
                                  : json.null();
  write_type(json.key("a"), difference.a);
  write_type(json.key("b"), difference.b);
}

// Whether the worst pair is of text, or has a NaN or an infinity.
bool is_unbounded(const Difference& difference) {
  const auto is_finite = [&](const std::optional<Tensor>& side) {
    return side && std::isfinite(to_double(element_at(*side, difference.mismatches.worst)));
  };
  return difference.mismatches.count > 0 && !(is_finite(difference.a) && is_finite(difference.b));
}

double badness(const Difference& difference, std::string_view key) {
  constexpr double kWorst = std::numeric_limits<double>::infinity();
  if (key == "status") return static_cast<double>(difference.status);
  if (difference.status != Status::kEqual && difference.status != Status::kValues) return kWorst;
  const Mismatches& found = difference.mismatches;
  if (key == "mismatched") return static_cast<double>(found.count);
  const double error = key == "max_abs" ? found.max_abs : found.max_rel;
  return is_unbounded(difference) || (found.count > 0 && error == 0) ? kWorst : error;
}

}  // namespace

std::span<const std::string_view> difference_sort_keys() {
  static constexpr std::array<std::string_view, 5> kKeys = {"name", "status", "mismatched",
                                                            "max_abs", "max_rel"};
  return kKeys;
}

void sort_differences(std::vector<Difference>& differences, std::string_view key) {
  std::ranges::stable_sort(differences, NaturalOrder(), &Difference::path);
  if (key == "name") return;
  std::ranges::stable_sort(differences, std::greater(), [&](const Difference& difference) {
    return std::pair(difference.status != Status::kEqual, badness(difference, key));
  });
}

bool all_equal(std::span<const Difference> differences) {
  return std::ranges::count(differences, Status::kEqual, &Difference::status) ==
         std::ssize(differences);
}

std::string render_differences(std::span<const Verdict, 2> files,
                               std::span<const Difference> differences, size_t limit,
                               const Style& style) {
  std::string text;
  size_t unequal = 0;
  double largest = 0;
  for (const Difference& difference : differences) {
    largest = std::max(largest, difference.mismatches.max_abs);
    if (difference.status == Status::kEqual || ++unequal > limit) continue;
    if (!difference.path.empty())
      text += style.paint(Ink::kBold, printable(difference.path)) + ": ";
    text += render_difference(files, difference, style);
  }
  if (unequal > limit) text += fmt::format("and {} more\n", with_commas(unequal - limit));
  const std::string compared = counted(differences.size(), "tensor") + " compared: ";
  if (unequal > 0)
    return text + compared + style.paint(Ink::kRed, with_commas(unequal) + " different") + '\n';
  return compared + style.paint(Ink::kGreen, "equal") +
         (largest > 0 ? " within the tolerance, largest error " + brief(largest) : "") + '\n';
}

std::string render_differences_json(std::span<const Verdict, 2> files,
                                    std::span<const Difference> differences, size_t limit) {
  return report_line([&](JsonWriter& json) {
    json.key("equal").boolean(files[0].valid && files[1].valid && all_equal(differences));
    json.key("tensors").array([&] {
      for (const Difference& difference : differences.first(std::min(limit, differences.size())))
        json.object([&] { write_difference(json, difference); });
    });
    json.key("files").array([&] {
      for (const Verdict& file : files) json.object([&] { write_verdict_members(json, file); });
    });
  });
}

}  // namespace tenvert
