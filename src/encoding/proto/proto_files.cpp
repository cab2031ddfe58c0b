#include "encoding/proto/proto_files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "base/folders.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/usage_error.h"
#include "encoding/proto/compiled_files.h"
#include "encoding/proto/proto_source.h"

namespace tenvert {
namespace {

namespace fs = std::filesystem;
namespace protobuf = google::protobuf;

constexpr std::array<std::string_view, 15> kScalarTypes = {
    "double", "float",   "int32",   "int64",    "uint32",   "uint64", "sint32", "sint64",
    "bool",   "fixed32", "fixed64", "sfixed32", "sfixed64", "string", "bytes"};

struct BuildError {
  const protobuf::Message* element;
  ProtoSource::Part part;
  std::string message;
};

struct FirstBuildError : protobuf::DescriptorPool::ErrorCollector {
  void AddError(const std::string& /*file*/, const std::string& /*name*/,
                const protobuf::Message* element, ErrorLocation part,
                const std::string& message) override {
    if (!first) first = {element, part, message};
  }

  std::optional<BuildError> first;
};

// The name that a field, a method or an extension gives for a type that is not defined.
std::optional<std::string> undefined_type(const BuildError& error) {
  const std::string& text = error.message;
  if (!text.starts_with('"') || text.find("not defined") == std::string::npos) return std::nullopt;
  return text.substr(1, text.find('"', 1) - 1);
}

// As in protoc, no import may lead out of the folders that are searched.
bool stays_inside(const fs::path& import) {
  return import.is_relative() && std::ranges::count(import, "..") == 0;
}

class Loader {
 public:
  Loader(ProtoFiles& files, std::span<const std::string> import_paths,
         std::span<const ProtoFile* const> compiled)
      : files_(files), import_paths_(import_paths), compiled_(compiled) {}

  void load(std::span<const std::string> paths) {
    std::vector<Input> sources;
    std::vector<std::string> tops;
    for (const std::string& path : paths) {
      Input input = open_input(path);
      if (add_set(input, tops)) continue;
      own_folders_.push_back(fs::path(path).parent_path());
      sources.push_back(std::move(input));
    }
    for (const std::string& name : tops) files_.named.push_back(find(name, {}));
    for (const Input& source : sources) files_.named.push_back(load_source(source.path, &source));
  }

 private:
  // Returns false for the text of a .proto file.
  bool add_set(const Input& input, std::vector<std::string>& tops) {
    const Bytes bytes = input.bytes();
    if (input.path.ends_with(".proto")) return false;
    protobuf::FileDescriptorSet set;
    if (bytes.size() > kMaxProtoBytes ||
        !set.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) || set.file().empty() ||
        !std::ranges::all_of(set.file(), &protobuf::FileDescriptorProto::has_name)) {
      if (looks_like_text(bytes)) return false;
      throw UsageError(quote(input.path) + " is neither a .proto file nor a descriptor set",
                       "`buf build -o api.binpb` or protoc's --descriptor_set_out writes a set");
    }
    std::set<std::string> imported;
    for (const auto& file : set.file())
      imported.insert(file.dependency().begin(), file.dependency().end());
    for (const auto& file : set.file()) {
      of_sets_.try_emplace(file.name(), file, input.path);
      if (!imported.contains(file.name())) tops.push_back(file.name());
    }
    if (tops.empty()) tops.push_back(set.file(0).name());
    return true;
  }

  // Null if there is no such file.
  const ProtoFile* find(const std::string& import, const fs::path& beside) {
    if (compiled_.overrides(import)) return load_compiled(import);
    if (const auto found = of_sets_.find(import); found != of_sets_.end()) {
      return load_once(import, [&] {
        return std::make_unique<ProtoSource>(found->second.first, found->second.second);
      });
    }
    // A name must mean one file wherever it is imported, so the importer's folder comes last.
    std::vector<fs::path> folders = own_folders_;
    folders.insert(folders.end(), import_paths_.begin(), import_paths_.end());
    folders.push_back(beside);
    for (const fs::path& folder : folders) {
      if (stays_inside(import) && path_exists(folder / import) && !is_folder(folder / import))
        return load_source(folder / import, nullptr);
    }
    return load_compiled(import);
  }

  const ProtoFile* load_compiled(const std::string& import) {
    const auto file = compiled_.find(import);
    return file ? load_once(file->name(),
                            [&] { return std::make_unique<ProtoSource>(*file, import); })
                : nullptr;
  }

  // A file is known by its real path, since it may be both named and imported.
  const ProtoFile* load_source(const std::string& path, const Input* opened) {
    std::error_code ignored;
    const fs::path real = fs::canonical(path, ignored);
    const std::string& name =
        names_.try_emplace(real.empty() ? path : real.string(), "./" + path).first->second;
    return load_once(name, [&] {
      return std::make_unique<ProtoSource>(opened != nullptr ? *opened : open_input(path));
    });
  }

  const ProtoFile* load_once(const std::string& name,
                             const std::function<std::unique_ptr<ProtoSource>()>& parse) {
    if (const ProtoFile* const loaded = files_.pool.FindFileByName(name)) return loaded;
    const auto again = std::ranges::find(open_, name, [](const Open& open) { return open.name; });
    if (again != open_.end() || open_.size() > kMaxMessageDepth) refuse_chain(again);
    const std::unique_ptr<ProtoSource> source = parse();
    source->file.set_name(name);
    open_.push_back({name, source.get()});
    resolve_imports(*source);
    open_.pop_back();
    return files_.all.emplace_back(build(*source));
  }

  struct Open {
    std::string name;
    const ProtoSource* source;
    std::string import;  // the import that is being loaded
  };

  [[noreturn]] void refuse_chain(std::vector<Open>::const_iterator start) const {
    const std::string place = open_.back().source->place_of_import(open_.back().import);
    if (start == open_.end())
      throw UsageError(
          fmt::format("{}: imports are nested more than {} deep", place, kMaxMessageDepth));
    std::vector<std::string_view> chain = {open_.back().import};
    for (; start != open_.end(); ++start) chain.emplace_back(start->import);
    throw UsageError(
        fmt::format("{}: the imports are circular: {}", place, fmt::join(chain, " -> ")),
        "move what the files share into one of its own");
  }

  // Gives each import the name that its file has in the pool, and leaves out the missing ones.
  void resolve_imports(ProtoSource& source) {
    protobuf::FileDescriptorProto& file = source.file;
    const auto imports = std::exchange(*file.mutable_dependency(), {});
    const auto public_imports = std::exchange(*file.mutable_public_dependency(), {});
    file.clear_weak_dependency();
    for (int i = 0; i < imports.size(); ++i) {
      open_.back().import = imports[i];
      const ProtoFile* const found = find(imports[i], fs::path(source.path()).parent_path());

      if (found != nullptr && CompiledFiles::is_partial(*found))
        missing_.push_back(missing_import(source, imports[i]));
      if (found == nullptr) {
        missing_.push_back(missing_import(source, imports[i]));
        // Google's files often import annotations that they do not use.
        if (!source.has_custom_options() && !imports[i].starts_with("google/"))
          throw missing_import(source, imports[i]);
      } else if (std::ranges::count(file.dependency(), found->name()) == 0) {
        if (std::ranges::count(public_imports, i) > 0)
          file.add_public_dependency(file.dependency_size());
        file.add_dependency(found->name());
      }
    }
  }

  static UsageError missing_import(const ProtoSource& source, const std::string& import) {
    const std::string message =
        fmt::format("{}: cannot find the import {}", source.place_of_import(import), quote(import));
    if (!stays_inside(import))
      return UsageError(message, "an import is a relative path without '..'");
    // An import usually starts at a folder above its file.
    const fs::path file = fs::absolute(source.path()).lexically_normal();
    for (fs::path above = file.parent_path(); above.has_relative_path();
         above = above.parent_path()) {
      if (path_exists(above / import))
        return UsageError(message,
                          Hint("add {}", Option{Flag::kProtoPath, fs::proximate(above).string()}));
    }
    return UsageError(message,
                      Hint("name the folder that its path starts at with {}", Flag::kProtoPath));
  }

  const ProtoFile* build(const ProtoSource& source) {
    FirstBuildError errors;
    const ProtoFile* const built = files_.pool.BuildFileCollectingErrors(source.file, &errors);
    if (built != nullptr) return built;
    const BuildError& error = errors.first.value();
    const std::string message = source.place_of(error.element, error.part) + ": " + error.message;
    const auto type = undefined_type(error);
    if (!type) throw UsageError(message);
    if (const auto meant = nearest(*type, kScalarTypes))
      throw UsageError(message, "did you mean " + quote(*meant) + "?");
    if (missing_.empty()) throw UsageError(message);
    // Of several missing imports, the last that is no annotation most likely defines the type.
    const auto likeliest =
        std::find_if(missing_.rbegin(), missing_.rend(), [](const UsageError& one) {
          return std::string_view(one.what()).find("'google/api/") == std::string_view::npos;
        });
    const UsageError& import = likeliest != missing_.rend() ? *likeliest : missing_.back();
    throw UsageError(fmt::format("{}, and {}", import.what(), message), import.help());
  }

  ProtoFiles& files_;
  const std::span<const std::string> import_paths_;
  const CompiledFiles compiled_;
  std::vector<fs::path> own_folders_;
  std::map<std::string, std::pair<protobuf::FileDescriptorProto, std::string>> of_sets_;
  std::map<std::string, std::string> names_;  // by real path
  std::vector<Open> open_;
  std::vector<UsageError> missing_;
};

}  // namespace

ProtoFiles::ProtoFiles(std::span<const std::string> paths,
                       std::span<const std::string> import_paths,
                       std::span<const ProtoFile* const> compiled) {
  for (const std::string& folder : import_paths) {
    if (!is_folder(folder)) throw UsageError("the import path " + quote(folder) + " is no folder");
  }
  Loader(*this, import_paths, compiled).load(paths);
}

}  // namespace tenvert
