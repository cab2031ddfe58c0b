// What becomes of the marks and the unset fields of a user's message in a conversion or a check.
#pragma once

#include <string_view>

#include "document/document.h"
#include "document/signature.h"
#include "ops/select.h"

namespace tenvert {

// Keeps the place of each item of a list that --exclude empties, but does not name.
void mark_emptied_items(Node& tree, const Path& path, const Selection& selection);
// Takes the marks out, for an output that is no message of the user's. Refuses a null in a list.
void remove_marks(Document& document, Findings& findings);

// Removes the field at `path` if it is unset, so that another input can fill it.
void drop_unset_at(Node& tree, std::string_view path);
// Removes the unset lists that lie beside other fields, since they have no rows to cut.
void drop_unset_lists(Document& document);
// An unset field is no input, unless the model has an input of that name.
void drop_unset_beside_inputs(Document& document, const Expectation& expected);

}  // namespace tenvert
