#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/enum_set.h"
#include "encoding/json/coercion.h"
#include "encoding/json/tree.h"
#include "findings/verdicts.h"
#include "tensor/tensor.h"

// From nested JSON arrays to a tensor: first the shape and the kinds of values, then the values.
namespace tenvert {

enum class CellKind { kInteger, kFraction, kBool, kString, kBase64, kNull, kObject };
using CellKinds = EnumSet<CellKind>;

// Whether numbers, bools and text are mixed, or there are objects.
bool is_mixed(CellKinds kinds);
// A word for messages: "numbers", "strings".
std::string_view describe(CellKinds kinds);
// The dtype of values that nothing else describes.
DType infer_dtype(CellKinds kinds);
// Whether cells of these kinds could be read as `dtype`, provided that each value fits.
bool suits(CellKinds kinds, DType dtype);

// The first array, or value, that does not match its siblings.
struct Irregularity {
  JsonValue value;
  Shape index;
  Shape found;
  Shape expected;
};

struct Block {
  Shape shape;
  CellKinds kinds;
  std::optional<Irregularity> irregular;
};

enum class QuotedRuns { kAreNumbers, kAreStrings };

// Appends the scalars and runs of `value` to `cells`, in row-major order.
Block flatten(JsonTree& tree, const JsonValue& value, QuotedRuns quoted,
              std::vector<JsonValue>& cells);
Finding ragged_finding(const Irregularity& irregular, const Path& path);

// What a schema's own parsers take without complaint.
struct Dialect {
  bool quoted_numbers;
  bool bare_non_finite;
  bool whole_floats;
  // The verdicts on any other value that is not plainly of its dtype.
  const Verdicts* verdicts = &kStrictVerdicts;
};
inline constexpr Dialect kProtoJsonDialect = {true, false, true};
inline constexpr Dialect kServerDialect = {false, true, false};
inline constexpr Dialect kPlainDialect = {false, false, true};

inline Dialect server_dialect(const Verdicts& verdicts) {
  Dialect dialect = kServerDialect;
  dialect.verdicts = &verdicts;
  return dialect;
}

// Names the element at a position, for a finding.
using ElementPath = std::function<Path(size_t position)>;
// Names elements as in "x[1, 0]". Both arguments must outlive the result.
ElementPath indexed_path(const Path& path, const TensorType& type);

struct Remarks;

class CellDecoder {
 public:
  CellDecoder(const JsonTree& tree, Dialect dialect, Findings& findings)
      : file_(tree.shared_text()), dialect_(dialect), findings_(findings) {}

  // Parses real numbers or bools into `out`, and returns whether all were valid. An invalid value
  // gets a finding and becomes zero.
  bool decode_into(std::span<const JsonValue> cells, const TensorType& type, const Path& path,
                   char* out) const;
  // Parsed numbers as a tensor, which is a view of the text if the values would not fit in memory.
  struct Numbers {
    Tensor tensor;
    bool is_sound;
  };
  Numbers decode_numbers(std::span<const JsonValue> cells, const TensorType& type,
                         const ElementPath& path_of, bool inferred = false) const;
  // Decodes cells of any dtype. If the dtype is `inferred`, rounding an integer is an error.
  std::optional<Tensor> decode(std::span<const JsonValue> cells, const TensorType& type,
                               const ElementPath& path_of, bool inferred = false) const;

 private:
  Remarks parse(std::span<const JsonValue> cells, DType dtype, const ElementPath& path_of,
                char* out) const;
  bool needs_coercion(const Remarks& remarks) const;
  bool report(const Remarks& remarks, std::span<const JsonValue> cells, DType dtype,
              const ElementPath& path_of, bool inferred, char* out) const;
  bool judge(const Coerced& values, Departure departure, const ElementPath& path_of) const;
  bool judge_numbers(std::span<const JsonValue> cells, DType dtype, const ElementPath& path_of,
                     bool inferred, char* out) const;
  std::optional<Tensor> decode_text(std::span<const JsonValue> cells, const TensorType& type,
                                    const ElementPath& path_of) const;

  SharedBytes file_;
  Dialect dialect_;
  Findings& findings_;
};

// The text of {"b64": "..."}, or null.
const JsonValue* base64_member(const JsonValue& value);
inline bool is_url_safe(std::string_view base64) {
  return base64.find('-') != std::string_view::npos || base64.find('_') != std::string_view::npos;
}
// Refuses with `value-type`.
std::string decode_base64(const JsonValue& text, const Path& path);

}  // namespace tenvert
