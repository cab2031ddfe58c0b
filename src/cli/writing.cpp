#include "cli/writing.h"

#include "base/output.h"
#include "cli/console.h"
#include "formats/schema.h"
#include "formats/table.h"

namespace tenvert {
namespace {

bool goes_to_terminal(const Arguments& arguments) {
  return (arguments.output == "-" || arguments.output == "/dev/stdout") && output_is_terminal();
}

}  // namespace

Format output_format(const Arguments& arguments) {
  const Format format =
      complete_encoding(arguments.to ? parse_format(*arguments.to) : Format(), arguments.output);
  if ((format.encoding == Encoding::kPb || format.encoding == Encoding::kOwn) &&
      goes_to_terminal(arguments)) {
    throw Failure(name_of(format) + " is binary, and standard output is a terminal",
                  "name a file with -o, or use a pipe");
  }
  return format;
}

WriteOptions write_options(const Arguments& arguments, Format format) {
  if (arguments.compress && format.schema->name != "npz") {
    throw Failure("--compress is for npz only", "pipe other formats through gzip or zstd");
  }
  WriteOptions options = {.pretty = arguments.pretty,
                          .compress = arguments.compress,
                          .selected = !arguments.select.empty()};
  if (arguments.values) options.values = *arguments.values == "raw" ? Values::kRaw : Values::kTyped;
  return options;
}

void deliver(const Arguments& arguments, const Emitter& emit) {
  if (goes_to_terminal(arguments)) stop_progress();
  try {
    write_output(arguments.output, emit);
  } catch (const ClosedPipe&) {
    // The reader has all that it wants.
    return;
  }
}

}  // namespace tenvert
