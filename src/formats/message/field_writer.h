// Puts values into one field that is no message.
#pragma once

#include <string_view>

#include "encoding/proto/attachments.h"
#include "formats/message/catalog.h"

namespace tenvert::message {

// A field of a message, or with no field the message itself.
struct Slot {
  Message* message;
  const FieldDescriptor* field = nullptr;
};

// Sets a singular field, or adds to a list.
void put_from_text(Slot slot, std::string_view text, const Place& place);

// The tensor in the dtype that a field has. Refuses a value that would change, unless that
// rounding was asked for.
Tensor fitted(const Tensor& tensor, const FieldDescriptor& field, const Place& place,
              const WriteContext& context);

// Fills a list from a vector, or a singular field from one value. `attached` takes the list, if it
// is not null.
void put_tensor(Slot slot, const Tensor& tensor, const Place& place, const WriteContext& context,
                Attachments* attached);

}  // namespace tenvert::message
