#include "pipeline/server_advice.h"

#include "base/usage_error.h"
#include "pipeline/detect.h"
#include "servers/request.h"

namespace tenvert {
namespace {

// Each trial reads the file again, which would make a large one slow to fail.
constexpr size_t kLargestTrial = size_t{16} << 20;

bool may_be_body(const Server& server, const Source& source) {
  const Schema* const schema = source.format.schema;
  // A server may have a route for JSON that fits no schema, or pass over what follows a value.
  if (schema == nullptr || schema == &plain_schema()) return !source.json.empty();
  return supports(server, *schema, false) || supports(server, *schema, true);
}

}  // namespace

Hint server_advice(const Input& input, const Source& source, const ReadOptions& options,
                   const Checks& checks, EnumSet<Rule> ignored, const ServerTrial& trial) {
  if (checks.server != nullptr || options.message || input.bytes().size() > kLargestTrial)
    return {};
  Hint advice;
  for (const Server& server : all_servers()) {
    if (!may_be_body(server, source)) continue;
    Checks own = checks;
    own.server = &server;
    ReadOptions reading = options;
    own.apply_to(reading);
    Input again = {input.path, input.original ? input.original->text : input.content};
    Findings findings(ignored);
    try {
      const Source reread = identify(again, reading, findings);
      if (trial(reread, again.bytes().size(), own, findings))
        advice = advice.then(Option{Flag::kServer, server.name}, " or ");
    } catch (const UsageError&) {
      continue;
    }
  }
  return advice.empty()
             ? advice
             : Hint("if it is meant for a server that takes it as it is, add {}", advice);
}

}  // namespace tenvert
