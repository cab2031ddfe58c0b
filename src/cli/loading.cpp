#include "cli/loading.h"

#include <filesystem>

#include "base/text.h"
#include "cli/console.h"
#include "formats/models.h"
#include "formats/table.h"
#include "ops/slice.h"

namespace tenvert {

ReadOptions read_options(const Arguments& arguments) {
  ReadOptions options;
  if (arguments.from) options.from = parse_format(*arguments.from);
  if (arguments.dtype) options.dtype = parse_dtype(*arguments.dtype);
  if (arguments.shape) options.shape = parse_sizes(*arguments.shape, "--shape");
  if (options.shape && std::ranges::count(*options.shape, -1) > 0) {
    throw Failure("--shape states every size", "leave it out, and use --reshape, which takes -1");
  }
  if (std::ranges::count(arguments.operands, "-") > 1)
    throw Failure("standard input can be read only once");
  return options;
}

Loaded::Loaded(const std::string& path, const ReadOptions& options, EnumSet<Rule> ignored)
    : findings(ignored), input_{path} {
  attempt([&] {
    std::error_code ignored_error;
    const bool may_be_model = options.models && std::filesystem::is_directory(path, ignored_error);
    const auto model_file = may_be_model ? find_model_file(path) : path;
    if (!model_file) {
      throw Failure(quote(path) + " is a folder with no model in it",
                    "a model's folder holds saved_model.pb, config.pbtxt or model.onnx, or "
                    "numbered versions that do");
    }
    input_ = open_input(*model_file);
    reading = read_file(input_, options, findings);
  });
}

void Loaded::attempt(const std::function<void()>& step) {
  try {
    if (usable()) findings.attempt(step);
  } catch (const Failure& failure) {
    failure_ = failure;
  } catch (const std::bad_alloc&) {
    failure_ = Failure(std::string(out_of_memory().what()) + " on " + quote(path()),
                       out_of_memory().help());
  }
}

Verdict Loaded::verdict(bool strict) const {
  return {path(), reading.model ? std::string(reading.model->format) : name_of(reading.format),
          locate(findings, input_.bytes()), status(strict) == Exit::kDone,
          failure_ ? failure_->what() : ""};
}

Exit Loaded::status(bool strict) const {
  if (failure_) return Exit::kTrouble;
  return findings.passes(strict) ? Exit::kDone : Exit::kInvalid;
}

void Loaded::print_trouble() const {
  if (failure_) print_failure(*failure_);
}

void Loaded::print_all() const {
  print_findings(verdict());
  print_trouble();
}

Loaded load_model(const std::string& path) {
  Loaded file(path, {.verify = false, .models = true});
  file.attempt([&] {
    if (file.reading.model) return;
    refuse(Rule::kUnknownFormat, {}, "this is " + name_of(file.reading.format) + ", not a model",
           "a model is a SavedModel, an ONNX model, a Triton config, a server's metadata or a "
           "signature report");
  });
  return file;
}

}  // namespace tenvert
