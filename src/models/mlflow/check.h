#pragma once

#include "document/signature.h"
#include "findings/finding.h"

namespace tenvert::mlflow {

inline constexpr std::string_view kSplit = "dataframe_split";

// How a document reaches the model.
struct Delivery {
  // The document's numbers state no dtype, so MLflow casts them.
  bool has_bare_numbers = false;
  // The document is MLflow's JSON or CSV, and so may be a table.
  bool may_be_table = false;
  // The document uses the Open Inference Protocol, where a column may have the shape [N, 1] or hold
  // JSON as text.
  bool is_oip = false;
  // The document's reader has checked each cell against the same signature.
  bool has_checked_cells = false;
};

// Reports what MLflow's enforcement of the signature refuses, and warns of what it ignores.
void check(const Document& document, const Signature& signature, Delivery delivery,
           Findings& findings);

// Whether MLflow's JSON of the document is a table, and not tensors under `inputs`.
bool goes_as_table(const Document& document, const Signature& signature);

// MLflow's safe casts of a column.
bool upcasts(DType from, DType to);

}  // namespace tenvert::mlflow
