#include "cli/operands.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/folders.h"

namespace tenvert {
namespace {

struct OperandParts {
  Text name;
  std::string path;
  bool is_bytes = false;
};

// A file that exists wins over reading its name as NAME=FILE.
OperandParts split_operand(const std::string& word) {
  const size_t equals = word.find('=');
  if (equals == 0 || equals == std::string::npos || path_exists(word)) return {std::nullopt, word};
  const std::string path = word.substr(equals + 1);
  const bool is_bytes = path.starts_with('@') && !path_exists(path);
  return {word.substr(0, equals), path.substr(is_bytes ? 1 : 0), is_bytes};
}

// A `bytes` vector with an element for each file.
Source::Read read_bytes(const std::shared_ptr<std::vector<SharedBytes>>& contents) {
  return [contents](Access, Findings& findings, const EntryVisitor& visit) {
    std::vector<Bytes> elements;
    for (const SharedBytes& content : *contents) elements.push_back(content.view);
    const auto type = TensorType::vector(DType::kBytes, elements.size());
    visit({{{Tensor::of_text(type, std::move(elements), contents)}}}, findings);
  };
}

}  // namespace

std::string operand_path(const std::string& word) { return split_operand(word).path; }

std::string stem_of(const std::string& path) {
  return path == "-" ? "tensor" : std::filesystem::path(without_compression(path)).stem().string();
}

Operands::Operands(const Texts& words, const ReadOptions& options) {
  // A named operand becomes a field of the user's message, so it is not read as that message.
  ReadOptions of_named = options;
  of_named.message.reset();
  std::map<std::string, std::shared_ptr<std::vector<SharedBytes>>> bytes_by_name;
  for (const std::string& word : words) {
    const auto [name, path, is_bytes] = split_operand(word);
    InputFile& file =
        is_bytes ? files_.emplace_back(path) : files_.emplace_back(path, name ? of_named : options);
    if (is_bytes) {
      auto& contents = bytes_by_name[*name];
      if (!contents) contents = std::make_shared<std::vector<SharedBytes>>();
      contents->push_back(file.content());
      if (contents->size() > 1) continue;
      file.source.read = read_bytes(contents);
    }
    operands_.push_back({name, stem_of(path), &file.source, &file.findings});
  }
}

bool Operands::are_identified() const {
  return std::ranges::none_of(files_,
                              [](const InputFile& file) { return file.failure().has_value(); }) &&
         std::ranges::all_of(
             operands_, [](const Operand& operand) { return operand.source->read != nullptr; });
}

}  // namespace tenvert
