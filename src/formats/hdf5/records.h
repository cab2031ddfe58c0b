#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/sink.h"
#include "findings/rule.h"
#include "tensor/shape.h"

// What the child process, which alone calls libhdf5, tells its parent about a file.
namespace tenvert::hdf5 {

inline constexpr size_t kLongestPath = 4096;
inline constexpr size_t kDeepestType = 32;

// An element of a dataset, or a field of one.
struct ItemType {
  enum class Form {
    kNumber,
    kOpaque,
    kZeroPadded,
    kZeroEnded,
    kSpacePadded,
    kVariableText,  // where in the dataset's text a string starts, which a zero ends
    kCompound,
    kReference,
    kUnsupported,
  };

  Form form = Form::kUnsupported;
  std::string name;   // of a field
  size_t offset = 0;  // within its compound
  Shape shape;        // of an array of such items
  size_t size = 0;    // of one item
  DType dtype = DType::kBytes;
  bool is_big_endian = false;
  std::string what;  // that is not read: "variable-length sequences"
  std::vector<ItemType> fields;
  std::vector<std::string> labels;  // of an enum, each as "NAME = VALUE"
};

// The values are HDF5's own numbers for the filters.
enum class Filter { kDeflate = 1, kShuffle = 2, kFletcher32 = 3, kLzf = 32000 };

struct FilterStep {
  Filter filter = Filter::kDeflate;
  size_t width = 0;  // of the items that were shuffled
};

// Bytes of the file that hold a chunk, or all of a contiguous dataset.
struct Extent {
  uint64_t index;  // in the grid of chunks, in row-major order
  uint64_t offset;
  uint64_t size;
  uint64_t skipped;  // a bit for each filter that was not applied
};

struct Record {
  enum class Kind {
    // The next kinds come before the dataset or attribute that they belong to.
    kValues,   // `bytes` has the next items
    kText,     // `bytes` has the next strings
    kExtents,  // `bytes` has the next Extents
    // Datasets.
    kSent,  // the values came in earlier records
    kContiguous,
    kChunked,     // without any extent, also a contiguous one that was never written
    kAlias,       // `bytes` has the first path to the dataset
    kUnreadable,  // or a group, a link or an attribute
    // `bytes` has an attribute's name, a link's target, or a message.
    kAttribute,
    kLink,
    kCut,
    kFailure,
    kEnd,
  };

  Kind kind = Kind::kEnd;
  std::string path;
  std::string bytes;
  Rule rule = Rule::kCorrupt;
  std::string help;
  ItemType type;
  Shape shape;
  Shape chunk;
  std::vector<FilterStep> filters;
  std::string fill;  // one item; empty for zeros
};

std::string encoded(Record record);
// Takes a record off `stream`. Refuses with `corrupt` if none is left, as after a crash.
Record take_record(Bytes& stream);

[[noreturn]] void refuse_damaged(const Place& place, std::string message);

}  // namespace tenvert::hdf5
