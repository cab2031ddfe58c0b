#pragma once

#include <memory>

#include "document/capabilities.h"
#include "document/empty_rows.h"
#include "document/signature.h"

namespace tenvert {

struct Adaptation {
  std::string target;  // the format's name, for messages
  Role role = Role::kData;
  // The document is going back to the schema that it came from.
  bool same_schema = false;
  // The target nests as JSON does, so rows that are no tensor go there as lists.
  bool nests_rows = false;
  bool takes_ragged_rows = false;
  // The target states no shapes, and writes out each row even if it is empty.
  bool spells_out_rows = false;
  // Copies of the options share the budget, so that it covers all the documents of an output.
  std::shared_ptr<EmptyRowBudget> empty_rows = std::make_shared<EmptyRowBudget>();
  // Rows may be JsonText.
  bool takes_json = false;
  // The target is a table for an MLflow model, whose columns may hold objects.
  bool takes_any_column = false;
  // The user picked tensors, and needs no warning that names, nesting and fields are dropped.
  bool selected = false;
  // For a tensor without a name, where the target needs one.
  std::string default_name = "tensor";
  // If set, the signature names such tensors instead of `default_name`.
  const Expectation* expected = nullptr;
};

// Gives a document the layout, dtypes and fields that a writer asks for. Whatever is lost on the
// way is a finding: a warning for names, nesting and fields, and a refusal for values.
Document adapt(Document document, const Capabilities& capabilities, const Adaptation& how,
               Findings& findings);

// The one place that reports the loss of fields. Removes the fields for which `keeps` is false.
void drop_fields(Document& document, const std::function<bool(const Field&)>& keeps,
                 const Adaptation& how, Findings& findings);

}  // namespace tenvert
