#include "models/signature_changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "models/mlflow/check.h"

namespace tenvert {
namespace {

constexpr std::nullopt_t kCompatible = std::nullopt;

std::optional<Hint> breaking_if(bool breaks, const Hint& remedy) {
  return breaks ? std::optional(remedy) : kCompatible;
}

using SpecList = std::vector<TensorSpec>;

bool is_fixed(const Dimension& dimension) { return size_or_any(dimension) != kAnySize; }

// Whether every tensor of `inner` is one of `outer`, in shape or in dtype.
bool covers_shape(const TensorSpec& outer, const TensorSpec& inner) {
  if (!outer.shape || !inner.shape) return !outer.shape;
  return std::ranges::equal(*outer.shape, *inner.shape, [](const auto& wide, const auto& narrow) {
    return !is_fixed(wide) || wide == narrow;
  });
}

bool covers_dtype(const TensorSpec& outer, const TensorSpec& inner) {
  return inner.dtype ? outer.takes(*inner.dtype) : !outer.dtype;
}

bool covers_type(const ColumnType& outer, const ColumnType& inner) {
  if (outer.kind == ColumnType::Kind::kAny) return true;
  if (outer.kind != inner.kind) return false;
  if (outer.kind != ColumnType::Kind::kObject)
    return outer.is_scalar() || covers_type(outer.parts[0], inner.parts[0]);
  const auto is_taken = [&](const ColumnType& part) {
    const ColumnType* const wide = outer.property(part.name);
    return wide != nullptr && covers_type(*wide, part) && (wide->optional || !part.optional);
  };
  return std::ranges::all_of(inner.parts, is_taken) &&
         std::ranges::all_of(outer.parts, [&](const ColumnType& part) {
           return part.optional || inner.property(part.name) != nullptr;
         });
}

bool covers_column(const TensorSpec& outer, const TensorSpec& inner) {
  if (!outer.column || !inner.column) return false;
  return covers_type(*outer.column, *inner.column) ||
         (outer.dtype && inner.dtype && !is_text(*outer.dtype) &&
          mlflow::upcasts(*inner.dtype, *outer.dtype));
}

// MLflow's columns without names go by position.
SpecList with_positions(SpecList specs) {
  for (size_t i = 0; i < specs.size(); ++i) {
    if (specs[i].column && specs[i].name.empty()) specs[i].name = std::to_string(i);
  }
  return specs;
}

// An Example's feature is a flat list, so only its length matters. Empty if any will do.
std::optional<double> feature_length(const TensorSpec& feature) {
  if (!feature.kind.empty() || !feature.shape || !std::ranges::all_of(*feature.shape, is_fixed))
    return std::nullopt;
  double length = 1;
  for (const Dimension& size : *feature.shape)
    length *= static_cast<double>(std::get<int64_t>(size));
  return length;
}

// What fixes the size of an axis: a number, a named dimension, the batch, or else nothing.
std::optional<Dimension> constraint_on(const Signature& signature, const TensorSpec& spec,
                                       size_t axis) {
  if (!spec.shape || axis >= spec.shape->size()) return std::nullopt;
  const Dimension& dimension = (*spec.shape)[axis];
  if (dimension != Dimension(kAnySize)) return dimension;
  return axis == 0 && signature.max_batch ? std::optional<Dimension>("the batch") : std::nullopt;
}

std::map<std::string_view, const TensorSpec*> specs_by_name(const SpecList& specs) {
  std::map<std::string_view, const TensorSpec*> index;
  for (const TensorSpec& spec : specs) index.emplace(spec.name, &spec);
  return index;
}

class SignatureComparer {
 public:
  SignatureComparer(const Signature& old, const Signature& signature, const ChangeOptions& options)
      : old_(old), new_(signature), options_(options) {}

  std::vector<Change> compare() {
    compare_lists(with_positions(old_.inputs), with_positions(new_.inputs), Part::kInput, "inputs");
    compare_lists(old_.parameters, new_.parameters, Part::kParameter, "params");
    compare_constraints(new_, old_, Role::kRequest);
    compare_batch();
    compare_lists(with_positions(old_.outputs), with_positions(new_.outputs), Part::kOutput,
                  "outputs");
    compare_constraints(old_, new_, Role::kResponse);
    return std::move(changes_);
  }

 private:
  enum class Part { kInput, kFeature, kParameter, kOutput };

  static std::string subject(Part part, const TensorSpec& spec) {
    const char* const noun = part == Part::kInput       ? "input"
                             : part == Part::kOutput    ? "output"
                             : part == Part::kParameter ? "parameter"
                                                        : "feature";
    return fmt::format("the {} {}", noun, quote(spec.name));
  }

  void add(const Path& path, std::string message, std::optional<Hint> remedy = kCompatible) {
    changes_.push_back({joined_path(options_.prefix, path), std::move(message), std::move(remedy)});
  }

  void compare_lists(const SpecList& before, const SpecList& after, Part part, const Path& parent) {
    const auto old_specs = specs_by_name(before);
    const auto new_specs = specs_by_name(after);
    std::vector<const TensorSpec*> gone;
    std::vector<const TensorSpec*> added;
    for (const TensorSpec& spec : before) {
      const auto found = new_specs.find(spec.name);
      if (found == new_specs.end()) {
        gone.push_back(&spec);
      } else {
        compare_specs(spec, *found->second, part, member_path(parent, spec.name));
      }
    }
    for (const TensorSpec& spec : after) {
      if (!old_specs.contains(spec.name)) added.push_back(&spec);
    }
    if (part != Part::kFeature && gone.size() == 1 && added.size() == 1 &&
        gone[0]->describe() == added[0]->describe()) {
      return add(
          member_path(parent, gone[0]->name),
          subject(part, *gone[0]) + " is now named " + quote(added[0]->name),
          part != Part::kOutput ? "send it under the new name" : "read it under the new name");
    }
    for (const TensorSpec* const spec : gone) {
      // A parser passes over features that it does not know, and MLflow over any name.
      const bool is_ignored = part == Part::kFeature || (part != Part::kOutput && new_.is_mlflow());
      const char* const help = part != Part::kOutput ? "stop sending it" : "stop reading it";
      add(member_path(parent, spec->name), subject(part, *spec) + " is gone",
          breaking_if(!is_ignored, help));
    }
    for (const TensorSpec* const spec : added) {
      const bool is_needed = part != Part::kOutput && !spec->optional;
      add(member_path(parent, spec->name),
          fmt::format("{} is new{}", subject(part, *spec), spec->optional ? ", and optional" : ""),
          breaking_if(is_needed, "send it, as " + spec->describe()));
    }
    if (part == Part::kInput && gone.empty() &&
        !std::ranges::equal(before, std::span(after).first(std::min(before.size(), after.size())),
                            {}, &TensorSpec::name, &TensorSpec::name)) {
      add(parent, "the inputs have another order, which matters only to requests without names");
    }
  }

  static bool still_fits(const TensorSpec& before, const TensorSpec& after, Part part) {
    if (part == Part::kFeature) {
      return covers_dtype(after, before) &&
             (!feature_length(after) || feature_length(after) == feature_length(before));
    }
    const TensorSpec& outer = part != Part::kOutput ? after : before;
    const TensorSpec& inner = part != Part::kOutput ? before : after;
    if (before.column || after.column) return covers_column(outer, inner);
    return before.kind == after.kind && covers_dtype(outer, inner) && covers_shape(outer, inner);
  }

  void compare_specs(const TensorSpec& before, const TensorSpec& after, Part part,
                     const Path& path) {
    const std::string name = subject(part, after);
    if (before.describe() != after.describe()) {
      add(path, fmt::format("{} was {}, and is now {}", name, before.describe(), after.describe()),
          breaking_if(!still_fits(before, after, part),
                      (part == Part::kOutput ? "expect " : "send it as ") + after.describe()));
    }
    if (before.optional != after.optional) {
      const bool is_harmless = after.optional != (part == Part::kOutput);
      const char* const help = part == Part::kOutput ? "allow for its absence" : "always send it";
      add(path, name + (after.optional ? " is now optional" : " is no longer optional"),
          breaking_if(!is_harmless, help));
    }
    if (part != Part::kInput) return;
    const auto new_use = [&](const std::string& content) {
      add(path,
          fmt::format("{} {} {}", name, options_.knows_uses ? "now holds" : "is now known to hold",
                      content),
          breaking_if(options_.knows_uses, "send " + content));
    };
    if (after.is_image && !before.is_image) new_use("image files");
    if (after.features.empty()) return;
    if (before.features.empty()) return new_use("serialized Examples");
    compare_lists(before.features, after.features, Part::kFeature, path);
  }

  // Axes that are one size in `strict` must be so in `other` too.
  void compare_constraints(const Signature& strict, const Signature& other, Role role) {
    struct Axis {
      std::string text;
      std::optional<Dimension> constraint;  // in `other`
    };
    const bool is_input = role == Role::kRequest;
    const auto others = specs_by_name(other.side(role));
    std::map<Dimension, Axis> firsts;
    for (const TensorSpec& spec : strict.side(role)) {
      const auto found = others.find(spec.name);
      if (found == others.end() || !spec.shape || !covers_shape(spec, *found->second)) continue;
      for (size_t i = 0; i < spec.shape->size(); ++i) {
        const auto constraint = constraint_on(strict, spec, i);
        if (!constraint || is_fixed(*constraint)) continue;
        const Axis axis = {fmt::format("axis {} of {}", i, quote(spec.name)),
                           constraint_on(other, *found->second, i)};
        const auto [first, is_first] = firsts.try_emplace(*constraint, axis);
        if (is_first || (axis.constraint && axis.constraint == first->second.constraint)) continue;
        add(member_path(is_input ? "inputs" : "outputs", spec.name),
            fmt::format("{} {} {}", axis.text, is_input ? "must now equal" : "may now differ from",
                        first->second.text),
            is_input ? "send both with one size" : "read the size of each");
      }
    }
  }

  void compare_batch() {
    if (old_.max_batch == new_.max_batch) return;
    if (!new_.max_batch) return add("max_batch", "batches no longer have a limit");
    const int64_t most = *new_.max_batch;
    const auto was_within = [&](const TensorSpec& spec) {
      const auto constraint = constraint_on(old_, spec, 0);
      return constraint && is_fixed(*constraint) && std::get<int64_t>(*constraint) <= most;
    };
    const bool fits =
        old_.max_batch ? *old_.max_batch <= most : std::ranges::all_of(old_.inputs, was_within);
    add("max_batch",
        old_.max_batch
            ? fmt::format("the largest batch was {}, and is now {}", *old_.max_batch, most)
            : fmt::format("the largest batch is now {}", most),
        breaking_if(!fits, fmt::format("send at most {} at a time",
                                       counted(static_cast<size_t>(most), "row"))));
  }

  const Signature& old_;
  const Signature& new_;
  const ChangeOptions& options_;
  std::vector<Change> changes_;
};

}  // namespace

std::vector<Change> signature_changes(const Signature& old, const Signature& signature,
                                      const ChangeOptions& options) {
  return SignatureComparer(old, signature, options).compare();
}

}  // namespace tenvert
