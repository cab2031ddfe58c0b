#pragma once

#include "base/usage_error.h"
#include "report/file_result.h"

namespace tenvert {

// Standard output and standard error: their styles, and a progress bar for long work.
void set_up_console(std::string_view color);
const Style& output_style();
bool output_is_terminal();

// Call this before writing to the terminal by another way than print().
void stop_progress();

// After the pipe has closed, text is dropped, so that the exit status still gives the verdict.
void print(std::string_view text);
bool reader_is_gone();

void print_to_stderr(std::string_view text);
void print_usage_error(const UsageError& failure);
void print_findings(const FileResult& result);

UsageError out_of_memory();

}  // namespace tenvert
