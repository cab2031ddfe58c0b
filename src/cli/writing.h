#pragma once

#include "cli/arguments.h"
#include "formats/options.h"

namespace tenvert {

// What `convert` and `sample` share. Each throws Failure.

// The schema is still null if it depends on the input.
Format output_format(const Arguments& arguments);
WriteOptions write_options(const Arguments& arguments, Format format);
void deliver(const Arguments& arguments, const Emitter& emit);

}  // namespace tenvert
