#include <zlib.h>

#include "base/spool.h"
#include "containers/compression.h"
#include "containers/grpc.h"
#include "containers/tfrecord.h"
#include "containers/zip.h"
#include "encoding/proto/wire.h"
#include "fuzz/targets.h"

namespace tenvert::fuzz {
namespace {

using Parts = std::vector<std::string>;

// Now and then a part comes twice.
Parts with_one_mutated(Parts parts, const Mutator& mutator) {
  if (parts.empty()) return {mutator.change("")};
  const size_t chosen = mutator.pick(parts.size());
  if (mutator.pick(16) == 0) parts.push_back(parts[chosen]);
  parts[chosen] = mutator.mutate(parts[chosen]);
  return parts;
}

std::string framed(const Parts& parts, void (*write)(size_t, const Emitter&, const Sink&)) {
  return emit_to_string([&](const Sink& sink) {
    for (const std::string& part : parts)
      write(
          part.size(), [&](const Sink& into) { into(part); }, sink);
  });
}

std::string mutate_records(Bytes file, const Mutator& mutator) {
  Parts records;
  while (!file.empty()) records.emplace_back(take_record(file, false));
  return framed(with_one_mutated(records, mutator), write_record);
}

std::string mutate_frames(Bytes file, const Mutator& mutator) {
  Parts messages;
  for (SharedBytes rest = {file}; !rest.view.empty();) messages.emplace_back(take_frame(rest).view);
  return framed(with_one_mutated(messages, mutator), write_frame);
}

std::string mutate_zip(Bytes file, const Mutator& mutator) {
  std::vector<ZipMember> members = read_zip({file});
  if (members.empty()) return mutator.change(std::string(file));
  // The first is PyTorch's pickle.
  const size_t chosen = mutator.pick(2) * mutator.pick(members.size());
  std::vector<ZipSource> sources;
  for (ZipMember& member : members) {
    std::string bytes(member.bytes.storage().view);
    if (sources.size() == chosen) {
      std::string& part = mutator.pick(8) == 0 ? member.name : bytes;
      part = mutator.mutate(part);
    }
    sources.push_back({member.name, bytes.size(), emitter_of(SharedBytes::own(bytes))});
  }
  return emit_to_string([&](const Sink& sink) { write_zip(sources, mutator.pick(16) == 0, sink); });
}

std::string deflated(const std::string& bytes) {
  uLong size = compressBound(bytes.size());
  std::string out(size, '\0');
  compress(reinterpret_cast<Bytef*>(out.data()), &size,
           reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return out.substr(0, size);
}

std::string mutate_png(Bytes file, const Mutator& mutator) {
  const auto big_endian = [](size_t number) {
    return little_endian(__builtin_bswap32(static_cast<uint32_t>(number)));
  };
  Parts chunks;  // each with its type
  for (Bytes rest = file.substr(8); rest.size() >= 12;) {
    const size_t size = __builtin_bswap32(load<uint32_t>(rest.data()));
    chunks.emplace_back(rest.substr(4, 4 + size));
    rest.remove_prefix(std::min(12 + size, rest.size()));
  }
  std::string out(file.substr(0, 8));
  for (std::string chunk : with_one_mutated(chunks, mutator)) {
    chunk.resize(std::max<size_t>(chunk.size(), 4));
    out += big_endian(chunk.size() - 4) + chunk +
           big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(chunk.data()), chunk.size()));
  }
  return out;
}

// The header follows its length, which is at `offset`.
template <class Length>
std::string mutate_header(Bytes file, size_t offset, const Mutator& mutator) {
  const size_t start = offset + sizeof(Length);
  const Bytes header = file.substr(start, load<Length>(file.data() + offset));
  const std::string changed = mutator.change(std::string(header));
  return std::string(file.substr(0, offset)) + little_endian(static_cast<Length>(changed.size())) +
         changed + std::string(file.substr(start + header.size()));
}

std::string mutate_message(Bytes message, const Mutator& mutator) {
  std::vector<WireRecord> nested;
  WireReader reader(message);
  while (const auto record = reader.next()) {
    if (record->type == WireType::kLength) nested.push_back(*record);
  }
  if (nested.empty() || reader.stop() != WireReader::Stop::kEnd)
    return mutator.change(std::string(message));
  const WireRecord& chosen = nested[mutator.pick(nested.size())];
  const auto start = static_cast<size_t>(chosen.whole.data() - message.data());
  std::string out(message.substr(0, start));
  append_length_record(out, chosen.number, mutator.mutate(chosen.payload));
  return out.append(message.substr(start + (mutator.pick(16) == 0 ? 0 : chosen.whole.size())));
}

std::string mutate_within(Bytes file, const Mutator& mutator) {
  if (is_gzip(file)) {
    return emit_to_string(
        gzipped(emitter_of(SharedBytes::own(mutator.mutate(decompress(file).view)))));
  }
  if (starts_with_record(file)) return mutate_records(file, mutator);
  if (starts_with_frame(file)) return mutate_frames(file, mutator);
  if (file.starts_with("PK\3\4")) return mutate_zip(file, mutator);
  if (file.starts_with("\x89PNG\r\n\x1a\n")) return mutate_png(file, mutator);
  if (file.starts_with("IDAT"))
    return "IDAT" + deflated(mutator.change(std::string(decompress(file.substr(4)).view)));
  if (file.size() > 10 && file.starts_with("\x93NUMPY\1"))
    return mutate_header<uint16_t>(file, 8, mutator);
  if (file.size() > 8 && file[7] == 0 && file[8] == '{')
    return mutate_header<uint64_t>(file, 0, mutator);
  return mutate_message(file, mutator);
}

}  // namespace

std::string Mutator::mutate(Bytes file) const {
  try {
    // The framing has a parser too.
    if (pick(5) != 0) return mutate_within(file, *this);
  } catch (const DataError&) {
    // There are no parts to tell apart.
  }
  return change(std::string(file));
}

}  // namespace tenvert::fuzz
