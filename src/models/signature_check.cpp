#include "models/signature_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "base/usage_error.h"
#include "models/mlflow/check.h"
#include "models/picture_help.h"
#include "models/shape_fit.h"
#include "ops/select.h"

namespace tenvert {
namespace {

template <class Named>
std::vector<std::string_view> names_in(const std::vector<Named>& items) {
  std::vector<std::string_view> names(items.size());
  std::ranges::transform(items, names.begin(), &Named::name);
  return names;
}

class SignatureChecker {
 public:
  SignatureChecker(const Document& document, const Signature& signature, Findings& findings,
                   const ExamplesCheck& check_examples)
      : document_(document),
        signature_(signature),
        specs_(signature.side(document.role)),
        index_(signature, document.role),
        noun_(document.role == Role::kResponse ? "output" : "input"),
        findings_(findings),
        check_examples_(check_examples),
        given_(specs_.size()) {}

  void check() {
    const Node& payload = document_.payload();
    const Path path = &payload == &document_.root ? document_.name : item_path(document_.name, 0);
    const auto* const items = document_.root.items();
    check_requested_outputs();
    if (payload.is<Invalid>()) return;
    if (const auto* const members = payload.get<Struct>()) {
      by_name(*members, "", path);
    } else if (items != nullptr && (document_.root.is<Arguments>() || specs_.size() > 1)) {
      for (size_t i = 0; i < items->size(); ++i)
        by_position(i, (*items)[i], item_path(document_.name, i));
    } else {
      match(index_.find(document_.name), document_.name, payload, path);
    }
    if (document_.role != Role::kResponse || signature_.either_side)
      report_missing({"", payload.offset});
  }

 private:
  void check_requested_outputs() {
    if (signature_.outputs.empty() || !document_.field(FieldKind::kRequestedOutput)) return;
    const std::vector<std::string_view> names = names_in(signature_.outputs);
    const std::set<std::string_view> known(names.begin(), names.end());
    for (const Field& field : document_.fields) {
      if (field.kind != FieldKind::kRequestedOutput || known.contains(field.text())) continue;
      findings_.error(Rule::kUnknownField, {field.name, std::nullopt},
                      "the model has no output " + quote(field.text()),
                      [&] { return suggest(field.text(), names, "its outputs are"); });
    }
  }

  void by_name(const Struct& members, const Path& parent, const Path& path) {
    for (const auto& [key, node] : members) {
      const Path name = member_path(parent, key);
      const TensorSpec* spec = index_.find(name.text());
      // --expect without names goes by position.
      if (spec == nullptr || spec->name.empty()) {
        while (next_unnamed_ < specs_.size() &&
               (!specs_[next_unnamed_].name.empty() || given_[next_unnamed_])) {
          ++next_unnamed_;
        }
        spec = next_unnamed_ < specs_.size() ? &specs_[next_unnamed_] : nullptr;
      }
      if (node.is<Struct>() && !node.get<Struct>()->empty() &&
          (spec == nullptr || spec->name.empty())) {
        by_name(*node.get<Struct>(), name, member_path(path, key));
      } else {
        match(spec, name, node, member_path(path, key));
      }
    }
  }

  void by_position(size_t index, const Node& node, const Path& path) {
    if (node.is<Empty>()) return;
    if (index < specs_.size()) return match(&specs_[index], "", node, path);
    findings_.error(Rule::kUnexpectedInput, {path, node.offset},
                    fmt::format("the model has {}, and this is number {}",
                                counted(specs_.size(), noun_), index + 1),
                    "they are matched by position, in the order that `tenvert signature` prints");
  }

  bool is_given(const TensorSpec& spec) const {
    return given_[static_cast<size_t>(&spec - specs_.data())];
  }

  void match(const TensorSpec* spec, const Path& name, const Node& node, const Path& path) {
    if (spec != nullptr) {
      given_[static_cast<size_t>(spec - specs_.data())] = !node.is<Empty>();
      return check_node(*spec, node, path);
    }

    if (name.empty() && node.is<Invalid>()) return;
    if (name.empty() && document_.role == Role::kResponse) return check_unnamed_output(node, path);
    if (name.empty() && !specs_.empty()) return;  // the missing names say it all
    findings_.error(
        Rule::kUnexpectedInput, {path, node.offset},
        fmt::format("the model has no {} {}", noun_, quote(name)), [&]() -> Hint {
          const TensorSpec* const input = signature_.examples_input();
          if (input != nullptr && document_.role != Role::kResponse) {
            return {"it takes serialized Examples; make them with `tenvert convert {}`",
                    Option{Flag::kExamples, input->name}};
          }
          std::vector<std::string_view> names = names_in(specs_);
          if (std::erase(names, "") > 0) {
            return {"{} describes {}; add one for this, as in {}", Flag::kExpect,
                    counted(specs_.size(), "tensor"),
                    Option{Flag::kExpect, fmt::format("{}:DTYPE[DIMS]", name)}};
          }
          if (names.empty()) return fmt::format("it lists no {}s", noun_);
          const Hint help = suggest(name.text(), names, fmt::format("its {}s are", noun_));
          return would_fit_stacked() ? help.then({"to make one batch of these, convert with {}",
                                                  Option{Flag::kStack, "0"}})
                                     : help;
        });
  }

  bool has_several_tensors() const {
    const Node* node = &document_.payload();
    while (node->is<Struct>() && node->get<Struct>()->size() == 1)
      node = &node->get<Struct>()->front().node;
    return specs_.size() > 1 && !node->is<Tensor>();
  }

  // Whether the tensors are the items of one batch for the model's only input.
  bool would_fit_stacked() const {
    const auto* const members = document_.payload().get<Struct>();
    if (specs_.size() != 1 || !specs_[0].shape || members == nullptr || members->size() < 2)
      return false;
    return std::ranges::all_of(*members, [&](const Member& member) {
      const auto* const tensor = member.node.get<Tensor>();
      if (tensor == nullptr || member.name == specs_[0].name) return false;
      Shape batch = tensor->shape();
      batch.insert(batch.begin(), std::ssize(*members));
      return shape_fits(batch, *specs_[0].shape);
    });
  }

  // A server drops the name of a lone output.
  void check_unnamed_output(const Node& node, const Path& path) {
    const auto* const tensor = node.get<Tensor>();
    const auto suits = [&](const TensorSpec& spec) {
      return !spec.shape || shape_fits(tensor->shape(), *spec.shape);
    };
    if (tensor == nullptr || std::ranges::any_of(specs_, suits)) return;
    findings_.error(Rule::kShapeMismatch, {path, node.offset},
                    "no output of the model has shape " + format_shape(tensor->shape()));
  }

  std::string subject(const TensorSpec& spec) const {
    return spec.name.empty() ? "the tensor" : fmt::format("{} {}", noun_, quote(spec.name));
  }

  void check_node(const TensorSpec& spec, const Node& node, const Path& path) {
    const Place place = {path, node.offset};
    const bool is_sequence = spec.kind.starts_with("sequence");
    if (node.is<Invalid>() || node.is<Empty>() || (!spec.kind.empty() && !is_sequence)) return;
    if (is_sequence && node.items() != nullptr) {
      for (const Leaf& leaf : leaves(node, path))
        check_tensor(spec, leaf.tensor.dtype(), leaf.tensor.shape(), leaf.place);
    } else if (!is_sequence && node.is<Tensor>()) {
      check_tensor(spec, node.get<Tensor>()->dtype(), node.get<Tensor>()->shape(), place,
                   is_picture_file(*node.get<Tensor>()));
      if (check_examples_ && !spec.features.empty() && is_text(node.get<Tensor>()->dtype())) {
        check_examples_(*node.get<Tensor>(), spec, place);
      }
    } else if (const auto* const ragged = node.get<Ragged>()) {
      check_tensor(spec, ragged->values.dtype(), ragged->shape(), place);
    } else {
      const char* const found = node.items() != nullptr ? "a list of tensors"
                                : node.is<Struct>()     ? "a struct"
                                                        : "other data";
      findings_.error(
          Rule::kDtypeMismatch, place,
          fmt::format("{} must be {}, found {}", subject(spec), spec.describe(),
                      node.is<Tensor>() ? node.get<Tensor>()->type().describe() : found));
    }
  }

  // "GLOB=" if a bare edit would change other tensors too.
  std::string limit_to(const Place& place) const {
    return has_several_tensors() ? pattern_for(place.path, document_.root, document_.name) + "="
                                 : "";
  }

  Hint dtype_help(const TensorSpec& spec, DType given, const Shape& shape,
                  const Place& place) const {
    const DType wanted = spec.dtype.value();
    if (is_text(given) || is_text(wanted) || given == DType::kBool)
      return spec.is_image ? "the model decodes a picture's file, so give that as NAME=@FILE" : "";
    const std::string limit = limit_to(place);
    Hint help("convert it with {}", Option{Flag::kCast, limit + std::string(name_of(wanted))});
    if (shape.size() >= 3 && given == DType::kUint8 && wanted == DType::kFloat32)
      help = {"{}, or with {} for pixels from 0 to 1", help, Option{Flag::kDivide, limit + "255"}};
    if (given == DType::kUint8 && spec.shape && !shape_fits(shape, *spec.shape))
      return help.then("type that after the edits of its shape");
    if (shape.size() >= 3 && given == DType::kFloat32 && wanted == DType::kUint8)
      return {"for a picture, leave out {} and {}; otherwise {}", Flag::kSubtract, Flag::kDivide,
              help};
    return help;
  }

  // A size of -1 varies from row to row.
  void check_tensor(const TensorSpec& spec, DType dtype, const Shape& shape, const Place& place,
                    bool is_picture_file = false) {
    const bool wants_pixels = is_picture_file && !spec.takes(dtype);
    if (!spec.takes(dtype)) {
      findings_.error(Rule::kDtypeMismatch, place,
                      fmt::format("{} must be {}, found {}", subject(spec), name_of(*spec.dtype),
                                  name_of(dtype)),
                      [&] {
                        return wants_pixels ? picture_file_help(spec, limit_to(place))
                                            : dtype_help(spec, dtype, shape, place);
                      });
    }
    if (!spec.shape) return;
    if (!shape_fits(shape, *spec.shape)) {
      return findings_.error(Rule::kShapeMismatch, place,
                             fmt::format("{} must have shape {}, found {}", subject(spec),
                                         spec.describe_shape(), format_shape(shape)),
                             [&] {
                               return wants_pixels
                                          ? picture_file_help(spec, limit_to(place))
                                          : shape_help(dtype, shape, *spec.shape, limit_to(place));
                             });
    }
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == kAnySize) continue;
      const Dimension& dimension = (*spec.shape)[axis];
      if (const auto* const symbol = std::get_if<std::string>(&dimension)) {
        bind("dimension " + quote(*symbol), shape[axis], spec, place);
      } else if (axis == 0 && signature_.max_batch && dimension == Dimension(kAnySize)) {
        check_batch(shape[0], *signature_.max_batch, spec, place);
      }
    }
  }

  void check_batch(int64_t size, int64_t most, const TensorSpec& spec, const Place& place) {
    bind("the batch size", size, spec, place);
    if (size <= most) return;
    findings_.error(Rule::kShapeMismatch, place,
                    fmt::format("{} is a batch of {}, and the model takes at most {}",
                                subject(spec), size, most),
                    Hint("split it with `tenvert convert {}`, or raise max_batch_size",
                         Option{Flag::kBatchSize, "auto"}));
  }

  // Reports a named size, or the batch size, that differs from its first use.
  void bind(const std::string& what, int64_t size, const TensorSpec& spec, const Place& place) {
    const auto& [first_size, first_spec] = sizes_.try_emplace(what, size, &spec).first->second;
    if (first_size == size) return;
    findings_.error(Rule::kShapeMismatch, place,
                    fmt::format("{} is {} in {}, but {} in {}", what, size, subject(spec),
                                first_size, subject(*first_spec)),
                    "it must be one size wherever it appears");
  }

  void report_missing(const Place& place) {
    const bool unnamed = document_.root.is<Tensor>() && document_.name.empty();
    for (const TensorSpec& spec : specs_) {
      if (is_given(spec) || spec.optional) continue;
      findings_.error(Rule::kMissingInput, place, fmt::format("{} is missing", subject(spec)),
                      unnamed ? "the model has several inputs, so each tensor needs its name"
                              : "add it as " + spec.describe());
    }
  }

  const Document& document_;
  const Signature& signature_;
  const std::vector<TensorSpec>& specs_;
  const SpecIndex index_;
  const std::string_view noun_;
  Findings& findings_;
  const ExamplesCheck& check_examples_;
  std::vector<bool> given_;
  size_t next_unnamed_ = 0;
  std::map<std::string, std::pair<int64_t, const TensorSpec*>> sizes_;
};

}  // namespace

void check_signature(const Document& document, const Expectation& expected, Findings& findings,
                     const ExamplesCheck& check_examples) {
  if (expected.usual.is_mlflow()) return mlflow::check(document, expected.usual, {}, findings);
  if (const Signature* const signature = expected.for_document(document)) {
    return SignatureChecker(document, *signature, findings, check_examples).check();
  }
  const std::string name = document.field(FieldKind::kSignatureName).value_or("");
  findings.error(Rule::kUnknownField, {"signature_name", std::nullopt},
                 "the model has no signature " + quote(name),
                 suggest(name, names_in(expected.named.signatures), "it has"));
}

const Signature& choose_signature(const Model& model, const std::optional<std::string>& name) {
  if (!name && model.signatures.size() == 1) return model.signatures[0];
  const std::string wanted = name.value_or(std::string(kDefaultSignature));
  if (const Signature* const found = model.find(wanted)) return *found;
  throw UsageError("the model has no signature " + quote(wanted),
                   Hint("pick one with {}: {}", Flag::kSignatureName,
                        suggest(wanted, names_in(model.signatures), "it has")));
}

}  // namespace tenvert
