// --batch-size: the rows of each document, as several requests.
#pragma once

#include <memory>

#include "pipeline/conversion_plan.h"
#include "pipeline/list_writer.h"

namespace tenvert {

// Whether one file of the format keeps the batches apart. The format's schema may still be unset.
bool holds_batches(Format format);

// Cuts the prepared documents that it is given, and checks each part against the model, the server
// and the size limit. Throws UsageError if the target cannot take the parts.
std::unique_ptr<ListWriter> make_batch_writer(const ConversionPlan& plan);

}  // namespace tenvert
