#pragma once

#include <exception>
#include <filesystem>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "base/signals.h"
#include "base/sink.h"

namespace tenvert {

// The reader went away, as `head` does. This is not an error.
class ClosedPipe : public std::exception {};

// Throws UsageError, naming `name`, or ClosedPipe.
void write_all(int fd, Bytes bytes, std::string_view name);

// Whether the path is "-", /dev/stdout or another name of that descriptor.
bool is_standard_output(const std::string& path);

// Replaces a file as StagedFiles does. Devices, pipes, "-" (standard output) and descriptors such
// as /dev/fd/3 are written directly.
void write_output(const std::string& path, const Emitter& emit);
// Whether a failure while writing leaves nothing behind.
bool is_staged(const std::string& path);

// Replaces all of some files, or none. Each file is written under a temporary name beside its path,
// and a failure or a fatal signal before commit() removes the temporary files. A link is followed,
// and the old permissions are kept. Throws UsageError.
class StagedFiles {
 public:
  void create_folders(const std::filesystem::path& folder);
  void add(const std::string& path, const Emitter& emit);
  void commit();

 private:
  struct File {
    std::string name;    // as the user gave it
    std::string target;  // the path after following links
    std::string temporary;
  };

  FileDescriptor create_temporary(File& file);

  std::vector<File> files_;
  Leftovers leftovers_;
};

}  // namespace tenvert
