#include "formats/torch/storage.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "tensor/views.h"

namespace tenvert::torch {
namespace {

using pickle::Value;

constexpr std::array kStorageTypes = std::to_array<std::pair<Bytes, DType>>({
    {"DoubleStorage", DType::kFloat64},
    {"FloatStorage", DType::kFloat32},
    {"HalfStorage", DType::kFloat16},
    {"BFloat16Storage", DType::kBfloat16},
    {"LongStorage", DType::kInt64},
    {"IntStorage", DType::kInt32},
    {"ShortStorage", DType::kInt16},
    {"CharStorage", DType::kInt8},
    {"ByteStorage", DType::kUint8},
    {"BoolStorage", DType::kBool},
    {"ComplexFloatStorage", DType::kComplex64},
    {"ComplexDoubleStorage", DType::kComplex128},
    {"UntypedStorage", DType::kUint8},
});

[[noreturn]] void refuse_id() {
  refuse(Rule::kCorrupt, {}, "the reference to a storage is malformed",
         "copy or save the file again");
}

size_t count_in(const Value& value) {
  if (!value.is(Value::Type::kInteger) || value.number < 0) refuse_id();
  return static_cast<size_t>(value.number);
}

StorageId whole_storage(Bytes type, Bytes key, size_t count) {
  constexpr size_t kLongestKey = 100;
  if (key.size() > kLongestKey || type.size() > kLongestKey) refuse_id();
  type.remove_prefix(type.rfind('.') + 1);
  StorageId id = {key, type, std::nullopt, type == "QInt32Storage" ? 4U : 1U, count, 0, count};
  for (const auto& [name, dtype] : kStorageTypes) {
    if (name != type) continue;
    id.dtype = dtype;
    id.item_size = item_size(dtype);
  }
  return id;
}

// Protocol 0 prints the tuple: ('storage', <class 'torch.FloatStorage'>, '0', 'cpu', 4)
std::optional<StorageId> printed_id(Bytes text) {
  constexpr size_t kLongestId = 300;
  if (!text.starts_with("('storage'")) return std::nullopt;
  const std::vector<Bytes> parts = split(text.substr(0, kLongestId), '\'');
  if (parts.size() != 9 || !parts[8].starts_with(", ")) refuse_id();
  const Bytes rest = parts[8].substr(2);
  const auto count = to_integer<uint64_t>(rest.substr(0, rest.find_first_of(",)")));
  if (!count) refuse_id();
  return whole_storage(parts[3], parts[5], *count);
}

}  // namespace

std::optional<StorageId> as_storage_id(const Value& id) {
  if (id.is_text()) return printed_id(id.text);
  if (id[0].text != "storage") return std::nullopt;
  if (!id[2].is_text()) refuse_id();
  StorageId storage = whole_storage(name_of(id[1]), id[2].text, count_in(id[4]));
  if (const Value& window = id[5]; window.is_sequence()) {
    storage.window_offset = count_in(window[1]);
    storage.window_count = count_in(window[2]);
    if (storage.window_offset + storage.window_count > storage.count) refuse_id();
  }
  return storage;
}

void Storages::add(Bytes key, ZipMember member, bool has_checksum) {
  if (entries_.emplace(key, Entry{std::move(member), has_checksum}).second) return;
  refuse(Rule::kCorrupt, {}, "the file holds storage " + quote(key) + " twice",
         "loaders disagree on which one counts; save the file again");
}

StorageId Storages::add_embedded(const SharedBytes& file) {
  if (const auto known = embedded_.find(file.view.data()); known != embedded_.end())
    return known->second.id;
  // The magic number, a version, the machine, the storage's id, and the list of its key.
  constexpr size_t kLongestPickle = 1024;
  std::array<pickle::Pickle, 5> pickles;
  size_t start = 0;
  for (pickle::Pickle& part : pickles) {
    part = pickle::parse(file.slice(start, kLongestPickle));
    start += part.size;
  }
  start += sizeof(uint64_t);
  const Value& root = *pickles[3].root;
  auto id = root.is(Value::Type::kPersistentId) ? as_storage_id(root[0]) : std::nullopt;
  if (!id || start > file.view.size()) refuse_id();
  // The storage's own key is an address in memory, which another storage may have had too.
  const std::string key = fmt::format("#{}", embedded_.size());
  add(key, {"", Tensor::of_bytes(file.slice(start)), 0}, false);
  id->key = entries_.find(key)->first;
  embedded_.emplace(file.view.data(), Embedded{*id, pickles[3].texts});
  return *id;
}

Tensor Storages::bytes_of(const StorageId& id, bool in_place) {
  const auto found = entries_.find(id.key);
  if (found == entries_.end()) {
    refuse(Rule::kCorrupt, {}, "the file lacks the tensor's storage " + quote(id.key),
           "copy or save the file again");
  }
  auto& [member, is_unverified, fault] = found->second;
  if (id.count > member.bytes.count() / id.item_size) {
    refuse(Rule::kElementCount, {},
           fmt::format("storage {} declares {}, which its {} cannot hold", quote(id.key),
                       counted(id.count, "value"), counted(member.bytes.count(), "byte")),
           "copy or save the file again");
  }
  if (fault) throw DataError(*fault);
  try {
    if (in_place) member.bytes = Tensor::of_bytes(member.bytes.storage());
    if (std::exchange(is_unverified, false)) verify(member);
  } catch (const DataError& data_error) {
    fault = data_error.finding;
    throw;
  }
  return strided_view(member.bytes, {static_cast<int64_t>(id.window_count * id.item_size)},
                      {static_cast<int64_t>(id.window_offset * id.item_size), {1}});
}

size_t Storages::total_bytes() const {
  size_t total = 0;
  for (const auto& [key, entry] : entries_) total += entry.member.bytes.count();
  return total;
}

}  // namespace tenvert::torch
