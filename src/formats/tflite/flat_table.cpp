#include "formats/tflite/flat_table.h"

#include <flatbuffers/flatbuffers.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "findings/finding.h"

namespace tenvert::tflite {

using flatbuffers::soffset_t;
using flatbuffers::uoffset_t;
using flatbuffers::voffset_t;

struct FlatTable::File {
  static constexpr size_t kReadAlways = size_t{1} << 20;
  static constexpr size_t kReadPerByte = 16;

  // The buffers of a larger model lie behind its FlatBuffer.
  explicit File(Bytes whole)
      : bytes(whole.substr(0, FLATBUFFERS_MAX_BUFFER_SIZE - 1)),
        verifier(pointer(0), bytes.size(), 1, UINT32_MAX),
        left(kReadAlways + kReadPerByte * bytes.size()) {}

  const uint8_t* pointer(size_t at) const {
    return reinterpret_cast<const uint8_t*>(bytes.data()) + at;
  }
  // The verifier gives no cause, so `end` is how far the part claims to reach.
  void require(bool is_sound, size_t at, size_t end) const {
    if (is_sound) return;
    if (end > bytes.size()) {
      refuse(Rule::kTruncated, {},
             fmt::format("the model needs at least {}, and the file has {}", counted(end, "byte"),
                         with_commas(bytes.size())),
             "copy or download the file again");
    }
    refuse(Rule::kCorrupt, {}, "the FlatBuffer is malformed at byte " + with_commas(at),
           "convert or download the model again");
  }
  template <class T>
  T read(size_t at) const {
    require(verifier.Verify<T>(at), at, at + sizeof(T));
    return load<T>(&bytes[at]);
  }
  size_t follow(size_t reference) const {
    const size_t target = reference + read<uoffset_t>(reference);
    require(verifier.VerifyOffset(reference) != 0, reference, target + 1);
    return target;
  }

  Bytes bytes;
  flatbuffers::Verifier verifier;
  size_t left;
};

FlatTable FlatTable::root_of(Bytes file) { return {std::make_shared<File>(file), 0}; }

FlatTable::FlatTable(std::shared_ptr<File> file, size_t reference)
    : file_(std::move(file)), at_(file_->follow(reference)) {
  const int64_t layout = static_cast<int64_t>(at_) - file_->read<soffset_t>(at_);
  file_->require(layout >= 0, at_, 0);
  // A table's layout starts with its own size and that of the table.
  const auto layout_at = static_cast<size_t>(layout);
  const size_t layout_size = file_->read<voffset_t>(layout_at);
  const size_t size = file_->read<voffset_t>(layout_at + sizeof(voffset_t));
  flatbuffers::Verifier& verifier = file_->verifier;
  file_->require(verifier.VerifyTableStart(file_->pointer(at_)) && verifier.EndTable() &&
                     verifier.Verify(at_, size),
                 at_, std::max(layout_at + layout_size, at_ + size));
  spend(sizeof(FlatTable));
}

void FlatTable::spend(size_t bytes) const {
  if (bytes > file_->left)
    refuse(Rule::kLimit, {}, "the model refers to its own parts too many times");
  file_->left -= bytes;
}

const char* FlatTable::scalar(int field, size_t size) const {
  const auto* const table = reinterpret_cast<const flatbuffers::Table*>(file_->pointer(at_));
  const voffset_t offset =
      table->GetOptionalFieldOffset(flatbuffers::FieldIndexToOffset(static_cast<voffset_t>(field)));
  if (offset == 0) return nullptr;
  file_->require(file_->verifier.Verify(at_ + offset, size), at_, at_ + offset + size);
  return &file_->bytes[at_ + offset];
}

std::optional<size_t> FlatTable::reference_in(int field) const {
  const char* const found = scalar(field, sizeof(uoffset_t));
  if (found == nullptr) return std::nullopt;
  return static_cast<size_t>(found - file_->bytes.data());
}

Bytes FlatTable::elements(int field, size_t item_size) const {
  const auto reference = reference_in(field);
  if (!reference) return {};
  const size_t at = file_->follow(*reference);
  const size_t size = file_->read<uoffset_t>(at) * item_size;
  file_->require(file_->verifier.VerifyVectorOrString(file_->pointer(at), item_size), at,
                 at + sizeof(uoffset_t) + size);
  spend(size);
  return file_->bytes.substr(at + sizeof(uoffset_t), size);
}

Bytes FlatTable::text(int field) const {
  const Bytes found = elements(field, 1);
  if (found.data() == nullptr) return found;
  const size_t end = static_cast<size_t>(found.data() - file_->bytes.data()) + found.size();
  file_->require(file_->read<char>(end) == '\0', end, 0);
  return found;
}

std::optional<FlatTable> FlatTable::table(int field) const {
  const auto reference = reference_in(field);
  return reference ? std::optional(FlatTable(file_, *reference)) : std::nullopt;
}

std::vector<FlatTable> FlatTable::tables(int field) const {
  const Bytes references = elements(field, sizeof(uoffset_t));
  std::vector<FlatTable> all;
  for (size_t i = 0; i < references.size(); i += sizeof(uoffset_t))
    all.push_back({file_, static_cast<size_t>(&references[i] - file_->bytes.data())});
  return all;
}

}  // namespace tenvert::tflite
