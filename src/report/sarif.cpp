#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "encoding/json/writer.h"
#include "report/validation.h"

namespace tenvert {
namespace {

std::string as_uri(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain =
        absl::ascii_isalnum(byte) || std::string_view("/-._~").find(c) != std::string_view::npos;
    uri += is_plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

void write_text(JsonWriter& json, std::string_view key, std::string_view text) {
  json.key(key).object([&] { json.key("text").string(text); });
}

void write_driver(JsonWriter& json) {
  json.key("name").string("tenvert");
  json.key("version").string(TENVERT_VERSION);
  json.key("rules").array([&] {
    for (const RuleInfo& rule : all_rules()) {
      json.object([&] {
        json.key("id").string(rule.id);
        write_text(json, "shortDescription", rule.summary);
        write_text(json, "fullDescription", rule.reason);
        write_text(json, "help",
                   fmt::format("{} For an example, run: tenvert explain {}", rule.reason, rule.id));
      });
    }
  });
}

// `line` and `column` are 0 where they are not known.
void write_location(JsonWriter& json, const std::string& file, size_t line, size_t column) {
  const auto write_place = [&] {
    json.key("artifactLocation").object([&] {
      json.key("uri").string(as_uri(repository_path(file)));
    });
    // Code scanning shows no result without a line, even in a binary file.
    json.key("region").object([&] {
      json.key("startLine").number(std::max<size_t>(line, 1));
      if (column != 0) json.key("startColumn").number(column);
    });
  };
  json.key("locations").array([&] {
    json.object([&] { json.key("physicalLocation").object(write_place); });
  });
}

void write_result(JsonWriter& json, const std::string& file, const LocatedFinding& located) {
  json.key("ruleId").string(located.rule());
  json.key("level").string(located.severity());
  write_text(json, "message", located.full_message());
  write_location(json, file, located.line, located.column);
}

void write_invocation(JsonWriter& json, const RunResult& run) {
  json.key("executionSuccessful").boolean(run.checked() == run.results.size());
  json.key("toolExecutionNotifications").array([&] {
    for (const FileResult& result : run.results) {
      if (result.failure.empty()) continue;
      json.object([&] {
        json.key("level").string("error");
        write_text(json, "message", result.failure);
        if (result.failure_line != 0) write_location(json, result.file, result.failure_line, 0);
      });
    }
  });
}

void write_run(JsonWriter& json, const RunResult& run) {
  json.key("tool").object([&] { json.key("driver").object([&] { write_driver(json); }); });
  json.key("invocations").array([&] { json.object([&] { write_invocation(json, run); }); });
  json.key("columnKind").string("unicodeCodePoints");
  json.key("results").array([&] {
    for (const FileResult& result : run.results) {
      for (const LocatedFinding& located : result.findings)
        json.object([&] { write_result(json, result.file, located); });
    }
  });
}

}  // namespace

std::string render_sarif(const RunResult& run, const Style& /*style*/) {
  return report_line([&](JsonWriter& json) {
    json.key("$schema").string("https://json.schemastore.org/sarif-2.1.0.json");
    json.key("version").string("2.1.0");
    json.key("runs").array([&] { json.object([&] { write_run(json, run); }); });
  });
}

}  // namespace tenvert
