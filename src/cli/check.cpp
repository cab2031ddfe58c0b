#include <filesystem>

#include "base/folders.h"
#include "base/usage_error.h"
#include "cli/console.h"
#include "cli/model_checks.h"
#include "cli/project_file.h"
#include "encoding/json/writer.h"

namespace tenvert {
namespace {

constexpr const char* kProjectFile = "tenvert.yaml";

void write_texts(JsonWriter& json, std::string_view key, std::span<const std::string_view> texts) {
  json.key(key).array([&] {
    for (const std::string_view text : texts) json.string(text);
  });
}

void write_value_schema(JsonWriter& json, const OptionInfo& key) {
  if (key.value.empty() || key.value == "YES|NO") return void(json.key("type").string("boolean"));
  // Formats and dtypes have other spellings too.
  const bool is_closed = !key.choices.empty() && key.value != "FORMAT" && key.value != "DTYPE";
  if (is_closed) write_texts(json, "enum", key.choices);
  write_texts(json, "type", std::array<std::string_view, 2>{"string", "number"});
}

void write_key_schema(JsonWriter& json, const OptionInfo& key) {
  json.key("description").string(key.description);
  if (!key.is_repeatable && key.names[0] != "shape") return write_value_schema(json, key);
  json.key("anyOf").array([&] {
    json.object([&] { write_value_schema(json, key); });
    json.object([&] {
      json.key("type").string("array");
      json.key("items").object([&] { write_value_schema(json, key); });
    });
  });
}

void write_closed_object(JsonWriter& json, const std::function<void()>& write_properties) {
  json.key("type").string("object");
  json.key("additionalProperties").boolean(false);
  json.key("properties").object(write_properties);
}

void write_project_schema(JsonWriter& json) {
  const auto write_keys = [&] {
    for (const OptionInfo& key : project_keys())
      json.key(key.names[0]).object([&] { write_key_schema(json, key); });
  };
  json.key("$schema").string("http://json-schema.org/draft-07/schema#");
  json.key("title").string(kProjectFile);
  write_texts(json, "required", std::array<std::string_view, 1>{"checks"});
  write_closed_object(json, [&] {
    json.key("checks").object([&] {
      json.key("type").string("array");
      json.key("minItems").number(size_t{1});
      json.key("items").object([&] { write_closed_object(json, write_keys); });
    });
  });
}

void run_check(const std::string& project_file, const ProjectCheck& check, Report& report) {
  const Validation& validation = check.validation;
  const size_t before = report.size();
  try {
    if (check.against) {
      const CheckingOptions& model = validation.checking;
      report.add(validation.apply_fails_with(check_against(model.signature.value(), *check.against,
                                                           model.signature_name,
                                                           validation.ignored(), model.strict)));
    }
    const bool has_golden = check.golden.golden.has_value();
    // Comparing reads the files already, and only the comparison can find that they differ.
    const bool validates =
        !has_golden || (validation.fails_with != Rule::kDiffers &&
                        (validation.has_file_checks() || validation.checking.signature ||
                         validation.model_repository));
    if (has_golden) check.golden.run(validation, report);
    if (validates) validation.run(report);
    report.require_results_since(before);
  } catch (const UsageError& failure) {
    // The other checks still run.
    const ProjectError placed(project_file, check.line, failure);
    print_usage_error(placed);
    report.add(placed.result());
  }
}

// Looks in the working folder, and then in each folder above it.
std::string find_project_file() {
  std::filesystem::path up;
  for (auto folder = std::filesystem::current_path();; folder = folder.parent_path(), up /= "..") {
    if (path_exists(folder / kProjectFile)) return up / kProjectFile;
    if (!folder.has_relative_path()) break;
  }
  throw UsageError("there is no tenvert.yaml here or in a folder above",
                   "write one as in `tenvert check --help`, or give its path");
}

struct CheckOptions {
  Texts files;
  ReportOptions report;
  bool schema = false;

  void define(const Parser& parser) {
    parser.operands(files, "FILE",
                    "Project files, or their folders; by default, the nearest tenvert.yaml",
                    Parser::Count::kAny);
    report.define(parser);
    parser.flag("--schema", schema, "Print the JSON Schema of a project file, for editors");
  }

  Exit run() const {
    if (schema) {
      print(report_line(write_project_schema));
      return Exit::kDone;
    }
    return Report::make(report, files.empty() ? kProjectFile : files[0], [&](Report& all) {
      for (const std::filesystem::path named : files.empty() ? Texts{find_project_file()} : files) {
        const std::string path = is_folder(named) ? named / kProjectFile : named;
        for (const ProjectCheck& check : read_project(open_input(path)))
          run_check(path, check, all);
      }
    });
  }
};

}  // namespace

constexpr Command kCheckCommand = {
    "check",
    "Run the checks of a project file",
    "tenvert check\n"
    "tenvert check tenvert.yaml --report github\n"
    "tenvert check --schema > tenvert.schema.json\n",
    define_with<CheckOptions>,
    "--report --json --schema",
    "\n"
    "  # tenvert.yaml; a check also takes the long options of validate\n"
    "  checks:\n"
    "    - files: [requests/**/*.json]\n"
    "      signature: models/ranker\n"
    "      server: tf-serving\n"};

}  // namespace tenvert
