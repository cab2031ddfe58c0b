#pragma once

#include <memory>
#include <span>

#include "formats/schema.h"

namespace tenvert {

// The row of the format table for `message`. The codec depends on the user's files, so it is unset.
extern const Schema kMessage;

// The schema for one message of the user's files. The messages of `known` are recognized within
// that message, and the files of `known` and `importable` need not be at hand. Throws UsageError.
std::shared_ptr<const Schema> load_message_schema(const MessageChoice& choice,
                                                  std::span<const Schema* const> known,
                                                  std::span<const Schema* const> importable);

}  // namespace tenvert
