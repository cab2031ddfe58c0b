#pragma once

#include <archive.h>

#include <memory>
#include <new>
#include <string_view>

namespace tenvert {

// libarchive's reader, with no format and no filter enabled until the caller enables one.
class ArchiveReader {
 public:
  ArchiveReader() {
    if (!reader_) throw std::bad_alloc();
  }

  archive* get() const { return reader_.get(); }
  std::string_view error() const {
    const char* const text = archive_error_string(get());
    return text != nullptr ? text : "no cause is known";
  }

 private:
  std::unique_ptr<archive, int (*)(archive*)> reader_{archive_read_new(), archive_read_free};
};

}  // namespace tenvert
