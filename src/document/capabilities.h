#pragma once

#include "document/document.h"

namespace tenvert {

// The arrangement of tensors that a writer asks for.
enum class Layout {
  kTensor,          // one tensor without a name
  kNamedTensor,     // one tensor, which may have a name
  kOptionalTensor,  // as kNamedTensor, or no tensor
  kSequence,        // a List of tensors
  kNamed,           // a Struct of tensors
  kColumns,         // as kNamed, or one tensor without a name
  kRows,            // a tree whose tensors, or ragged columns, are written row by row
  kTree,
  kArguments,  // arguments by position, each a tree
  kMessage,    // a tree whose paths name the fields of a message of the user's
};

// What a format can hold. A document is adapted to the capabilities before a writer sees it.
struct Capabilities {
  Layout layout;
  DTypeSet dtypes;
  EnumSet<FieldKind> fields;
};

}  // namespace tenvert
