#pragma once

#include <vector>

#include "document/document.h"

namespace tenvert::hdf5 {

// A setting for each key of a Keras model's config.json. What layers keep there in place of
// weights, such as a mean or a vocabulary, is data, and the rest is metadata. Refuses what is not
// JSON.
std::vector<Field> config_settings(Bytes config);

}  // namespace tenvert::hdf5
