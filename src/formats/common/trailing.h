#pragma once

#include "document/document.h"
#include "findings/finding.h"

namespace tenvert {

// Warns of the bytes after `what`, such as "the array", and lists them as unread.
void note_trailing_bytes(const Tensor& bytes, std::string_view what, Hint help, Document& document,
                         Findings& findings);

// Like note_trailing_bytes() for a picture, where padding is no fault. Later frames are unread
// values.
void note_rest_of_picture(bool has_later_frames, const SharedBytes& rest, Document& document,
                          Findings& findings);

}  // namespace tenvert
