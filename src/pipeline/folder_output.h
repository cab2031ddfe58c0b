// -o DIR/: a file for each tensor.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "pipeline/list_writer.h"

namespace tenvert {

// Empty if the format has no extension.
std::string extension_for(Format format);
// Warns of a folder's tensor files, and of other files with that extension, unless they are
// current.
void warn_of_other_files(const std::string& folder, std::string_view extension,
                         const std::function<bool(const std::string& name)>& is_current,
                         Findings& findings);

class FolderOutput {
 public:
  explicit FolderOutput(std::string folder) : folder_(std::move(folder)) {}

  // Encodes each tensor. Refuses two tensors whose file names would collide on some file system.
  void add(Entry entry, const Target& target, Findings& findings);
  void add_file(const std::string& name, Emitter emit);
  const std::string& path() const { return folder_; }
  // Warns of the folder's tensor files that write() would not replace.
  void warn_of_stale_files(Format format, Findings& findings) const;
  // Writes every file, or throws and changes nothing.
  void write() const;

 private:
  struct File {
    std::string tensor;
    std::string name;  // within the folder
    Emitter emit;
  };

  std::string folder_;
  std::map<std::string, File> files_;  // by their names in lower case
};

}  // namespace tenvert
