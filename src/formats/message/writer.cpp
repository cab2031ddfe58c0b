#include "formats/message/writer.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "base/text.h"
#include "document/nested_lists.h"
#include "encoding/proto/decoded.h"
#include "encoding/proto/field_copy.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/value.h"
#include "formats/message/json_values.h"
#include "formats/message/known_tensors.h"
#include "formats/message/reader.h"
#include "formats/message/router.h"
#include "formats/message/shaped_writer.h"
#include "ops/edit/cast.h"
#include "ops/select.h"
#include "tensor/convert.h"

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
        router_(type, attached_, context.findings) {}

  Draft write(const Document& document) && {
    const Descriptor& type = *root_->GetDescriptor();
    if (document.name.empty()) {
      write_root(document.root);
    } else if ((catalog_.is_tensor(type) || type.field_count() == 1) &&
               find_field(type, document.name) == nullptr &&
               document.name.find_first_of(".[") == std::string::npos) {
      // The message has one place, whatever the tensor was called.
      write_message(*root_, document.root, {});
    } else {
      write_member(*root_, {document.name, document.root}, {});
    }
    for (const auto& [list, writers] : listed_) write_listed(*list.first, *list.second, writers);
    router_.pack_payloads();
    Draft draft(root_, std::move(attached_));
    if (has_loose_fields_ && !context_.findings.has_errors())
      check_draft(catalog_, type_, draft, context_.findings);
    return draft;
  }

 private:
  using Writers = std::unordered_map<const Message*, ShapedWriter>;

  // A tensor that is the whole message has a name only beside its siblings.
  void write_root(const Node& root) {
    const auto* const members = root.get<Struct>();
    const auto is_sibling = [](const Member& member) {
      return member.node.standing == Standing::kSibling;
    };
    if (members == nullptr || members->empty() || members->front().name != kRootTensor ||
        !catalog_.is_tensor(*root_->GetDescriptor()) ||
        !std::all_of(members->begin() + 1, members->end(), is_sibling))
      return write_message(*root_, root, {});
    write_message(*root_, members->front().node, {});
    for (const Member& member : std::span(*members).subspan(1)) write_member(*root_, member, {});
  }

  void write_member(Message& message, const Member& member, const Path& parent) {
    if (!holds_values(member.node) && !member.node.is<Opaque>()) return;
    const Path path = member_path(parent, member.name);
    if (member.node.standing == Standing::kSibling && is_orphan(member.name)) {
      return context_.findings.warn(
          Rule::kLossy, {path},
          quote(member.name) + " is dropped, since its tensor is no longer there");
    }
    context_.findings.attempt(
        [&] { write_slot(router_.find(message, member.name, path), member.node, path); });
  }

  bool is_orphan(const std::string& sibling) const {
    for (size_t end = sibling.find('.'); end != std::string::npos;
         end = sibling.find('.', end + 1)) {
      if (tensor_paths_.contains(sibling.substr(0, end))) return false;
    }
    return sibling.find('.') != std::string::npos && !tensor_paths_.contains("");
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
      write_values(slot, *node.get<Tensor>(), {path, node.offset});
    }
  }

  void claim(Slot slot, const Path& path) {
    if (!written_.emplace(slot.message, slot.field).second)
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
    if (is_known_tree || (node.is<Tensor>() && catalog_.is_tensor(type)))
      return write_tensor(message, node, path);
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
    tensor_paths_.insert(path.text());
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

  // The bytes of all the tensors of such a list lie beside it, or those of none.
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

  void write_values(Slot slot, const Tensor& tensor, const Place& place) {
    const FieldDescriptor& field = *slot.field;
    Message& message = *slot.message;
    if (!field.is_repeated() && field.type() == FieldDescriptor::TYPE_BYTES &&
        tensor.dtype() == DType::kUint8 && tensor.ndim() == 1)
      return put_text(message, field, std::string(tensor.storage().view));
    // Dimensions of 1, as around one row of a batch, hold no information.
    const auto long_axes =
        std::ranges::count_if(tensor.shape(), [](int64_t size) { return size != 1; });
    if (long_axes > (field.is_repeated() ? 1 : 0)) {
      const std::string limit = place.path.empty() ? "" : escaped_glob(place.path.text()) + "=";
      refuse(
          Rule::kShapeMismatch, place,
          fmt::format("{} holds {}, found {}", field.full_name(),
                      field.is_repeated() ? "a flat list" : "one value", tensor.type().describe()),
          field.is_repeated() ? Hint("to flatten it, add {}", Option{Flag::kReshape, limit + "-1"})
                              : Hint());
    }
    if (field.enum_type() != nullptr) {
      if (is_text(tensor.dtype()))
        return tensor.for_each_text([&](Bytes name) { put_from_text(slot, name, place); });
      const SharedBytes numbers = fitted(tensor, field, place, context_).storage();
      for (size_t i = 0; i < tensor.count(); ++i)
        put_from_text(
            slot, std::to_string(load<int32_t>(numbers.view.data() + i * sizeof(int32_t))), place);
      return;
    }
    const Tensor values = fitted(tensor, field, place, context_).flattened();
    if (field.is_repeated() && catalog_(field) == FieldUse::kValues)
      return attached_.add(message, field.number(), values);
    if (is_text(values.dtype()))
      return values.for_each_text([&](Bytes text) { put_text(message, field, std::string(text)); });
    for (size_t i = 0; i < values.count(); ++i) {
      uint64_t bits = 0;
      values.copy_to(i, 1, reinterpret_cast<char*>(&bits));
      put_number(message, field, bits);
    }
  }

  const Catalog& catalog_;
  const MessageType& type_;
  const WriteContext& context_;
  const std::shared_ptr<Message> root_;
  Attachments attached_;
  Router router_;
  std::set<std::pair<const Message*, const FieldDescriptor*>> written_;
  std::unordered_set<std::string> tensor_paths_;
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
