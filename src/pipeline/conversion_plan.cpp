#include "pipeline/conversion_plan.h"

#include <algorithm>

#include "base/text.h"
#include "formats/table.h"
#include "pipeline/for_server.h"
#include "servers/rules.h"

namespace tenvert {
namespace {

// How JSON that states no layout is read depends on where it is going.
void choose_reading(ConversionPlan& plan, bool schema_was_named) {
  const Schema& schema = plan.row_schema();
  const Layout layout = schema.capabilities.layout;
  ReadOptions& options = plan.reading;
  if (schema.message && (layout == Layout::kTree || layout == Layout::kArguments)) {
    // A selection or an edit refers to the columns that inspect shows, so rows must become those.
    const bool keeps_places = plan.selection.is_everything() && !plan.edits.changes_shapes();
    options.ragged_policy = {RaggedPolicy::Raggedness::kList, schema_was_named && keeps_places};
  }
  if (schema.takes_ragged_rows) options.ragged_policy = {RaggedPolicy::Raggedness::kColumn};
  if (const auto& slice = plan.edits.slice) {
    options.wants_little_of = std::bind_front(&Slice::takes_little_of, *slice);
  }
  options.as_rows = layout == Layout::kRows;
  // Numbers that are about to be cast or packed are not yet what the model takes.
  options.expected =
      plan.edits.changes_dtypes() || plan.examples ? nullptr : plan.checks.expectation();
}

// Rows that only change their encoding need not be tensors, so any JSON may pass.
void keep_json_if_unused(ConversionPlan& plan) {
  const Schema& schema = *plan.target.format.schema;
  const bool needs_tensors = !plan.selection.is_everything() || !plan.edits.empty() ||
                             plan.examples || plan.checks.expected || !plan.checks.values.empty() ||
                             plan.reading.dtype || plan.reading.shape;
  if (needs_tensors || schema.rows() == nullptr) return;
  const Server* const server = plan.checks.server;
  const bool takes_any_json =
      !schema.same_json_as.empty() || (server != nullptr && server->passes_rows_on() &&
                                       plan.target.format.encoding == Encoding::kJson);
  plan.reading.keep_json = takes_any_json ? KeepJson::kAlways : KeepJson::kIfFromMessage;
}

}  // namespace

const Schema& ConversionPlan::row_schema() const {
  if (examples) return example_schema();
  return target.logged_call != nullptr ? *target.logged_call->request : *target.format.schema;
}

void complete_plan(ConversionPlan& plan, std::span<const Operand> operands) {
  const Schema* const first = operands[0].source->format.schema;
  const bool alike = std::ranges::all_of(
      operands, [&](const Operand& operand) { return operand.source->format.schema == first; });
  if (plan.checks.server != nullptr) {
    const bool is_as_given = alike && !operands[0].name;
    choose_server_schema(*plan.checks.server, plan.target,
                         is_as_given ? operands[0].source->format : Format());
  }
  const bool schema_was_named = plan.target.format.schema != nullptr;
  plan.target.format = complete_schema(plan.target.format, alike ? first : nullptr);
  choose_reading(plan, schema_was_named);
  if (operands.size() == 1 && !operands[0].name) keep_json_if_unused(plan);
  Adaptation& how = plan.target.adaptation;
  how.expected = plan.checks.expectation();
  how.selected = plan.selection.picks();
  if (is_utf8(operands[0].stem)) how.default_name = operands[0].stem;
}

}  // namespace tenvert
