#include "encoding/proto/type_choice.h"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "base/text.h"
#include "base/usage_error.h"

namespace tenvert {
namespace {

using NamedTypes = std::map<std::string, const Descriptor*, std::less<>>;

void visit_nested(const Descriptor& type, const std::function<void(const Descriptor&)>& visit) {
  visit(type);
  for (int i = 0; i < type.nested_type_count(); ++i) visit_nested(*type.nested_type(i), visit);
}

NamedTypes named_types(std::span<const ProtoFile* const> files, MethodSide side) {
  NamedTypes types;
  for (const ProtoFile* file : files) {
    for_each_message(*file, [&](const Descriptor& type) {
      if (type.map_key() == nullptr) types.emplace(type.full_name(), &type);
    });
    for (int i = 0; i < file->service_count(); ++i) {
      const auto& service = *file->service(i);
      for (int j = 0; j < service.method_count(); ++j) {
        const auto& method = *service.method(j);
        types.emplace(service.full_name() + "/" + method.name(),
                      side == MethodSide::kRequest ? method.input_type() : method.output_type());
      }
    }
  }
  return types;
}

const Descriptor& only_unused_type(const ProtoFiles& files) {
  std::set<const Descriptor*> used;
  for (const ProtoFile* file : files.all) {
    for_each_message(*file, [&](const Descriptor& type) {
      for (int i = 0; i < type.field_count(); ++i) {
        const Descriptor* const inner = type.field(i)->message_type();
        // A message that holds itself, even through a map, is still used by no other.
        if (inner != &type && (type.map_key() == nullptr || inner != type.containing_type()))
          used.insert(inner);
      }
    });
  }
  std::vector<std::string> unused;
  const NamedTypes types = named_types(files.named, MethodSide::kRequest);
  for (const auto& [name, type] : types) {
    if (name == type->full_name() && !used.contains(type)) unused.push_back(name);
  }
  if (unused.size() == 1) return *types.at(unused[0]);
  if (types.empty()) throw UsageError("the .proto files define no message");
  if (unused.empty()) unused.push_back(types.begin()->first);
  throw UsageError("the .proto files have several messages, such as " + first_few(unused),
                   Hint("name one, as in {}", Option{Flag::kType, unused[0]}));
}

std::string_view last_name(std::string_view full) {
  return full.substr(full.find_last_of("./") + 1);
}

[[noreturn]] void refuse_type(const std::string& name, const NamedTypes& all,
                              const NamedTypes& own) {
  std::vector<std::string_view> last_names;
  for (const auto& entry : all) last_names.push_back(last_name(entry.first));
  const auto meant = nearest(last_name(name), last_names);
  std::vector<std::string> names;
  for (const auto& [full, type] : meant ? all : own) {
    if (!meant || last_name(full) == *meant) names.push_back(quote(full));
  }
  throw UsageError("the .proto files have no message or method " + quote(name),
                   names.empty() ? ""
                   : meant       ? "did you mean " + first_few(names) + "?"
                                 : "they have " + first_few(names));
}

}  // namespace

void for_each_message(const ProtoFile& file, const std::function<void(const Descriptor&)>& visit) {
  for (int i = 0; i < file.message_type_count(); ++i) visit_nested(*file.message_type(i), visit);
}

const Descriptor& choose_type(const ProtoFiles& files, const std::optional<std::string>& name,
                              MethodSide side) {
  if (!name) return only_unused_type(files);
  // A gRPC path starts with a slash, and a full name in a .proto file with a dot.
  std::string wanted = name->substr(name->starts_with('/') || name->starts_with('.') ? 1 : 0);
  if (files.pool.FindMethodByName(wanted) != nullptr) wanted[wanted.rfind('.')] = '/';
  const NamedTypes types = named_types(files.all, side);
  if (const auto found = types.find(wanted); found != types.end()) return *found->second;
  refuse_type(wanted, types, named_types(files.named, side));
}

}  // namespace tenvert
