#include "formats/hdf5/records.h"

#include <type_traits>

#include "findings/finding.h"

namespace tenvert::hdf5 {
namespace {

// Each overload lists the parts of a structure once, for both writing and reading.
void list_parts(FilterStep& step, auto& wire) { wire.all(step.filter, step.width); }
void list_parts(ItemType& type, auto& wire) {
  wire.all(type.form, type.name, type.offset, type.shape, type.size, type.dtype, type.is_big_endian,
           type.what, type.fields, type.labels);
}
void list_parts(Record& record, auto& wire) {
  wire.all(record.kind, record.path, record.bytes, record.rule, record.help, record.type,
           record.shape, record.chunk, record.filters, record.fill);
}

struct RecordWriter {
  std::string out;

  void all(auto&... parts) { (one(parts), ...); }
  template <class Part>
  void one(Part& part) {
    if constexpr (std::is_scalar_v<Part>) {
      out += little_endian(static_cast<uint64_t>(part));
    } else if constexpr (std::is_same_v<Part, std::string>) {
      out.append(little_endian(part.size())).append(part);
    } else if constexpr (requires { part.begin(); }) {
      out += little_endian(part.size());
      for (auto& item : part) one(item);
    } else {
      list_parts(part, *this);
    }
  }
};

struct RecordReader {
  Bytes& rest;

  Bytes take(size_t size) {
    if (size > rest.size()) refuse_damaged({}, "libhdf5 crashes or hangs on this file");
    return std::exchange(rest, rest.substr(size)).substr(0, size);
  }
  uint64_t number() { return load<uint64_t>(take(sizeof(uint64_t)).data()); }

  void all(auto&... parts) { (one(parts), ...); }
  template <class Part>
  void one(Part& part) {
    if constexpr (std::is_scalar_v<Part>) {
      part = static_cast<Part>(number());
    } else if constexpr (std::is_same_v<Part, std::string>) {
      part = take(number());
    } else if constexpr (requires { part.begin(); }) {
      for (uint64_t left = number(); left > 0; --left) one(part.emplace_back());
    } else {
      list_parts(part, *this);
    }
  }
};

}  // namespace

std::string encoded(Record record) {
  RecordWriter writer;
  writer.one(record);
  return std::move(writer.out);
}

Record take_record(Bytes& stream) {
  Record record;
  RecordReader{stream}.one(record);
  return record;
}

void refuse_damaged(const Place& place, std::string message) {
  refuse(Rule::kCorrupt, place, std::move(message), "copy or save the file again");
}

}  // namespace tenvert::hdf5
