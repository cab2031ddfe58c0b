#include <fmt/format.h>

#include <filesystem>

#include "base/text.h"
#include "cli/checks.h"
#include "cli/console.h"
#include "cli/loading.h"
#include "cli/writing.h"
#include "formats/merge.h"
#include "formats/schema.h"
#include "formats/table.h"
#include "formats/write.h"
#include "ops/cast.h"
#include "ops/select.h"
#include "ops/slice.h"

namespace tenvert {
namespace {

namespace fs = std::filesystem;

// --slice, --reshape and --cast, in that order.
class Edits {
 public:
  explicit Edits(const Arguments& arguments)
      : rounding_(arguments.lossy ? Rounding::kAllowed : Rounding::kRefused),
        selected_(!arguments.select.empty()) {
    if (arguments.slice) slice_.emplace(*arguments.slice);
    if (arguments.reshape) shape_ = parse_sizes(*arguments.reshape, "--reshape");
    if (arguments.cast) dtype_ = parse_dtype(*arguments.cast);
  }

  void apply(Contents& contents, Findings& findings) const {
    if (!slice_ && !shape_ && !dtype_) return;
    const auto edit = [&](Tensor tensor, const Place& place) {
      findings.attempt([&] {
        if (slice_) tensor = slice_->apply(tensor, place);
        if (shape_) tensor = reshaped(tensor, *shape_, place);
        if (dtype_) tensor = cast(tensor, *dtype_, rounding_, place);
      });
      return tensor;
    };
    for (size_t i = 0; i < contents.documents.size(); ++i) {
      Document& document = contents.documents[i];
      document.edited = true;
      transform_tensors(document.root, contents.root_path(i), edit);
      // Parameters are edited only where --select has asked for them.
      if (document.parameters && selected_)
        transform_tensors(*document.parameters, member_path(contents.prefix(i), "parameters"),
                          edit);
    }
  }

 private:
  std::optional<Slice> slice_;
  std::optional<Shape> shape_;
  std::optional<DType> dtype_;
  Rounding rounding_;
  bool selected_;
};

// A file that exists wins over reading its name as NAME=FILE.
std::pair<std::optional<std::string>, std::string> split_operand(const std::string& operand) {
  const size_t equals = operand.find('=');
  std::error_code ignored;
  if (equals == 0 || equals == std::string::npos || fs::exists(operand, ignored))
    return {std::nullopt, operand};
  return {operand.substr(0, equals), operand.substr(equals + 1)};
}

// Someone who gives these for a file that states its own expects a change that would not happen.
void reject_unused_hints(const ReadOptions& options, const Contents& contents) {
  if (!options.dtype && !options.shape) return;
  const std::vector<Leaf> tensors = leaves(contents.tree());
  const auto none_has = [&](auto has) {
    return !tensors.empty() && std::ranges::none_of(tensors, has, &Leaf::tensor);
  };
  const auto has_dtype = [&](const Tensor& tensor) { return tensor.dtype() == options.dtype; };
  const auto is_number = [](const Tensor& tensor) {
    return !is_text(tensor.dtype()) && tensor.dtype() != DType::kBool;
  };
  if (options.dtype && options.expected == nullptr && none_has(has_dtype) && !none_has(is_number)) {
    throw Failure(fmt::format("--dtype {} does not apply here: the input is read as {}",
                              name_of(*options.dtype), name_of(tensors[0].tensor.dtype())),
                  fmt::format("to change it, use --cast {}", name_of(*options.dtype)));
  }
  if (options.shape &&
      none_has([&](const Tensor& tensor) { return tensor.shape() == options.shape; })) {
    throw Failure("--shape is for one tensor that states none, and this has shape " +
                      format_shape(tensors[0].tensor.shape()),
                  "to change it, use --reshape");
  }
}

class Conversion {
 public:
  explicit Conversion(const Arguments& arguments)
      : arguments_(arguments),
        format_(output_format(arguments)),
        edits_(arguments),
        checks_(arguments),
        options_(read_options(arguments)) {
    // Numbers that are about to be edited are not yet what the model takes.
    options_.expected = arguments.cast ? nullptr : checks_.expected();
    if (const Schema* const target = format_.schema) {
      options_.keep_lists = target->capacity.holds == Holds::kTree && target->message;
      options_.as_rows = target->json && !target->json->rows_key.empty();
    }
  }

  Exit run() {
    Exit status = Exit::kDone;
    for (const std::string& operand : arguments_.operands) {
      const auto [name, path] = split_operand(operand);
      Loaded& file = files_.emplace_back(path, options_);
      sources_.push_back({name, path == "-" ? "tensor" : fs::path(path).stem().string(),
                          std::move(file.reading.contents)});
      status = std::max(status, file.status(arguments_.strict));
    }
    // With several inputs, later findings are about what is made of them all.
    Findings combined;
    if (status == Exit::kDone) {
      Findings& findings = files_.size() == 1 ? files_[0].findings : combined;
      findings.attempt([&] { convert(findings); });
      if (!findings.passes(arguments_.strict)) status = Exit::kInvalid;
    }
    for (const Loaded& file : files_) file.print_all();
    print_findings(
        {arguments_.output == "-" ? "<stdout>" : arguments_.output, "", locate(combined, {})});
    return status;
  }

 private:
  void convert(Findings& findings) {
    const Schema* const first = files_[0].reading.format.schema;
    const bool alike = std::ranges::all_of(
        files_, [&](const Loaded& file) { return file.reading.format.schema == first; });
    const Format format = complete_schema(format_, alike ? first : nullptr);
    WriteOptions options = write_options(arguments_, format);
    options.expected = checks_.expected();
    if (is_utf8(sources_[0].stem)) options.default_name = sources_[0].stem;

    Contents contents = merge(std::move(sources_), format, findings);
    reject_unused_hints(options_, contents);
    if (!arguments_.select.empty()) {
      const PathSet paths = select_paths(std::array{contents.tree()}, arguments_.select);
      contents = keep_paths(std::move(contents), paths);
    }
    edits_.apply(contents, findings);
    for (const std::string& assignment : arguments_.set)
      set_field(contents, *format.schema, assignment);
    if (findings.has_errors()) return;
    // Tensors from a file of data become what the output is.
    for (Document& document : contents.documents) {
      if (document.role == Role::kData) document.role = format.schema->role;
    }
    checks_.check_tensors(contents, findings);
    if (findings.has_errors()) return;

    const Contents measured = arguments_.max_size ? contents : Contents();
    const Emitter emit = prepare_output(std::move(contents), format, options, findings);
    if (findings.has_errors()) return;
    checks_.check_size(
        measured, format, [&] { return emitted_size(emit); }, findings);
    if (findings.passes(arguments_.strict)) deliver(arguments_, emit);
  }

  const Arguments& arguments_;
  const Format format_;
  const Edits edits_;
  const Checks checks_;
  ReadOptions options_;
  std::vector<Loaded> files_;
  std::vector<Source> sources_;
};

}  // namespace

Exit convert_command(const Arguments& arguments) { return Conversion(arguments).run(); }

}  // namespace tenvert
