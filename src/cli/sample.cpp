#include "models/sample.h"

#include "base/text.h"
#include "cli/bulk.h"
#include "cli/model_file.h"
#include "cli/shared_options.h"
#include "formats/table.h"
#include "models/signature_check.h"
#include "ops/edit/slice.h"
#include "pipeline/assignments.h"
#include "pipeline/document_folder.h"
#include "pipeline/examples.h"
#include "pipeline/folder_output.h"
#include "pipeline/for_server.h"
#include "servers/request.h"
#include "servers/rules.h"

namespace tenvert {
namespace {

SampleEncoders sample_encoders(Findings& findings) {
  return {
      [&](const Tensor& pixels) {
        return emit_to_string(
            encode({{.root = {pixels}}}, {{find_schema("png"), Encoding::kOwn}}, findings));
      },
      [&](Struct columns) { return serialize_examples({.root = {std::move(columns)}}, findings); }};
}

// Parses the sampled Examples back into rows, for a format whose rows are Examples.
Node example_rows(const Document& request, Format format) {
  const Leaf serialized = leaves(request.root).at(0);
  Node rows = parse_examples(serialized.tensor, serialized.place);
  if (format.schema != &example_schema() || holds_several_calls(format)) return rows;
  if (serialized.tensor.count() != 1) {
    throw UsageError("this format holds one Example", "write a batch with -o FILE.tfrecord");
  }
  transform_tensors(rows, "",
                    [](const Tensor& column, const Place&) { return column.flattened(); });
  return rows;
}

void require_list_format(Format format) {
  if (holds_several_calls(format) || format.encoding == Encoding::kJson ||
      format.encoding == Encoding::kProtojson || format.schema->role == Role::kData)
    return;
  const auto in = [&](Encoding encoding) {
    return Option{Flag::kTo, name_of(Format{format.schema, encoding})};
  };
  throw UsageError(
      name_of(format) + " holds one request, and --count asks for more",
      Hint("write a list with {}, or a file for each with {}",
           in(format.schema->has(Encoding::kDelimited) ? Encoding::kDelimited : Encoding::kJsonl),
           Option{Flag::kOutput, "DIR/"}));
}

void require_own_dtypes(const Findings& findings) {
  if (std::ranges::count(findings.all(), Rule::kWidened, &Finding::rule) == 0) return;
  refuse(Rule::kDtypeMismatch, {}, "the model would refuse the wider dtype",
         "choose another format with --to");
}

Emitter checked(const Emitter& emit, const Checks& checks, Format format, Findings& findings) {
  require_own_dtypes(findings);
  if (checks.server == nullptr || findings.has_errors()) return emit;
  return checked_for_server(checks, emit, format, findings);
}

// Makes the requests, and passes each to a callback.
using Requests = std::function<void(const std::function<void(Entry)>&)>;

struct SampleCommandOptions {
  Texts models;
  WritingOptions writing;
  ProtoOptions proto;
  Text signature_name, server;
  Texts dims;
  Texts shapes;
  Texts ranges;
  Texts ignore;
  uint64_t count = 1;
  uint64_t seed = 0;

  void define(const Parser& parser) {
    parser.operands(models, "MODEL", "Anything that `tenvert signature` reads",
                    Parser::Count::kOne);
    writing.define(parser);
    proto.define(parser);
    parser.heading("Model");
    define_signature_name(parser, signature_name);
    define_server(parser, server);
    parser.value("--ignore", ignore, "RULE", "Pass over unknown-field in a config");
    parser.heading("Sample");
    parser.value("--dim", dims, "NAME=N", "The size of a named dimension, or of 'batch'");
    parser.value("--shape", shapes, "NAME=SIZES", "The shape of one input, such as x=2,3");
    parser.value("--range", ranges, "RANGE", "Values within [NAME:]LO..HI, such as ids:0..30521");
    parser.number("--count", count, "Make so many different requests");
    parser.number("--seed", seed, "The seed of the values");
  }

  SampleOptions parse_sampling() const {
    if (count == 0) throw UsageError("--count cannot be 0", "give 1 or more");
    SampleOptions options = {.count = count, .seed = seed};
    for (const std::string& text : ranges) options.ranges.push_back(PathBounds::parse(text));
    for (const std::string& text : dims) {
      const size_t equals = text.rfind('=');
      const int64_t size = to_integer<int64_t>(text.substr(equals + 1)).value_or(-1);
      if (equals == std::string::npos || size < 0) {
        throw UsageError("--dim takes NAME=N, found " + quote(text),
                         "write it as in --dim batch=4");
      }
      options.sizes[text.substr(0, equals)] = size;
    }
    for (const std::string& text : shapes) {
      const size_t equals = text.rfind('=');
      if (equals == std::string::npos || text.find('-', equals) != std::string::npos) {
        throw UsageError("--shape takes NAME=SIZES, found " + quote(text),
                         "state every size, as in --shape x=2,3");
      }
      options.shapes[text.substr(0, equals)] = parse_sizes(text.substr(equals + 1), "--shape");
    }
    return options;
  }

  // With --count or --server, a folder gets a file for each request, unless a file holds only one
  // tensor.
  bool numbers_files(Format format) const {
    return (count > 1 || server) &&
           (format.schema == nullptr || format.schema->capabilities.layout != Layout::kTensor);
  }

  void write_file(const Requests& requests, const Checks& checks, const Target& target,
                  Findings& findings) const {
    const auto list = ListWriter::make(target, count > 1);
    requests([&](Entry entry) { list->add(std::move(entry), findings); });
    const Emitter emit = checked(list->finish(findings), checks, target.format, findings);
    if (!findings.has_errors()) writing.deliver(emit);
  }

  void write_requests(const Requests& requests, const Checks& checks, Target& target,
                      Findings& findings) const {
    DocumentFolder folder(writing.path(), {});
    target.options.on_header_length = [&](size_t size) { folder.note_header_length(size); };
    requests([&](Entry entry) {
      const std::string stem = fmt::format("{:05}", entry.index.value_or(0));
      const Emitter emit =
          checked(encode(std::move(entry), target, findings), checks, target.format, findings);
      if (!findings.has_errors()) folder.add(stem, target.format, emit);
    });
    if (findings.has_errors()) return;
    folder.warn_of_stale_files(findings);
    folder.commit();
    print_header_lengths(folder);
  }

  void write_tensors(const Requests& requests, const Target& target, Findings& findings) const {
    FolderOutput folder(writing.path());
    requests([&](Entry entry) { folder.add(std::move(entry), target, findings); });
    folder.warn_of_stale_files(target.format, findings);
    require_own_dtypes(findings);
    if (!findings.has_errors()) folder.write();
  }

  void write_sample(const Model& model, Target target, Findings& findings) const {
    Checks checks = {.server = server ? find_server(*server) : nullptr};
    const bool by_name = checks.calls_by_name(model);
    checks.names_signature = by_name;
    // MLflow's own body holds every type of column, and MLServer takes it too.
    const Schema* const mlflow = find_schema("mlflow");
    if (model.signatures[0].is_mlflow() && target.format.schema == nullptr &&
        mlflow->has(target.format.encoding.value()) &&
        (!server || supports(*checks.server, *mlflow, false)))
      target.format.schema = mlflow;
    checks.expected = {choose_signature(model, signature_name), {}, model.name};
    Signature& signature = checks.expected->usual;
    if (server) choose_server_schema(checks, target, {});
    target.format =
        complete_schema(target.format, find_schema(by_name ? "tf-request" : "oip-request"));
    target.adaptation.selected = true;
    target.adaptation.expected = checks.expectation();
    const Schema& schema = target.format.schema->document_schema();
    if (count > 1 && !writing.is_folder()) require_list_format(target.format);
    if (server && needs_every_input(*checks.server, target.format)) {
      for (TensorSpec& input : signature.inputs) input.optional = false;
    }
    const Assignments assignments(writing.set, target.format);
    const auto request_of = [&](Document document) {
      if (by_name && signature.name != kDefaultSignature &&
          schema.capabilities.fields.contains(FieldKind::kSignatureName)) {
        document.set_field(FieldKind::kSignatureName, "signature_name", signature.name);
      }
      assignments.apply(document, findings);
      check_signature(document, as_sent_in(schema, *checks.expected), findings);
      if (schema.holds_examples && signature.examples_input() != nullptr)
        document.root = example_rows(document, target.format);
      if (server) address_to_server(checks, document, target, findings);
      return document;
    };
    const auto sample = [&](const std::function<void(Entry)>& take) {
      make_samples(signature, schema.role, parse_sampling(), sample_encoders(findings), findings,
                   [&](Document document, size_t index) {
                     take({.document = request_of(std::move(document)),
                           .index = count > 1 ? std::optional(index) : std::nullopt});
                   });
    };
    if (!writing.is_folder()) return write_file(sample, checks, target, findings);
    numbers_files(target.format) ? write_requests(sample, checks, target, findings)
                                 : write_tensors(sample, target, findings);
  }

  Exit run() const {
    const auto message = proto.load(Role::kRequest);
    const Target target = writing.parse(message.get(), server.has_value());
    if (writing.is_folder() && !numbers_files(target.format))
      writing.require_no_request(server.has_value(), target.format);
    const EnumSet<Rule> ignored = parse_rules(ignore);
    InputFile file = open_model(models.at(0), ignored);
    file.attempt_if_usable([&] { write_sample(file.model.value(), target, file.findings); });
    file.print_all();
    return file.status();
  }
};

}  // namespace

constexpr Command kSampleCommand = {"sample", "Make a request that fits a model",
                                    "tenvert sample model.onnx --dim batch=4 --to oip-request\n"
                                    "tenvert sample models/ranker -o tf_serving_warmup_requests\n",
                                    define_with<SampleCommandOptions>,
                                    "--output --to --server --dim --range --count --seed"};

}  // namespace tenvert
