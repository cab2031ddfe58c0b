#include "pipeline/folder_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/folders.h"
#include "base/text.h"
#include "base/usage_error.h"
#include "pipeline/detect.h"
#include "pipeline/folder_policy.h"
#include "pipeline/foreign.h"
#include "pipeline/unwrap.h"

namespace tenvert {
namespace {

namespace fs = std::filesystem;

class FolderReader {
 public:
  FolderReader(const fs::path& folder, Parts& parts, Access access, Findings& findings)
      : folder_(folder), parts_(parts), access_(access), findings_(findings) {}

  void add(const FolderFile& file) {
    using enum FolderFile::Kind;
    if (file.kind == kShard) return;
    if (file.kind == kMetadata) return skip(file, Unread::Kind::kModelFile);
    if (file.kind == kOther) return skip_other(file);
    if (file.is_beside_checkpoint && !access_.whole_folder)
      return skip(file, Unread::Kind::kTensorFile);
    if (file.fault && !(access_.whole_folder && file.fault->rule == Rule::kAmbiguousFormat))
      throw DataError(*file.fault);
    if (file.kind == kCheckpoint && file.name.find('/') == std::string::npos) {
      checkpoint_ = Parts::read(parts_.open(folder_ / file.name), file.name, findings_)
                        .value_or(Document{{Invalid{}}});
    } else {
      read(file);
    }
  }

  Document finish() && {
    if (checkpoint_ && files_.empty()) {
      std::ranges::move(whole_.unread, std::back_inserter(checkpoint_->unread));
      return std::move(*checkpoint_);
    }
    Struct members;
    if (checkpoint_) {
      Node tree = whole_.adopt(std::move(*checkpoint_), {});
      members = tree.is<Struct>() ? std::move(*tree.get<Struct>()) : Struct{{"", std::move(tree)}};
    }
    for (File& file : files_) {
      const std::string path = path_of(file);
      if (file.document.root.is<Tensor>()) file.document.name.clear();
      Node tree = whole_.adopt(std::move(file.document), path);
      update_terminals(tree, path, [](Node& node, const Path& at) {
        auto* const unreadable = node.get<Unreadable>();
        if (unreadable == nullptr) return;
        Finding why = *unreadable->why;
        why.place = {at};
        unreadable->why = std::make_shared<const Finding>(std::move(why));
      });
      members.push_back({path, std::move(tree)});
    }
    if (members.empty() && !findings_.has_errors() && !access_.whole_folder) {
      const std::optional<std::string> readable = readable_file();
      if (!readable) name_foreign_content(folder_);
      throw UsageError(quote(folder_.string()) + " is a folder with no tensor file in it",
                       "files are found by their extensions; " +
                           readable.value_or("name any other file itself"));
    }
    whole_.root = {std::move(members)};
    return std::move(whole_);
  }

 private:
  struct File {
    std::string name;
    std::string stem;
    // The file keeps its extension where another file has the same stem.
    bool yields_stem;
    Document document;
  };

  // Advice about the first skipped file whose content shows a format.
  std::optional<std::string> readable_file() const {
    constexpr size_t kMostTried = 100;
    for (size_t i = 0; i < std::min(whole_.unread.size(), kMostTried); ++i) {
      const std::string& name = whole_.unread[i].path.text();
      if (!is_file(folder_ / name)) continue;
      Input input = open_input(folder_ / name);
      if (Findings().attempt([&] { unwrap(input, parts_.options()); }) &&
          (has_known_magic(input, parts_.options()) ||
           find_schema("pickle")->is_likely(input, parts_.options())))
        return quote(name) + " can be read, so name that file itself, unpacked if need be";
    }
    return std::nullopt;
  }

  void skip(const FolderFile& file, Unread::Kind kind) {
    Unread& part =
        whole_.unread.emplace_back(Unread{kind, file.name, "the file " + quote(file.name)});
    if (access_.whole_folder)
      part.content = [path = folder_ / file.name] { return open_input(path).content; };
  }

  void skip_other(const FolderFile& file) {
    const bool is_text = !path_exists(folder_ / file.name) ||
                         looks_like_text(open_input(folder_ / file.name).bytes());
    skip(file, is_text ? Unread::Kind::kOtherFile : Unread::Kind::kDataFile);
  }

  void read(const FolderFile& file) {
    Parts::Part& part = parts_.open(folder_ / file.name);
    Findings own;
    std::optional<Document> document;
    own.attempt([&] { document = Parts::read(part, file.name, own); });
    const Schema* const schema = part.source.format.schema;
    const bool is_loose = schema == &plain_schema() || schema == find_schema("pickle") ||
                          file.kind == FolderFile::Kind::kTable;
    if (own.has_errors()) {
      if (holds_other_data(file, part, own))
        return part.source.fits_no_schema ? skip(file, Unread::Kind::kDataFile) : skip_other(file);
      // A file that is not wanted need not be readable.
      document = Document{
          {Unreadable(*std::ranges::find(own.all(), Severity::kError, &Finding::severity))}};
    } else {
      findings_.merge(own);
    }
    const fs::path name = without_compression(file.name);
    const std::string stem = file.kind == FolderFile::Kind::kCheckpoint
                                 ? name.parent_path()
                                 : fs::path(name).replace_extension();
    files_.push_back(
        {file.name, stem, is_loose || file.is_beside_checkpoint, std::move(*document)});
    stems_.emplace(stem, files_.size() - 1);
  }

  // Whether a file that cannot be read is something else than a broken tensor file: a model, a
  // message of another kind, or sound JSON of no schema that is no arrays.
  static bool holds_other_data(const FolderFile& file, const Parts::Part& part,
                               const Findings& faults) {
    if (format_of_path(file.name).schema != nullptr || faults.has(Rule::kSyntax) ||
        is_named_like_saved_model(file.name))
      return false;
    if (part.source.read_model || part.source.fits_no_schema) return true;
    return faults.has(Rule::kUnknownFormat) && part.source.json.empty() &&
           format_of_path(file.name).encoding &&
           Findings().attempt([&] { refuse_foreign_file(part.input); });
  }

  std::string path_of(const File& file) const {
    const auto [first, last] = stems_.equal_range(file.stem);
    for (auto it = first; it != last; ++it) {
      const File& other = files_[it->second];
      if (&other == &file) continue;
      if (file.yields_stem) return file.name;
      if (other.yields_stem) continue;
      refuse(Rule::kDuplicateField, {file.stem},
             fmt::format("both {} and {} would be {}", quote(file.name), quote(other.name),
                         quote(file.stem)),
             "rename or move one of them");
    }
    return file.stem;
  }

  const fs::path& folder_;
  Parts& parts_;
  const Access access_;
  Findings& findings_;
  std::optional<Document> checkpoint_;
  std::vector<File> files_;
  std::multimap<std::string, size_t> stems_;
  Document whole_;
};

}  // namespace

Document read_folder(const fs::path& folder, Parts& parts, Access access, Findings& findings) {
  if (!is_folder(folder))
    throw UsageError(quote(folder.string()) + " is not a folder",
                     Hint("leave {} out", Flag::kFrom));
  FolderReader reader(folder, parts, access, findings);
  for (const FolderFile& file : survey_folder(folder, parts.options())) reader.add(file);
  return std::move(reader).finish();
}

}  // namespace tenvert
