// What every hint may rely on.

#include "report/hints.h"

#include <algorithm>

#include "cli/catalog.h"
#include "support/helpers.h"

namespace tenvert::test {
namespace {

TEST_CASE("every flag that a hint can suggest is an option of some command") {
  std::vector<std::string> options;
  for (const CommandInfo& command : catalog()) {
    for (const OptionInfo& option : command.options)
      options.insert(options.end(), option.names.begin(), option.names.end());
  }
  for (int flag = 0; flag <= static_cast<int>(Flag::kValues); ++flag) {
    const std::string spelling(spelling_of(static_cast<Flag>(flag)));
    CAPTURE(spelling);
    CHECK(std::ranges::count(options, spelling) > 0);
  }
}

}  // namespace
}  // namespace tenvert::test
