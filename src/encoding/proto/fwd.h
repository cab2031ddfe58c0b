#pragma once

// Keeps protobuf's headers out of files that only pass messages along.
namespace google::protobuf {
class Descriptor;
class FieldDescriptor;
class Message;
}  // namespace google::protobuf

namespace tenvert {
using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
}  // namespace tenvert
