#include "report/hints.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "base/overloaded.h"
#include "base/text.h"
#include "report/style.h"

namespace tenvert {
namespace {

constexpr auto kSpellings = std::to_array<std::pair<Flag, std::string_view>>({
    {Flag::kBatchSize, "--batch-size"},
    {Flag::kCast, "--cast"},
    {Flag::kChannels, "--channels"},
    {Flag::kConcat, "--concat"},
    {Flag::kConfigOnly, "--config-only"},
    {Flag::kCount, "--count"},
    {Flag::kCrop, "--crop"},
    {Flag::kDecode, "--decode"},
    {Flag::kDequantize, "--dequantize"},
    {Flag::kDivide, "--divide"},
    {Flag::kDtype, "--dtype"},
    {Flag::kEach, "--each"},
    {Flag::kEmptyRows, "--empty-rows"},
    {Flag::kExamples, "--examples"},
    {Flag::kExclude, "--exclude"},
    {Flag::kExpect, "--expect"},
    {Flag::kFilter, "--filter"},
    {Flag::kFinite, "--finite"},
    {Flag::kFrom, "--from"},
    {Flag::kHeader, "--header"},
    {Flag::kIgnore, "--ignore"},
    {Flag::kIgnoreDtype, "--ignore-dtype"},
    {Flag::kInclude, "--include"},
    {Flag::kLossy, "--lossy"},
    {Flag::kMaxRelL2, "--max-rel-l2"},
    {Flag::kMaxSize, "--max-size"},
    {Flag::kOutput, "-o"},
    {Flag::kProto, "--proto"},
    {Flag::kProtoPath, "--proto-path"},
    {Flag::kRange, "--range"},
    {Flag::kRename, "--rename"},
    {Flag::kReshape, "--reshape"},
    {Flag::kResize, "--resize"},
    {Flag::kSelect, "--select"},
    {Flag::kServer, "--server"},
    {Flag::kSet, "--set"},
    {Flag::kShape, "--shape"},
    {Flag::kSide, "--side"},
    {Flag::kSignature, "--signature"},
    {Flag::kSignatureName, "--signature-name"},
    {Flag::kSlice, "--slice"},
    {Flag::kSqueeze, "--squeeze"},
    {Flag::kStack, "--stack"},
    {Flag::kSubtract, "--subtract"},
    {Flag::kTo, "--to"},
    {Flag::kTranspose, "--transpose"},
    {Flag::kType, "--type"},
    {Flag::kValues, "--values"},
});

CommandFinder find_command;
std::mutex find_command_mutex;

bool is_plain_in_shell(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
         std::string_view("_-+=.,:/@").find(c) != std::string_view::npos;
}

std::string in_quotes(std::string_view word) {
  // Reports escape what a terminal would act on, so such a word needs the shell's own escapes.
  const bool needs_escapes = printable(" x" + std::string(word)).substr(2) != word;
  std::string text = needs_escapes ? "$'" : "'";
  for (const char c : word) {
    if (needs_escapes && !is_plain_in_shell(c)) {
      text += fmt::format("\\x{:02x}", static_cast<uint8_t>(c));
    } else {
      text += c == '\'' ? R"('\'')" : std::string(1, c);
    }
  }
  return text + '\'';
}

std::string shell_word(std::string_view word) {
  // zsh expands a leading =, and GitHub's runner takes :: for a command.
  const bool is_plain = !word.empty() && word[0] != '=' && word.find("::") == std::string::npos &&
                        std::ranges::all_of(word, is_plain_in_shell);
  return is_plain ? std::string(word) : in_quotes(word);
}

std::string typed_form(const Option& option) {
  const std::string_view flag = spelling_of(option.flag);
  if (!option.value) return std::string(flag);
  // A path stands in quotes here as it does in messages.
  const bool is_path =
      option.flag == Flag::kSelect || option.flag == Flag::kExclude || option.flag == Flag::kRename;
  return fmt::format("{}{}{}", flag, option.value->starts_with('-') ? '=' : ' ',
                     is_path ? in_quotes(*option.value) : shell_word(*option.value));
}

}  // namespace

std::string_view spelling_of(Flag flag) {
  return std::ranges::find(kSpellings, flag, &std::pair<Flag, std::string_view>::first)->second;
}

std::string worded(const Hint& hint) {
  std::string text;
  for (const Hint::Piece& piece : hint.pieces()) {
    text += std::visit(Overloaded{[](const std::string& prose) { return prose; },
                                  [](const Option& option) { return typed_form(option); },
                                  [](const ShellWord& word) { return shell_word(word.text); }},
                       piece);
  }
  return text;
}

void set_command_finder(CommandFinder finder) { find_command = std::move(finder); }

std::string place_of_option(std::string_view command) {
  return command == "check" ? "a key in tenvert.yaml, without its dashes"
                            : fmt::format("an option of `tenvert {}`", command);
}

std::string worded_as_help(const Hint& hint) {
  const auto mentions = [&](const std::string& command) {
    return std::ranges::any_of(hint.pieces(), [&](const Hint::Piece& piece) {
      const auto* const prose = std::get_if<std::string>(&piece);
      return prose != nullptr && prose->find(command) != std::string::npos;
    });
  };
  for (const Hint::Piece& piece : hint.pieces()) {
    const auto* const option = std::get_if<Option>(&piece);
    if (option == nullptr || !find_command) continue;
    const std::scoped_lock lock(find_command_mutex);
    const std::string command = find_command(option->flag);
    if (command.empty() || mentions(command)) continue;
    return fmt::format("{} ({} is {})", worded(hint), spelling_of(option->flag),
                       place_of_option(command));
  }
  return worded(hint);
}

}  // namespace tenvert
