#include "containers/tar.h"

#include <archive_entry.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "base/text.h"
#include "containers/archive_reader.h"
#include "findings/finding.h"

namespace tenvert {
namespace {

constexpr size_t kTarBlock = 512;
constexpr const char* kCopyTarAgain = "copy or download the file again";

// Returns `path` as a key of Mount::Files. `member` is the archive's entry that gave the path.
std::string inside_archive(const std::filesystem::path& path, std::string_view member,
                           std::string_view verb) {
  std::string normal = (path / "").lexically_normal();
  if (normal.starts_with('/') || normal.starts_with("../") || normal == "..") {
    refuse(Rule::kCorrupt, {},
           fmt::format("the member {} {} out of the archive's folder", quote(member), verb),
           "pack it again, from within the folder and with tar -h, which follows links");
  }
  if (normal.ends_with('/')) normal.pop_back();
  return normal == "." ? "" : normal;
}

class TarReader {
 public:
  explicit TarReader(const SharedBytes& archive) : archive_(archive) {}

  Mount::Files read() && {
    archive_read_support_format_tar(reader_.get());
    archive_read_set_options(reader_.get(), "tar:read_concatenated_archives");
    int status =
        archive_read_open_memory(reader_.get(), archive_.view.data(), archive_.view.size());
    // A warning says only that a name is not in the C locale's character set.
    for (archive_entry* entry = nullptr; status == ARCHIVE_OK || status == ARCHIVE_WARN;) {
      if (entry != nullptr) add(entry);
      status = archive_read_next_header(reader_.get(), &entry);
    }
    require_end(status);
    follow_links();
    return std::move(files_);
  }

 private:
  void add(archive_entry* entry) {
    const char* const stored = archive_entry_pathname(entry);
    const std::string member = stored != nullptr ? stored : "";
    const std::string name = inside_archive(member, member, "climbs");
    end_ = static_cast<size_t>(archive_filter_bytes(reader_.get(), 0));
    // As in unpacking, a later member replaces an earlier one of its name.
    files_.erase(name);
    links_.erase(name);
    if (const char* const target = archive_entry_symlink(entry)) {
      links_[name] =
          inside_archive(std::filesystem::path(name).parent_path() / target, member, "links");
    } else if (const char* const other = archive_entry_hardlink(entry)) {
      const std::string original = inside_archive(other, member, "links");
      if (files_.contains(original)) {
        files_[name] = files_[original];
      } else {
        links_[name] = original;
      }
    } else if (archive_entry_filetype(entry) == AE_IFREG) {
      files_[name] = take_content(entry, member);
    }
  }

  SharedBytes take_content(archive_entry* entry, const std::string& member) {
    if (archive_entry_sparse_count(entry) > 0) {
      refuse(Rule::kUnread, {}, "the member " + quote(member) + " is stored with holes",
             "unpack the archive, or pack it without tar's --sparse");
    }
    const auto size = static_cast<size_t>(archive_entry_size(entry));
    const SharedBytes content = archive_.slice(end_, size);
    if (content.view.size() < size) {
      refuse(Rule::kTruncated, {},
             fmt::format("the member {} needs {}, found {}", quote(member), counted(size, "byte"),
                         with_commas(content.view.size())),
             kCopyTarAgain);
    }
    end_ += (size + kTarBlock - 1) / kTarBlock * kTarBlock;
    return content;
  }

  // libarchive takes a file that is cut between two members for a whole one.
  void require_end(int status) const {
    const Bytes bytes = archive_.view;
    if (status == ARCHIVE_EOF && bytes.size() >= end_ + kTarBlock &&
        bytes.find_first_not_of('\0', end_) == Bytes::npos)
      return;
    if (status == ARCHIVE_EOF || reader_.error().starts_with("Truncated") ||
        bytes.size() < end_ + kTarBlock)
      refuse(Rule::kTruncated, {}, "the archive lacks the zeros that end it", kCopyTarAgain);
    refuse(
        Rule::kCorrupt, {},
        fmt::format("the archive is damaged after byte {}: {}", with_commas(end_), reader_.error()),
        kCopyTarAgain);
  }

  // A link to a folder gives only that folder's own files, so that links cannot multiply.
  void follow_links() {
    constexpr int kMostSteps = 40;
    constexpr size_t kMostLinkedFiles = size_t{1} << 20;
    constexpr size_t kMostPathBytes = size_t{256} << 20;
    Mount::Files linked;
    size_t path_bytes = 0;
    for (const auto& [name, first] : links_) {
      std::string target = first;
      for (int step = 0; step < kMostSteps && links_.contains(target); ++step)
        target = links_.at(target);
      if (files_.contains(target)) {
        linked[name] = files_[target];
        continue;
      }
      const std::string folder = target.empty() ? "" : target + "/";
      if (name.starts_with(folder)) continue;
      auto file = files_.lower_bound(folder);
      if (file == files_.end() || !file->first.starts_with(folder)) {
        refuse(Rule::kMissingField, {},
               fmt::format("the member {} links to {}, which the archive lacks", quote(name),
                           quote(target)),
               "pack it again with tar -h, which follows links");
      }
      for (; file != files_.end() && file->first.starts_with(folder); ++file) {
        const std::string path = name + "/" + file->first.substr(folder.size());
        path_bytes += path.size();
        linked[path] = file->second;
        if (linked.size() > kMostLinkedFiles || path_bytes > kMostPathBytes)
          refuse(Rule::kLimit, {},
                 "the archive's links stand for over 2^20 files or 256 MiB of paths",
                 "unpack it first");
      }
    }
    files_.merge(linked);
  }

  const SharedBytes& archive_;
  ArchiveReader reader_;
  Mount::Files files_;
  std::map<std::string, std::string> links_;
  size_t end_ = 0;  // of the last member
};

}  // namespace

// A string in another file may hold the magic, but hardly an octal checksum before it too. The
// first tar, and the label of a volume, have no magic, so their checksum must be right.
bool is_tar(Bytes bytes) {
  using namespace std::string_view_literals;
  constexpr size_t kChecksumAt = 148;
  constexpr size_t kMagicAt = 257;
  if (bytes.size() < kMagicAt + 8) return false;
  const Bytes magic = bytes.substr(kMagicAt, 8);
  const Bytes checksum = bytes.substr(kChecksumAt, 8);
  if (checksum.find_first_not_of("01234567 \0"sv) != Bytes::npos) return false;
  if (magic.starts_with("ustar\0"sv) || magic == "ustar  \0"sv) return true;
  if (bytes.size() < kTarBlock || magic.find_first_not_of('\0') != Bytes::npos) return false;
  size_t sum = 0;
  for (size_t i = 0; i < kTarBlock; ++i)
    sum += static_cast<uint8_t>(i >= kChecksumAt && i < kChecksumAt + 8 ? ' ' : bytes[i]);
  return std::strtoul(std::string(checksum).c_str(), nullptr, 8) == sum;
}

Mount::Files read_tar(const SharedBytes& archive) { return TarReader(archive).read(); }

}  // namespace tenvert
