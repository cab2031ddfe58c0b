#pragma once

#include "report/style.h"
#include "servers/rules.h"

namespace tenvert {

// What a server takes, and how each rule is known.
std::string describe_server(const Server& server, const Style& style);

}  // namespace tenvert
