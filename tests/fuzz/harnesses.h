// What the targets do with a case. Each returns whether its body was sound.
#pragma once

#include "fuzz/targets.h"
#include "fuzz/whole_file.h"

namespace tenvert::fuzz {

// Readers' targets stop at the values, so that their time and their corpus go to the reader.
bool read_values(Case input, Format from);
bool inspect(Case input);
bool read_model(Case input, const Schema& schema);
bool check_as_server(Case input);
bool read_project_file(Case input);
// The body is a file, and the header picks the edits and the output's format.
bool convert_file(Case input);
// The body is options, one a line, and the header picks the file.
bool convert_with_options(Case input);

// The first byte picks one of two .proto files, and the encoding.
bool read_users_message(Case input);
// One for each such byte, which its name has after "every.".
std::vector<Sample> users_message_samples();

// Every format that can be written and read back.
std::span<const Format> round_trip_formats();
// A few small documents of all layouts, as JSON.
std::span<const std::string_view> small_documents();

// Each throws std::logic_error.
void require(bool condition, std::string_view promise, std::string_view detail = {});
void require_harmless(Bytes report);
void require_json(Bytes report);
// In the report format that the case chooses.
void report_findings(Case& input, const Findings& findings, const Input& file);

// A few bytes may rightly describe gigabytes.
bool is_small(const Shape& shape);
bool is_small(const std::vector<Leaf>& tensors);

}  // namespace tenvert::fuzz
