#include "pipeline/conversion_plan.h"

#include <algorithm>

#include "base/text.h"
#include "formats/table.h"
#include "pipeline/detect.h"
#include "pipeline/for_server.h"
#include "servers/rules.h"

namespace tenvert {
namespace {

// Rows that only change their encoding need not be tensors, so any JSON may pass.
void keep_json_if_unused(ConversionPlan& plan) {
  const Schema& schema = *plan.target.format.schema;
  const bool needs_tensors = !plan.selection.is_everything() || !plan.edits.empty() ||
                             plan.examples || plan.checks.expected || !plan.checks.values.empty() ||
                             plan.reading.states_dtypes() || plan.reading.shape;
  if (needs_tensors || schema.rows() == nullptr) return;
  const Server* const server = plan.checks.server;
  const bool takes_any_json =
      !schema.same_json_as.empty() || (server != nullptr && server->takes(Topic::kNoTensor) &&
                                       plan.target.format.encoding == Encoding::kJson);
  plan.access.rows_as_text =
      takes_any_json ? Access::RowsAsText::kAlways : Access::RowsAsText::kOfMessages;
}

}  // namespace

const Schema& ConversionPlan::row_schema() const {
  if (examples) return example_schema();
  return target.logged_call != nullptr ? *target.logged_call->request : *target.format.schema;
}

DefaultFields ConversionPlan::default_fields() const {
  if (selection.picks() || edits.joins()) return DefaultFields::kAll;
  const bool stays_a_message = target.format.schema != nullptr && target.format.schema->is_users();
  return stays_a_message && selection.is_everything() && edits.empty() && !examples &&
                 checks.values.empty() && !checks.expected
             ? DefaultFields::kNone
             : DefaultFields::kZeros;
}

void complete_plan(ConversionPlan& plan, std::span<const Operand> operands) {
  const Schema* const first = operands[0].source->format.schema;
  const bool alike = std::ranges::all_of(
      operands, [&](const Operand& operand) { return operand.source->format.schema == first; });
  if (plan.checks.server != nullptr) {
    const bool is_as_given = alike && !operands[0].name;
    choose_server_schema(plan.checks, plan.target,
                         is_as_given ? operands[0].source->format : Format());
  }

  // One line for a whole array would read back as one row of it.
  if (plan.target.format.schema == nullptr && plan.target.format.encoding == Encoding::kJsonl &&
      alike && first == &plain_schema() && !operands[0].source->is_list && plan.folder == nullptr)
    plan.target.format.schema = find_schema("instances");
  plan.target.format = complete_schema(plan.target.format, alike ? first : nullptr);
  const Schema& target = plan.row_schema();
  const Layout layout = target.capabilities.layout;
  const auto is_batch = [](const Operand& operand) {
    const Schema* const schema = operand.source->format.schema;
    return schema != nullptr && (schema->is_table || schema->capabilities.layout == Layout::kRows);
  };
  // The columns of a batch stay columns, and other JSON keeps its nesting.
  const bool nests_rows =
      target.message &&
      (layout == Layout::kTree || layout == Layout::kArguments || layout == Layout::kMessage) &&
      plan.folder == nullptr && std::ranges::none_of(operands, is_batch);
  plan.target.adaptation.nests_rows = nests_rows;
  plan.target.options.may_round = plan.edits.rounding == Rounding::kAllowed;
  plan.access.keeps_ragged = nests_rows || target.takes_ragged_rows;
  if (operands.size() == 1 && !operands[0].name) keep_json_if_unused(plan);
  Adaptation& how = plan.target.adaptation;
  how.expected = plan.checks.expectation();
  how.selected = plan.selection.picks();
  if (is_utf8(operands[0].stem)) how.default_name = operands[0].stem;
}

}  // namespace tenvert
