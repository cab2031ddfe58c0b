#pragma once

#include "document/document.h"

namespace tenvert {

// The arrangement of tensors that a writer asks for.
enum class Layout {
  kTensor,          // one, without a name
  kNamedTensor,     // one, which may have a name
  kOptionalTensor,  // the same, or none
  kSequence,        // a List of tensors
  kNamed,           // a Struct of tensors
  kColumns,         // the same, or one tensor without a name
  kRows,            // a tree whose tensors, or ragged columns, are written row by row
  kTree,
  kArguments,  // each of them a tree
  kMessage,    // a tree whose paths name the fields of a message of the user's
};

// What a format has a place for. A document is adapted to this before a writer sees it.
struct Capabilities {
  Layout layout;
  DTypeSet dtypes;
  EnumSet<FieldKind> fields;
};

}  // namespace tenvert
