#pragma once

#include "formats/read.h"

namespace tenvert {

// Reads a binary or text proto. Neither names its schema, and one schema's bytes often parse as
// another's. So schemas are ranked by structure, and by validity only last: a broken tensor of one
// schema must not pass as a sound one of another.
void read_message_file(Encoding encoding, const ReadContext& context, Reading& reading);

// Whether the bytes are just what some schema's own writers would make.
bool is_sound_message(Bytes bytes);

}  // namespace tenvert
