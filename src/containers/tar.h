// A tar archive is blocks of 512 bytes: a header for each member, then its content, and two blocks
// of zeros at the end.
#pragma once

#include "base/mount.h"

namespace tenvert {

bool is_tar(Bytes bytes);

// Returns views of the archive's files, also under the names of links to them. Refuses a truncated
// or damaged archive, and a member whose path or link leads outside the archive.
Mount::Files read_tar(const SharedBytes& archive);

}  // namespace tenvert
