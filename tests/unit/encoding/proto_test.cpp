// The proto layer on descriptors that are built at run time, against libprotobuf's own output.

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/json_util.h>

#include <functional>
#include <memory>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "encoding/json/tree.h"
#include "encoding/json/writer.h"
#include "encoding/proto/decoded.h"
#include "encoding/proto/draft.h"
#include "encoding/proto/reflection.h"

#include "formats/common/message_view.h"
#include "support/helpers.h"

namespace tenvert::test {
namespace {

namespace protobuf = google::protobuf;
using FieldProto = protobuf::FieldDescriptorProto;

FieldProto& declare(protobuf::DescriptorProto& owner, const std::string& name, int type,
                    bool repeated = false) {
  FieldProto& field = *owner.add_field();
  field.set_name(name);
  // The numbers fall, so that their order is not that of the declarations.
  field.set_number(owner.options().map_entry() ? owner.field_size()
                                               : 3000 - 23 * owner.field_size());
  field.set_type(static_cast<FieldProto::Type>(type));
  field.set_label(repeated ? FieldProto::LABEL_REPEATED : FieldProto::LABEL_OPTIONAL);
  if (type == FieldProto::TYPE_MESSAGE) field.set_type_name(".t.All");
  if (type == FieldProto::TYPE_ENUM) field.set_type_name(".t.Colour");
  return field;
}

void declare_map(protobuf::DescriptorProto& owner, int key, int value) {
  protobuf::DescriptorProto& entry = *owner.add_nested_type();
  entry.set_name(fmt::format("Map{}to{}Entry", key, value));
  entry.mutable_options()->set_map_entry(true);
  declare(entry, "key", key);
  declare(entry, "value", value);
  declare(owner, fmt::format("map{}to{}", key, value), FieldProto::TYPE_MESSAGE, true)
      .set_type_name(entry.name());
}

// Every type as a singular field, a list of either packing, a oneof's member, and a map's half.
protobuf::FileDescriptorProto file_of_every_field(const std::string& syntax) {
  protobuf::FileDescriptorProto file;
  REQUIRE(protobuf::TextFormat::ParseFromString(
      R"(name: "t.proto" package: "t"
         enum_type { name: "Colour" value { name: "NONE" number: 0 } value { name: "RED" number: 7 }
                     value { name: "DARK" number: -2 } }
         message_type { name: "All" oneof_decl { name: "choice" } }
         message_type { name: "Strict"
                        field { name: "id" number: 1 type: TYPE_INT32 label: LABEL_OPTIONAL } })",
      &file));
  file.set_syntax(syntax);
  protobuf::DescriptorProto& all = *file.mutable_message_type(0);
  for (int type = 1; type <= FieldProto::Type_MAX; ++type) {
    if (type == FieldProto::TYPE_GROUP) continue;
    const bool is_length = type == FieldProto::TYPE_STRING || type == FieldProto::TYPE_BYTES ||
                           type == FieldProto::TYPE_MESSAGE;
    const bool is_key =
        type == FieldProto::TYPE_STRING ||
        (!is_length && type > FieldProto::TYPE_FLOAT && type != FieldProto::TYPE_ENUM);
    declare(all, fmt::format("one_of_type{}", type), type);
    declare(all, fmt::format("list{}", type), type, true).set_json_name(fmt::format("L-{}", type));
    if (!is_length) {
      declare(all, fmt::format("other_list{}", type), type, true)
          .mutable_options()
          ->set_packed(syntax == "proto2");
    }
    declare_map(all, FieldProto::TYPE_STRING, type);
    if (is_key && type != FieldProto::TYPE_STRING) declare_map(all, type, FieldProto::TYPE_STRING);
  }
  for (const int type : {FieldProto::TYPE_SINT32, FieldProto::TYPE_BYTES, FieldProto::TYPE_MESSAGE})
    declare(all, fmt::format("chosen{}", type), type).set_oneof_index(0);
  if (syntax == "proto3") {
    all.add_oneof_decl()->set_name("_maybe");
    FieldProto& maybe = declare(all, "maybe", FieldProto::TYPE_INT32);
    maybe.set_oneof_index(1);
    maybe.set_proto3_optional(true);
    return file;
  }
  protobuf::DescriptorProto& group = *all.add_nested_type();
  group.set_name("Part");
  declare(group, "inner", FieldProto::TYPE_FLOAT, true);
  declare(all, "part", FieldProto::TYPE_GROUP, true).set_type_name("Part");
  file.mutable_message_type(1)->mutable_field(0)->set_label(FieldProto::LABEL_REQUIRED);
  return file;
}

FieldUse all_are_values(const FieldDescriptor& field) {
  return field.message_type() == nullptr ? FieldUse::kValues : FieldUse::kPlain;
}

// It is its own MessageType's prototype.
class DynamicType {
 public:
  explicit DynamicType(const std::string& syntax, int index = 0) {
    const protobuf::FileDescriptor* const file = pool_.BuildFile(file_of_every_field(syntax));
    REQUIRE(file != nullptr);
    prototype_ = factory_.GetPrototype(file->message_type(index));
  }

  const Message& operator()() const { return *prototype_; }
  MessageType type() const { return {*this, all_are_values}; }
  std::unique_ptr<Message> blank() const { return std::unique_ptr<Message>(prototype_->New()); }
  int number_of(const std::string& field) const {
    return prototype_->GetDescriptor()->FindFieldByName(field)->number();
  }

 private:
  protobuf::DescriptorPool pool_;
  protobuf::DynamicMessageFactory factory_;
  const Message* prototype_;
};

std::string random_fields(const Descriptor& type, int depth, std::mt19937_64& random);

std::string random_value(const FieldDescriptor& field, int depth, std::mt19937_64& random) {
  const uint64_t bits = random() % 4 == 0 ? 0 : random() >> random() % 64;
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return "{" + random_fields(*field.message_type(), depth + 1, random) + "}";
    case FieldDescriptor::CPPTYPE_STRING:
      return bits == 0
                 ? "''"
                 : fmt::format("'\\n\\\"{}'", std::string(bits % 9 == 0 ? 1100 : bits % 5, 'x'));
    case FieldDescriptor::CPPTYPE_ENUM:
      return std::string(field.enum_type()->value(static_cast<int>(bits % 3))->name());
    case FieldDescriptor::CPPTYPE_BOOL:
      return bits % 2 == 0 ? "false" : "true";
    case FieldDescriptor::CPPTYPE_INT32:
      return std::to_string(static_cast<int32_t>(bits));
    case FieldDescriptor::CPPTYPE_UINT32:
      return std::to_string(static_cast<uint32_t>(bits));
    case FieldDescriptor::CPPTYPE_INT64:
      return std::to_string(static_cast<int64_t>(random() % 2 == 0 ? bits : ~bits));
    case FieldDescriptor::CPPTYPE_UINT64:
      return std::to_string(bits);
    default:
      // Floats that every printer spells alike.
      return bits % 16 == 1 ? "-inf" : fmt::format("-{}.5", bits % 100);
  }
}

// As text, which libprotobuf parses.
std::string random_fields(const Descriptor& type, int depth, std::mt19937_64& random) {
  std::string text;
  const auto chosen = static_cast<int>(random() % 3);
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    const bool is_rival =
        field.real_containing_oneof() != nullptr && field.index_in_oneof() != chosen;
    const bool is_wanted = type.field_count() <= 2 || random() % (depth == 0 ? 2 : 16) == 0;
    if (is_rival || !is_wanted || depth > 4) continue;
    const bool is_long = field.is_packable() && random() % 8 == 0;
    std::set<std::string> keys;
    for (size_t left = !field.is_repeated() ? 1
                       : is_long            ? 1100
                                            : 1 + random() % 3;
         left > 0; --left) {
      if (!field.is_map()) {
        text += fmt::format("{}: {} ", text_name(field), random_value(field, depth, random));
        continue;
      }
      // DynamicMessage would write a repeated key twice.
      const std::string key = random_value(*field.message_type()->map_key(), depth, random);
      if (!keys.insert(key).second) continue;
      text += fmt::format("{} {{key: {} value: {}}} ", text_name(field), key,
                          random_value(*field.message_type()->map_value(), depth, random));
    }
  }
  return text;
}

std::string deterministic_bytes(const Message& message) {
  std::string bytes;
  {
    protobuf::io::StringOutputStream stream(&bytes);
    protobuf::io::CodedOutputStream coded(&stream);
    coded.SetSerializationDeterministic(true);
    message.SerializePartialToCodedStream(&coded);
  }
  return bytes;
}

std::unique_ptr<Message> random_message(const DynamicType& dynamic, std::mt19937_64& random) {
  auto message = dynamic.blank();
  REQUIRE(protobuf::TextFormat::ParseFromString(random_fields(*message->GetDescriptor(), 0, random),
                                                message.get()));
  return message;
}

const Message& without_maps(Message& message) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->is_map()) message.GetReflection()->ClearField(&message, field);
    if (field->message_type() != nullptr && !field->is_repeated())
      without_maps(inner_message(message, *field));
  }
  return message;
}

Draft draft_of(const Decoded& decoded) { return Draft(decoded.message, decoded.borrowed); }

std::string bytes_of(const Decoded& decoded) {
  Findings findings;
  return emit_to_string(draft_of(decoded).binary(findings));
}

Decoded from_json(const std::string& text, const DynamicType& dynamic, Findings& findings) {
  JsonTree tree(text);
  return decode_json(tree, tree.parse(0, text.size()).value, dynamic.type(), findings);
}

}  // namespace

TEST_CASE("any message is read and written as libprotobuf does it") {
  std::mt19937_64 random(22);
  for (const std::string syntax : {"proto2", "proto3"}) {
    const DynamicType dynamic(syntax);
    REQUIRE(dynamic().GetDescriptor()->field_count() > 64);
    for (int round = 0; round < 20; ++round) {
      INFO(syntax, " round ", round);
      const std::unique_ptr<Message> theirs = random_message(dynamic, random);
      const std::string bytes = deterministic_bytes(*theirs);
      Findings findings;
      const Decoded ours =
          decode_in_place(SharedBytes::own(theirs->SerializeAsString()), dynamic.type(), findings);
      CHECK(bytes_of(ours) == bytes);
      CHECK(bytes_of(decode_binary(bytes, dynamic.type(), findings)) == bytes);

      protobuf::TextFormat::Printer printer;
      printer.SetUseShortRepeatedPrimitives(true);
      std::string text;
      printer.PrintToString(*theirs, &text);
      CHECK(emit_to_string(draft_of(ours).text(findings)) == text);
      CHECK(bytes_of(decode_text(text, dynamic.type(), findings)) == bytes);

      // libprotobuf's JSON has no groups before version 22.
      if (syntax == "proto2") {
        CHECK(bytes_of(from_json(json_text(draft_of(ours).json(findings)), dynamic, findings)) ==
              bytes);
      } else {
        std::string json;
        REQUIRE(protobuf::util::MessageToJsonString(*theirs, &json).ok());
        CHECK(bytes_of(from_json(json, dynamic, findings)) == bytes);
        const auto parsed = dynamic.blank();
        REQUIRE(protobuf::util::JsonStringToMessage(json_text(draft_of(ours).json(findings)),
                                                    parsed.get())
                    .ok());
        CHECK(deterministic_bytes(*parsed) == bytes);
      }
      CHECK(said(findings) == "");
    }
  }
}

TEST_CASE("two messages in a row are merged as libprotobuf merges them") {
  std::mt19937_64 random(23);
  const DynamicType dynamic("proto2");
  for (int round = 0; round < 20; ++round) {
    const std::string joined = without_maps(*random_message(dynamic, random)).SerializeAsString() +
                               random_message(dynamic, random)->SerializeAsString();
    const auto theirs = dynamic.blank();
    REQUIRE(theirs->ParseFromString(joined));
    Findings findings;
    CHECK(bytes_of(decode_in_place({joined}, dynamic.type(), findings)) ==
          deterministic_bytes(*theirs));
  }
}

TEST_CASE("long values in text are those that libprotobuf reads, whatever their spelling") {
  const DynamicType dynamic("proto3");
  const auto times = [](std::string_view piece) {
    std::string text;
    while (text.size() < 70'000) text += piece;
    return text;
  };
  for (const std::string& text :
       {"list2: [" + times("1.5, -inf, 1e-3,\n") + "2] one_of_type5: 1",
        "one_of_type11 {" + times("list18: -7\n\t") + "} list8: [" + times("true, ") + "false]",
        "list5: [" + times("1, ") + "010]", "list5: 0x10 " + times("list5: 1 "),
        times("list1: 0.1 ") + "one_of_type5: 1 list1: 2",
        "one_of_type12: \"" + times(R"(a\377\n\"\\)") + "\" list5: 1",
        "one_of_type12: \"" + times("a") + "\" 'b'",
        "one_of_type12: \"" + times("a") + R"(\x41\1")"}) {
    INFO(text.substr(0, 40));
    const auto theirs = dynamic.blank();
    REQUIRE(protobuf::TextFormat::ParseFromString(text, theirs.get()));
    Findings findings;
    CHECK((bytes_of(decode_text(text, dynamic.type(), findings)) == deterministic_bytes(*theirs)));
    CHECK(said(findings) == "");
  }
}

TEST_CASE("of a repeated key of any type, the last counts and is reported") {
  const DynamicType dynamic("proto3");
  Findings findings;
  const Decoded decoded =
      decode_text("map17to9 {key: 2 value: 'a'} map17to9 {key: -1} map17to9 {key: 2 value: 'b'}",
                  dynamic.type(), findings);
  CHECK(said(findings) == "warning[duplicate-field] 2");
  CHECK(json_text(draft_of(decoded).json(findings)) == R"({"map17to9":{"-1":"","2":"b"}})");
}

TEST_CASE("a required field must be set, and a closed enum takes only its own numbers") {
  Findings missing;
  const DynamicType closed("proto2");
  from_json(R"({"oneOfType14": 3})", closed, missing);
  CHECK(said(missing) == "error[value-type] oneOfType14");
  const DynamicType strict("proto2", 1);
  Findings required;
  decode_binary("", strict.type(), required);
  CHECK(said(required) == "error[missing-field] id");
  const DynamicType open("proto3");
  Findings none;
  CHECK(json_text(draft_of(from_json(R"({"oneOfType14": 3})", open, none)).json(none)) ==
        R"({"oneOfType14":3})");
}

}  // namespace tenvert::test
