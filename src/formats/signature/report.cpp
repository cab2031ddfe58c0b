#include "formats/signature/report.h"

#include <array>

#include "base/text.h"
#include "formats/common/body.h"
#include "formats/common/column_types.h"

namespace tenvert {
namespace {

bool is_signature_report(const JsonValue& report) {
  const JsonValue* const signatures = report.find("signatures");
  return signatures != nullptr && !signatures->items().empty() &&
         signatures->items()[0].find("inputs") != nullptr;
}

class ReportReader {
 public:
  ReportReader(JsonTree& tree, Findings& findings) : tree_(tree), findings_(findings) {}

  Signature read_signature(const JsonValue& value, const Path& path) {
    // People edit these files, and a misspelt key would switch a check off.
    check_keys(
        value,
        std::to_array<std::string_view>({"name", "inputs", "outputs", "max_batch", "sequences",
                                         "sequence_ids", "decoupled", "enforcement", "params"}),
        path, findings_);
    Signature signature = {text_of(value, "name", path), read_specs(value, "inputs", path),
                           read_specs(value, "outputs", path)};
    if (const JsonValue* const most = value.find("max_batch")) {
      signature.max_batch = read_size(*most, member_path(path, "max_batch"));
      if (signature.max_batch <= 0) signature.max_batch.reset();
    }
    signature.is_decoupled = flag_of(value, "decoupled", path);
    signature.states_scheduling = value.find("decoupled") || value.find("sequences");
    const std::string ids = text_of(value, "sequence_ids", path);
    if (ids == "strings" || ids == "integers") {
      signature.sequence_ids =
          ids == "strings" ? Signature::SequenceIds::kStrings : Signature::SequenceIds::kIntegers;
    } else if (const JsonValue* const unknown = value.find("sequence_ids")) {
      refuse(Rule::kValueType, {member_path(path, "sequence_ids"), unknown->offset()},
             "expected 'integers' or 'strings', found " + unknown->describe());
    }
    const std::string sequences = text_of(value, "sequences", path);
    if (sequences == "named" || sequences == "iterative") {
      signature.sequences =
          sequences == "named" ? Signature::Sequences::kNamed : Signature::Sequences::kIterative;
    } else if (const JsonValue* const other = value.find("sequences")) {
      refuse(Rule::kValueType, {member_path(path, "sequences"), other->offset()},
             "expected 'named' or 'iterative', found " + other->describe());
    }
    read_enforcement(value, path, signature);
    return signature;
  }

 private:
  void read_enforcement(const JsonValue& value, const Path& path, Signature& signature) {
    const JsonValue* const name = value.find("enforcement");
    if (name == nullptr) return;
    if (name->text() != "mlflow" && name->text() != "type-hints") {
      refuse(Rule::kValueType, {member_path(path, "enforcement"), name->offset()},
             "expected 'mlflow' or 'type-hints', found " + name->describe());
    }
    signature.enforcement = name->text() == "mlflow" ? Signature::Enforcement::kMlflow
                                                     : Signature::Enforcement::kTypeHints;
    signature.parameters = read_specs(value, "params", path);
    require_mlflow_form(signature);
  }

  static std::string text_of(const JsonValue& object, std::string_view key, const Path& path) {
    const JsonValue* const value = object.find(key);
    return value != nullptr ? read_string(*value, member_path(path, key)) : "";
  }

  static bool flag_of(const JsonValue& object, std::string_view key, const Path& path) {
    const JsonValue* const value = object.find(key);
    if (value != nullptr && value->kind() != JsonKind::kBool) {
      refuse(Rule::kValueType, {member_path(path, key), value->offset()},
             "expected true or false, found " + value->describe());
    }
    return value != nullptr && value->text() == "true";
  }

  static int64_t read_size(const JsonValue& value, const Path& path) {
    const int64_t size = to_integer<int64_t>(value.text()).value_or(kAnySize - 1);
    if (size < kAnySize) {
      refuse(Rule::kBadShape, {path, value.offset()}, "expected a size, found " + value.describe(),
             "-1 means any size");
    }
    return size;
  }

  std::vector<TensorSpec> read_specs(const JsonValue& signature, std::string_view key,
                                     const Path& parent) {
    std::vector<TensorSpec> specs;
    const JsonValue* const list = signature.find(key);
    if (list == nullptr) return specs;
    const Path path = member_path(parent, key);
    for (const JsonValue& item : read_array(tree_, *list, path))
      specs.push_back(read_spec(item, item_path(path, specs.size())));
    return specs;
  }

  TensorSpec read_spec(const JsonValue& value, const Path& path) {
    TensorSpec spec = {
        read_string(required_member(value, "name", path), member_path(path, "name"))};
    spec.optional = flag_of(value, "optional", path);
    if (const JsonValue* const column = value.find("column")) {
      check_keys(value, std::to_array<std::string_view>({"name", "column", "optional"}), path,
                 findings_);
      make_column(spec, read_column_type(*column, member_path(path, "column")));
      return spec;
    }
    check_keys(value,
               std::to_array<std::string_view>(
                   {"name", "dtype", "shape", "optional", "kind", "features", "image"}),
               path, findings_);
    spec.kind = text_of(value, "kind", path);
    if (const JsonValue* const dtype = value.find("dtype")) {
      std::vector<DTypeName> names;
      for (const DTypeInfo& entry : all_dtypes()) names.push_back({entry.name, entry.dtype});
      spec.dtype = dtype_named(names, text_of(value, "dtype", path),
                               {member_path(path, "dtype"), dtype->offset()});
    }
    spec.is_image = flag_of(value, "image", path);
    spec.features = read_specs(value, "features", path);
    if (const JsonValue* const shape = value.find("shape")) {
      const Path at = member_path(path, "shape");
      spec.shape.emplace();
      for (const JsonValue& size : read_array(tree_, *shape, at)) {
        if (size.is_string() && to_integer<int64_t>(size.text())) {
          findings_.warn(Rule::kReinterpreted, {at, size.offset()},
                         quote(size.text()) + " is in quotes, so it names a dimension of any size",
                         "for a size, leave out the quotes");
        }
        spec.shape->push_back(size.is_string() ? Dimension(std::string(size.text()))
                                               : read_size(size, at));
      }
    }
    return spec;
  }

  JsonTree& tree_;
  Findings& findings_;
};

Model read_signature_report(JsonTree& tree, const JsonValue& report, Findings& findings) {
  std::vector<Signature> signatures;
  for (const JsonValue& value : required_member(report, "signatures", "").items()) {
    signatures.push_back(ReportReader(tree, findings)
                             .read_signature(value, item_path("signatures", signatures.size())));
  }
  return {.signatures = std::move(signatures)};
}

}  // namespace

constexpr Schema kSignatureReport = {
    .name = "signature",
    .description = "tenvert's report of a model's signatures",
    .fits_json = is_signature_report,
    .model = ModelCodec{.read_json = read_signature_report},
};

}  // namespace tenvert
