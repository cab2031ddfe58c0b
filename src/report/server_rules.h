#pragma once

#include "report/style.h"
#include "servers/rules.h"

namespace tenvert {

std::string answer_word(Answer answer);
std::string evidence_word(Evidence evidence);
std::string describe_dtypes(const Transport& transport);

// What a server takes, and how each rule is known.
std::string describe_server(const Server& server, const Style& style);

}  // namespace tenvert
