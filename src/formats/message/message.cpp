#include "formats/message/message.h"

#include <google/protobuf/dynamic_message.h>

#include <functional>
#include <vector>

#include "encoding/proto/type_choice.h"
#include "formats/message/reader.h"
#include "formats/message/writer.h"

namespace tenvert {

constexpr Schema kMessage = {
    .name = "message",
    .description = "A message of your own .proto files, with --proto and --type",
    .role = Role::kRequest,
    .capabilities = {Layout::kMessage, kAllDTypes, {FieldKind::kAssigned}},
};

namespace message {
namespace {

// Owns all that the codec of its row refers to.
struct LoadedSchema {
  LoadedSchema(const MessageChoice& choice, std::span<const Schema* const> known,
               std::span<const ProtoFile* const> compiled)
      : files(choice.protos, choice.import_paths, compiled), catalog(files, known) {
    const MethodSide side =
        choice.side == Role::kResponse ? MethodSide::kResponse : MethodSide::kRequest;
    const Message* const empty = factory.GetPrototype(&choose_type(files, choice.type, side));
    prototype = [empty]() -> const Message& { return *empty; };
    type = {.prototype = prototype,
            .use_of = catalog,
            .paths_use_proto_names = true,
            .strict_json = true};
    read = std::bind_front(read_tree, std::cref(catalog), type);
    write = std::bind_front(write_tree, std::cref(catalog), type);
    set = std::bind_front(set_fields, std::cref(catalog), type);
    row.role = choice.side;
    row.message = {.type = type, .read = read, .write = write, .set_fields = set};
  }

  const ProtoFiles files;
  const Catalog catalog;
  google::protobuf::DynamicMessageFactory factory;
  MessageType type;
  std::function<const Message&()> prototype;
  std::function<Document(Decoded&, const ReadContext&)> read;
  std::function<Draft(const Document&, const WriteContext&)> write;
  std::function<void(const Document&, const WriteContext&, Draft&)> set;
  Schema row = kMessage;
};

}  // namespace
}  // namespace message

std::shared_ptr<const Schema> load_message_schema(const MessageChoice& choice,
                                                  std::span<const Schema* const> known,
                                                  std::span<const Schema* const> importable) {
  std::vector<const ProtoFile*> compiled;
  for (const auto schemas : {known, importable}) {
    for (const Schema* schema : schemas)
      compiled.push_back(schema->message.value().type.descriptor().file());
  }
  const auto loaded = std::make_shared<const message::LoadedSchema>(choice, known, compiled);
  return {loaded, &loaded->row};
}

}  // namespace tenvert
