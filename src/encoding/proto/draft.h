#pragma once

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "base/sink.h"
#include "encoding/proto/fwd.h"
#include "findings/finding.h"
#include "tensor/tensor.h"

namespace tenvert {

class JsonWriter;

// A message to be written, whose bulky fields are still tensors. JSON is streamed straight from
// them; they are copied into the message only for libprotobuf.
class Draft {
 public:
  explicit Draft(std::shared_ptr<Message> message) : message_(std::move(message)) {}

  template <class Concrete>
  Concrete& as() {
    return static_cast<Concrete&>(*message_);
  }

  // `values` become the elements of a repeated field whose type holds them. For a bytes field,
  // numbers become one entry: their storage.
  void attach(Message& message, int field_number, Tensor values);
  const std::vector<Tensor>* attached(const Message& message, int field_number) const;

  bool is_empty() const;

  // Each makes the checks now, and leaves the writing for later.
  Emitter binary(Findings& findings) &&;
  Emitter text(Findings& findings) &&;
  std::function<void(JsonWriter&)> json(Findings& findings) &&;

 private:
  void fill();

  std::shared_ptr<Message> message_;
  std::map<std::pair<const Message*, int>, std::pair<Message*, std::vector<Tensor>>> attached_;
};

// Refuses a message that protobuf cannot hold.
void check_proto_size(size_t size);

}  // namespace tenvert
