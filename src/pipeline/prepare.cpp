#include "pipeline/prepare.h"

#include <algorithm>
#include <utility>

#include "base/usage_error.h"
#include "formats/common/rounding.h"
#include "pipeline/examples.h"
#include "pipeline/for_server.h"
#include "pipeline/siblings.h"
#include "pipeline/stand_ins.h"

namespace tenvert {
namespace {

void apply_edits(Entry& entry, ConversionPlan& plan, Findings& findings) try {
  Document& document = entry.document;
  if (!entry.is_users()) slice_siblings(document, plan.edits.row_slices());
  plan.edits.apply(document, findings);
  // Parameters are edited only where they have been asked for.
  if (plan.selection.is_everything()) return;
  if (Node* const parameters = document.tensor_parameters())
    plan.edits.apply(*parameters, "parameters", findings);
} catch (const UsageError& failure) {
  // The paths that edits know start at the document, and not at its list.
  if (!entry.index) throw;
  throw UsageError("in item " + entry.prefix().text() + ", " + failure.what(), failure.help());
}

// Bare numbers were read wide for their edits, and now take the dtypes that the model has.
void take_expected_dtypes(Document& document, const ConversionPlan& plan) {
  const Signature* const signature = plan.reading.expected->for_document(document);
  if (signature == nullptr) return;
  const SpecIndex specs(*signature, document.role);
  transform_tensors(document.root, document.name, [&](const Tensor& tensor, const Place& place) {
    constexpr DTypeSet kWide = {DType::kInt64, DType::kUint64, DType::kFloat64};
    const std::string path = place.path.text();
    const TensorSpec* const spec = specs.find(path);
    const DType given = tensor.dtype();
    const bool is_chosen = plan.edits.casts_to(given, place.path) ||
                           dtype_at(plan.reading.named_dtypes, path) == given;
    if (spec == nullptr || !spec->dtype || !kWide.contains(given) || is_chosen) return tensor;
    const DType dtype = *spec->dtype;
    if (!is_float(dtype) && !is_integer(dtype)) return tensor;
    const bool is_asked = is_float(given) && is_float(dtype);
    return cast(tensor, dtype, is_asked ? Rounding::kAllowed : plan.edits.rounding, place);
  });
}

// Bare numbers have no dtype that the user chose, so they take those that the target has.
void make_features(Document& document, const ConversionPlan& plan) {
  const bool chose_float64 =
      plan.reading.dtype == DType::kFloat64 || plan.edits.casts_to(DType::kFloat64) ||
      std::ranges::count(plan.reading.named_dtypes, DType::kFloat64, &NamedDType::dtype) > 0;
  if (chose_float64) return;
  const bool is_asked = plan.edits.rounding == Rounding::kAllowed || plan.checks.expected ||
                        plan.checks.server != nullptr;
  const Rounding rounding = is_asked ? Rounding::kAllowed : Rounding::kRefused;
  for (Field& field : document.fields) {
    if (field.kind == FieldKind::kContext)
      round_to_features(std::get<Node>(field.value), field.name, rounding);
  }
  round_to_features(document.root, document.name, rounding);
  if (plan.checks.expected) take_feature_dtypes(document, *plan.checks.expected);
}

void pack_as_examples(Entry& entry, const std::string& name, Findings& findings) {
  Document& document = entry.document;
  Node rows = entry.is_one_row ? as_one_row(std::move(document.root)) : std::move(document.root);
  Tensor examples =
      serialize_examples({std::move(rows), std::exchange(document.name, "")}, findings);
  document.root = {Struct{{name, {std::move(examples)}}}};
  entry.was_message = entry.is_one_row = false;
}

// Names the signature, so that the server runs the one that the request was checked against.
void name_signature(const ConversionPlan& plan, Document& document) {
  const Expectation* const expected = plan.checks.expectation();
  const Schema& schema = plan.target.format.schema->document_schema();
  if (!plan.checks.names_signature || schema.role != Role::kRequest ||
      plan.target.format.encoding == Encoding::kJsonl ||
      !schema.capabilities.fields.contains(FieldKind::kSignatureName))
    return;
  const Signature* const signature = expected->for_document(document);
  if (signature != nullptr &&
      signature->name !=
          document.field(FieldKind::kSignatureName).value_or(std::string(kDefaultSignature))) {
    document.set_field(FieldKind::kSignatureName, "signature_name", signature->name);
  }
}

}  // namespace

bool prepare(Entry& entry, ConversionPlan& plan, const Assignments& assignments, Bytes json,
             Findings& findings) {
  Document& document = entry.document;
  const Schema& schema = *plan.target.format.schema;
  // The message that was read would no longer say what the document does.
  if (!plan.selection.is_everything() || !plan.edits.empty() || plan.examples || plan.batching ||
      !assignments.fit_slots())
    entry.message.reset();
  // The documents of a list are written later, when a finding would have lost their index.
  if (entry.index) plan.edits.late_casts.reset();
  drop_unsaved(document, plan.selection, findings);
  report_unreadable(document.root, findings);
  apply_edits(entry, plan, findings);
  if (entry.has_bare_numbers && plan.reading.expected != nullptr &&
      plan.reading.expects_after_edits && !findings.has_errors())
    take_expected_dtypes(document, plan);
  if (entry.has_bare_numbers && plan.row_schema().rounds_fractions && !findings.has_errors())
    make_features(document, plan);
  if (plan.reading.message && !schema.is_users()) remove_marks(document, findings);
  plan.checks.values.check(entry, json, findings);
  if (plan.batching) drop_unset_lists(document);
  if (plan.checks.expected) drop_unset_beside_inputs(document, *plan.checks.expected);

  if (plan.examples && !findings.has_errors()) pack_as_examples(entry, *plan.examples, findings);
  name_signature(plan, document);
  assignments.apply(document, findings);
  if (findings.has_errors()) return false;
  // Tensors from a file of data take the output's role: request or response.
  if (document.role == Role::kData) document.role = schema.role;
  if (plan.checks.server != nullptr)
    address_to_server(plan.checks, document, plan.target, findings);
  // Batches are checked once they have been cut.
  if (plan.batching) return !findings.has_errors();
  plan.checks.check_tensors(entry, plan.target.format, findings);
  carry_siblings(document, plan);
  return !findings.has_errors();
}

}  // namespace tenvert
