#include "cli/console.h"

#include <fmt/format.h>

#include <chrono>
#include <cstdlib>
#include <mutex>

#include "base/input.h"
#include "base/output.h"
#include "base/parallel.h"
#include "base/terminal.h"
#include "base/text.h"
#include "report/hints.h"

namespace tenvert {
namespace {

using Clock = std::chrono::steady_clock;

Style standard_output;
Style standard_error;
bool reader_gone = false;

std::mutex progress_mutex;
Clock::time_point next_progress;
bool progress_shown = false;

std::string_view environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool locale_is_utf8() {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const std::string locale = lowercase(environment(name));
    if (!locale.empty())
      return locale.find("utf-8") != std::string::npos || locale.find("utf8") != std::string::npos;
  }
  return false;
}

Style style_of(int fd, std::string_view color) {
  constexpr size_t kNarrowest = 20;
  const bool terminal = is_terminal(fd);
  const bool wanted = terminal && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
  Style style = {color == "always" || (color == "auto" && wanted), locale_is_utf8()};
  if (terminal) style.width = terminal_width(fd).value_or(style.width);
  style.width = std::max<size_t>(
      kNarrowest, to_integer<uint64_t>(environment("COLUMNS")).value_or(style.width));
  return style;
}

// A failure to write to standard error cannot be reported anywhere.
void write_to_stderr(std::string_view text) {
  std::ignore = std::fwrite(text.data(), 1, text.size(), stderr);
}

void show_progress(size_t done, size_t total) {
  constexpr size_t kCells = 12;
  const std::lock_guard lock(progress_mutex);
  if (Clock::now() < next_progress) return;
  next_progress = Clock::now() + std::chrono::milliseconds(100);
  progress_shown = true;
  write_to_stderr(fmt::format("\r[{:<{}}] {:>3}%", std::string(done * kCells / total, '='), kCells,
                              done * 100 / total));
}

std::unique_lock<std::mutex> without_progress() {
  std::unique_lock lock(progress_mutex);
  if (std::exchange(progress_shown, false)) write_to_stderr(fmt::format("\r{:19}\r", ""));
  return lock;
}

}  // namespace

void set_up_console(std::string_view color) {
  standard_output = style_of(kStandardOutput, color);
  standard_error = style_of(kStandardError, color);
  if (!is_terminal(kStandardError)) return;
  next_progress = Clock::now() + std::chrono::seconds(1);
  set_progress_listener(show_progress);
}

const Style& output_style() { return standard_output; }
bool output_is_terminal() { return is_terminal(kStandardOutput); }

void stop_progress() {
  const auto lock = without_progress();
  next_progress = Clock::time_point::max();
}

void print(std::string_view text) {
  if (text.empty() || reader_gone) return;
  const auto lock = without_progress();
  try {
    write_all(kStandardOutput, text, "standard output");
  } catch (const ClosedPipe&) {
    reader_gone = true;
  }
}

bool reader_is_gone() { return reader_gone; }

void print_to_stderr(std::string_view text) {
  const auto lock = without_progress();
  write_to_stderr(text);
}

void print_usage_error(const UsageError& failure) {
  print_to_stderr(fmt::format("tenvert: {} {}\n", standard_error.paint(Color::kRed, "error:"),
                              printable(failure.what())));
  // Each hint lists a folder, so a long list of missing files gets only a few.
  static size_t hints_left = 10;
  std::string help = worded_as_help(failure.help());
  if (!failure.missing_file.empty() && hints_left > 0) {
    --hints_left;
    if (const auto meant = similar_file(failure.missing_file))
      help = "did you mean '" + *meant + "'?";
  }
  if (help.empty()) return;
  print_to_stderr(
      fmt::format("  {} {}\n", standard_error.paint(Color::kCyan, "help:"), printable(help)));
}

void print_findings(const FileResult& result) {
  if (!result.findings.empty()) print_to_stderr(render_findings(result, standard_error));
}

UsageError out_of_memory() {
  return UsageError("out of memory",
                    "large JSON and compressed files need room in TMPDIR, and tables and pictures "
                    "need memory; .npy and safetensors files need neither");
}

}  // namespace tenvert
