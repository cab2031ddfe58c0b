#pragma once

#include <memory>
#include <span>

#include "formats/schema.h"

namespace tenvert {

// The row that lists the schema. It has no codec, since that depends on the user's files.
extern const Schema kMessage;

// The schema for one message of those files. The messages of `known` are recognized within it, and
// their files and those of `importable` need not be at hand. Throws UsageError.
std::shared_ptr<const Schema> load_message_schema(const MessageChoice& choice,
                                                  std::span<const Schema* const> known,
                                                  std::span<const Schema* const> importable);

}  // namespace tenvert
