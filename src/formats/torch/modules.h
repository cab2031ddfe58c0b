#pragma once

#include <optional>
#include <vector>

#include "encoding/pickle/pickle.h"

namespace tenvert::torch {

// Names and values in turn, as the state_dict() of a module has them. Empty for any other object.
std::optional<std::vector<const pickle::Value*>> module_members(const pickle::Value& object);

// Names and values in turn for what the state_dict() lacks: a module's other attributes and its
// buffers that are not persistent, or the attributes of a tensor.
std::vector<const pickle::Value*> other_attributes(const pickle::Value& object);

}  // namespace tenvert::torch
