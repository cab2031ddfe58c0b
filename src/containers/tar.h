// A tar archive is blocks of 512 bytes: a header for each member, then its content, and two blocks
// of zeros at the end.
#pragma once

#include "base/mount.h"

namespace tenvert {

bool is_tar(Bytes bytes);

// The files, in place, and under the names of their links too. Refuses a cut or damaged archive,
// and a member that climbs or links out of it.
Mount::Files read_tar(const SharedBytes& archive);

}  // namespace tenvert
