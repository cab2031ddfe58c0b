#pragma once

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <exception>

#include "base/sink.h"

namespace tenvert {

// Lets libprotobuf write about `size` bytes to a sink. It is not built for exceptions, so the
// sink's is held until it returns.
template <class Writer>
void write_through_stream(const Sink& sink, size_t size, Writer write) {
  struct Stream : google::protobuf::io::CopyingOutputStream {
    explicit Stream(const Sink& to) : sink(to) {}
    bool Write(const void* data, int length) override {
      try {
        sink({static_cast<const char*>(data), static_cast<size_t>(length)});
      } catch (...) {
        failure = std::current_exception();
      }
      return !failure;
    }
    const Sink& sink;
    std::exception_ptr failure;
  } stream(sink);
  {
    const auto block = static_cast<int>(std::clamp<size_t>(size, 64, size_t{256} << 10));
    google::protobuf::io::CopyingOutputStreamAdaptor adaptor(&stream, block);
    write(adaptor);
  }
  if (stream.failure) std::rethrow_exception(stream.failure);
}

}  // namespace tenvert
