#pragma once

#include <optional>
#include <vector>

#include "encoding/pickle/pickle.h"

namespace tenvert::torch {

// Names and values in turn, as the state_dict() of a module has them. Empty for any other object.
std::optional<std::vector<const pickle::Value*>> module_members(const pickle::Value& object);

}  // namespace tenvert::torch
