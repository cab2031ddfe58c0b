#include "formats/message/writer.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "document/marks.h"
#include "document/nested_lists.h"
#include "encoding/proto/decoded.h"
#include "encoding/proto/field_copy.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/value.h"
#include "encoding/proto/well_known.h"
#include "formats/message/json_values.h"
#include "formats/message/known_tensors.h"
#include "formats/message/reader.h"
#include "formats/message/router.h"
#include "formats/message/shaped_writer.h"
#include "ops/select.h"

namespace tenvert::message {
namespace {

std::string describe(const Node& node) {
  if (const auto* const tensor = node.get<Tensor>()) return tensor->type().describe();
  return node.is<Struct>() ? "named tensors" : "a list";
}

bool has_rows(const Node& node) {
  return node.is<Rows>() || node.is_records || row_count(node).has_value();
}

class TreeWriter {
 public:
  TreeWriter(const Catalog& catalog, const MessageType& type, const WriteContext& context)
      : catalog_(catalog),
        type_(type),
        context_(context),
        root_(type.prototype().New()),
        router_(type, attached_, Flag::kExclude, context.findings) {}

  Draft write(const Document& document) && {
    const Descriptor& type = *root_->GetDescriptor();
    Node root = document.root;
    std::string name = document.name;
    take_extras(root, name);
    // A message with one place takes a lone tensor, whatever that was called.
    const bool has_one_place = catalog_.is_tensor(type) || type.field_count() == 1;
    const bool is_path = name.find_first_of(".[") != std::string::npos ||
                         (find_field(type, name) != nullptr && name != kRootTensor);
    name.empty() || (has_one_place && !is_path) ? write_message(*root_, root, {})
                                                : write_member(*root_, {name, root}, {});
    write_other_siblings();
    for (const auto& [list, writers] : listed_) write_listed(*list.first, *list.second, writers);
    router_.pack_payloads();
    Draft draft(root_, std::move(attached_));
    if (has_loose_fields_ && !context_.findings.has_errors())
      check_draft(catalog_, type_, draft, context_.findings);
    return draft;
  }

 private:
  using Writers = std::unordered_map<const Message*, ShapedWriter>;

  // The siblings have joined the root by now. They are set aside until their tensor is written.
  void take_extras(Node& root, std::string& name) {
    auto* const members = root.get<Struct>();
    if (members == nullptr) return;
    std::erase_if(*members, [&](const Member& member) {
      if (member.node.standing == Standing::kSibling) extras_.emplace(member.name, member.node);
      return member.node.standing == Standing::kSibling;
    });
    const bool is_root_tensor = !extras_.empty() && members->size() == 1 &&
                                members->front().name == kRootTensor &&
                                catalog_.is_tensor(*root_->GetDescriptor());
    if (!is_root_tensor) return;
    name = kRootTensor;
    root = Node(members->front().node);
  }

  // The siblings that no tensor took: the other keys of a REST body, or the fields of a tensor that
  // an edit has joined with others.
  void write_other_siblings() {
    for (const auto& [name, node] : std::exchange(extras_, {})) {
      if (name.find('.') == std::string::npos) {
        write_member(*root_, {name, node}, {});
      } else {
        context_.findings.warn(Rule::kLossy, {name},
                               quote(name) + " is dropped, since its tensor is no longer there");
      }
    }
  }

  void write_extras(Message& message, const Node& tensor, const Path& path) {
    if (!tensor.message_origin) return;
    const TensorOrigin& origin = *tensor.message_origin;
    for (const std::string& name : origin.extras) {
      const auto extra = extras_.extract(origin.prefix + name);
      if (extra.empty()) continue;
      check_in_step(extra.key(), extra.mapped(), origin.as_read, tensor);
      write_member(message, {name, extra.mapped()}, path);
    }
  }

  // No edit reaches a list beside the values, which may hold strides, or a number for each value.
  void check_in_step(const std::string& name, const Node& extra, const Node& before,
                     const Node& after) const {
    const auto* const numbers = extra.get<Tensor>();
    if (numbers == nullptr || numbers->count() < 2 || is_text(numbers->dtype()) ||
        !before.is<Tensor>() || !after.is<Tensor>() ||
        identical(*before.get<Tensor>(), *after.get<Tensor>()))
      return;
    const bool keeps_shape = before.get<Tensor>()->shape() == after.get<Tensor>()->shape();
    context_.findings.add({Rule::kLossy,
                           keeps_shape ? Severity::kWarning : Severity::kError,
                           {name, extra.offset},
                           "this list cannot follow the change to its tensor",
                           Hint("leave it out with {}", Option{Flag::kExclude, name})});
  }

  void write_member(Message& message, const Member& member, const Path& parent) {
    if (!holds_values(member.node) && !member.node.is<Opaque>()) return;
    const Path path = member_path(parent, member.name);
    context_.findings.attempt(
        [&] { write_slot(router_.find(message, member.name, path), member.node, path); });
  }

  void write_slot(Slot slot, const Node& node, const Path& path) {
    if (slot.field == nullptr) return write_message(*slot.message, node, path);
    const FieldDescriptor& field = *slot.field;
    has_loose_fields_ = has_loose_fields_ || catalog_.is_part_of_tensor(field);
    if (field.is_map()) {
      if (!node.is<Struct>())
        refuse_node(node, path, field.name() + " is a map", path.text() + ".KEY");
      for (const auto& [key, value] : *node.get<Struct>()) {
        const Path at = member_path(path, key);
        if (holds_values(value)) write_slot(router_.entry(slot, key, at), value, at);
      }
    } else if (field.message_type() != nullptr) {
      field.is_repeated() ? write_list(slot, node, path)
                          : write_message(router_.enter(slot, path), node, path);
    } else if (payload_type(*slot.message, field, type_)) {
      write_message(router_.enter(slot, path), node, path);
    } else {
      if (!node.is<Tensor>()) refuse_node(node, path, field.name() + " takes one tensor", "");
      claim(slot, path);
      const bool is_bytes = node.get<Tensor>()->dtype() == DType::kBytes;
      if (json_form(*field.containing_type()) == JsonForm::kAny && field.number() == 2 && !is_bytes)
        refuse(Rule::kMissingField, {path}, "an Any needs the type_url of its message",
               "select or set that too");
      put_tensor(slot, *node.get<Tensor>(), {path, node.offset}, context_,
                 catalog_(field) == FieldUse::kValues ? &attached_ : nullptr);
    }
  }

  void claim(Slot slot, const Path& path) {
    const bool has_values =
        slot.field != nullptr && !attached_.find(*slot.message, slot.field->number()).empty();
    if (!written_.emplace(slot.message, slot.field).second || has_values)
      refuse(Rule::kDuplicateField, {path}, "two tensors go into this field", "leave one out");
    if (slot.field != nullptr) router_.claim(slot, path);
  }

  [[noreturn]] static void refuse_node(const Node& node, const Path& path,
                                       const std::string& wanted, const std::string& example) {
    refuse(Rule::kValueType, {path, node.offset},
           fmt::format("{}, found {}", wanted, describe(node)),
           example.empty()
               ? Hint()
               : Hint("name a place for each tensor, as in {}", ShellWord{example + "=FILE"}));
  }

  void write_list(Slot list, const Node& node, const Path& path) {
    const Descriptor& type = *list.field->message_type();
    if (node.is<Tensor>() && json_type_of(type) == JsonType::kValue && has_rows(node)) {
      claim(list, path);
      if (Rope records; try_append_values(records, list.field->number(), *node.get<Tensor>()))
        return merge_binary(emit_to_string(std::move(records)), *list.message);
    }
    const bool is_one_item = node.is<Tensor>() && catalog_.is_tensor(type);
    if (!is_one_item && has_rows(node))
      return write_list(list, {as_nested_lists(node), node.offset}, path);
    size_t index = 0;
    for (const Node& item :
         node.items() != nullptr ? std::span(*node.items()) : std::span(&node, 1)) {
      const Path at = item_path(path, index);
      if (!item.is<Empty>()) write_message(router_.item(list, index, at), item, at);
      ++index;
    }
  }

  void write_message(Message& message, const Node& node, const Path& path) {
    const Descriptor& type = *message.GetDescriptor();
    if (json_type_of(type) != JsonType::kNone) return write_json(message, node, path);
    if (is_mark(node, kEmptyMark)) return;
    const Schema* const known = catalog_.known(type);
    const bool is_known_tree = known != nullptr && known->capabilities.layout == Layout::kTree;
    if (is_known_tree || (node.is<Tensor>() && catalog_.is_tensor(type))) {
      write_tensor(message, node, path);
      return write_extras(message, node, path);
    }
    if (node.is<Struct>() &&
        !(node.is_records && type.field_count() == 1 && type.field(0)->is_repeated() &&
          type.field(0)->message_type() != nullptr)) {
      for (const Member& member : *node.get<Struct>()) write_member(message, member, path);
    } else if (type.field_count() == 1) {
      write_slot({&message, type.field(0)}, node, path);
    } else {
      refuse_node(node, path,
                  fmt::format("{} has {}", type.full_name(),
                              counted(static_cast<size_t>(type.field_count()), "field")),
                  type.field_count() == 0 ? "" : member_path(path, likeliest_field(type)).text());
    }
  }

  std::string likeliest_field(const Descriptor& type) const {
    for (int i = 0; i < type.field_count(); ++i) {
      const FieldDescriptor& field = *type.field(i);
      if (field.message_type() != nullptr ? catalog_.is_tensor(*field.message_type())
                                          : field.is_repeated())
        return field.name();
    }
    return type.field(0)->name();
  }

  void write_tensor(Message& message, const Node& node, const Path& path) {
    claim({&message}, path);

    const TensorFields* const fields = catalog_.shaped(*message.GetDescriptor());
    if (fields == nullptr)
      return write_known(catalog_, type_, node, path, context_, message, attached_);
    const Slot* const list = router_.list_of(message);
    const bool is_listed = list != nullptr && fields->raw_beside != nullptr &&
                           fields->raw_beside->containing_type() == list->message->GetDescriptor();
    ShapedWriter writer(node, *fields, path, context_, message);
    if (!is_listed) return writer.write(attached_);
    listed_[{list->message, list->field}].emplace(&message, std::move(writer));
  }

  // Either all the tensors of such a list have their bytes beside the list, or none has.
  void write_listed(const Message& call, const FieldDescriptor& list, const Writers& writers) {
    const bool go_beside =
        std::ranges::any_of(writers, [](const auto& one) { return one.second.prefers_beside(); });
    const FieldDescriptor& raw = *catalog_.shaped(*list.message_type())->raw_beside;
    for_each_inner(call, list, [&](const Message& item) {
      const auto writer = writers.find(&item);
      if (writer != writers.end()) {
        return go_beside ? attached_.add(call, raw.number(), writer->second.write_all_but_bytes())
                         : writer->second.write(attached_);
      }
      if (go_beside) {
        refuse(Rule::kMissingField, {list.name()},
               raw.name() + " needs a tensor for each item, and one has none",
               "number the items from 0, without a gap");
      }
    });
  }

  void write_json(Message& message, const Node& node, const Path& path) {
    const Descriptor& type = *message.GetDescriptor();
    if (json_type_of(type) != JsonType::kValue) {
      if (!is_mark(node, kEmptyMark)) write_slot({&message, type.field(0)}, node, path);
      return;
    }
    const auto kind = [&](const char* name) { return Slot{&message, type.FindFieldByName(name)}; };
    if (is_mark(node, kNullMark)) return put_number(message, *kind("null_value").field, 0);
    if (is_mark(node, kEmptyMark) || (node.is<Struct>() && !node.is_records))
      return write_slot(kind("struct_value"), node, path);
    if (!node.is<Tensor>() || has_rows(node)) return write_slot(kind("list_value"), node, path);
    const DType dtype = node.get<Tensor>()->dtype();
    write_slot(kind(is_text(dtype)          ? "string_value"
                    : dtype == DType::kBool ? "bool_value"
                                            : "number_value"),
               node, path);
  }

  const Catalog& catalog_;
  const MessageType& type_;
  const WriteContext& context_;
  const std::shared_ptr<Message> root_;
  Attachments attached_;
  Router router_;
  std::set<std::pair<const Message*, const FieldDescriptor*>> written_;
  std::multimap<std::string, Node> extras_;
  std::map<std::pair<const Message*, const FieldDescriptor*>, Writers> listed_;
  bool has_loose_fields_ = false;  // of a tensor's message, which were given one by one
};

}  // namespace

Draft write_tree(const Catalog& catalog, const MessageType& type, const Document& document,
                 const WriteContext& context) {
  return TreeWriter(catalog, type, context).write(document);
}

void check_draft(const Catalog& catalog, const MessageType& type, Draft draft, Findings& findings) {
  Findings own;
  own.attempt([&] {
    const Input input = {"-", SharedBytes::own(emit_to_string(std::move(draft).binary(own)))};
    Decoded decoded = decode_in_place(input.content, type, own);
    read_tree(catalog, type, decoded, {input, {}, own});
  });
  for (const Finding& finding : own.all()) {
    if (finding.severity == Severity::kError) findings.add(finding);
  }
}

}  // namespace tenvert::message
