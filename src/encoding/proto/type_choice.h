#pragma once

#include <functional>
#include <optional>
#include <string>

#include "encoding/proto/fwd.h"
#include "encoding/proto/proto_files.h"

namespace tenvert {

enum class MethodSide { kRequest, kResponse };

// The message that `name` stands for: a message, or one side of a method. Without a name, the only
// message that no other one uses. Throws UsageError, with the nearest names.
const Descriptor& choose_type(const ProtoFiles& files, const std::optional<std::string>& name,
                              MethodSide side);

// Also visits nested messages and the entries of maps.
void for_each_message(const ProtoFile& file, const std::function<void(const Descriptor&)>& visit);

}  // namespace tenvert
