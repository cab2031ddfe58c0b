#include "formats/common/bundle_files.h"

#include <fmt/format.h>
#include <google/protobuf/io/tokenizer.h>

#include "base/glob.h"
#include "base/text.h"
#include "containers/sorted_table.h"
#include "encoding/proto/wire.h"
#include "findings/finding.h"

namespace tenvert::tf {

std::optional<std::string> index_of_data_file(std::string_view path) {
  const size_t dot = path.rfind(".data-");
  if (dot == std::string_view::npos ||
      !matches_glob(R"(.data-?????-of-?????)", std::string(path.substr(dot))))
    return std::nullopt;
  return std::string(path.substr(0, dot)).append(kIndexEnding);
}

std::optional<std::string> data_file_ending(const Input& index) {
  std::optional<std::string> ending;
  Findings().attempt([&] {
    SortedTable table = read_sorted_table(index.content, true);
    if (const auto count = WireReader(table[""].view).next())
      ending = fmt::format("-of-{:05}", count->varint);
  });
  return ending;
}

std::optional<std::string> latest_checkpoint(Bytes state) {
  constexpr std::string_view kKey = "model_checkpoint_path:";
  for (const Bytes line : split(state.substr(0, 4096), '\n')) {
    if (!line.starts_with(kKey)) continue;
    const std::string literal(trim(line.substr(kKey.size())));
    if (!literal.starts_with('"') && !literal.starts_with('\'')) break;
    std::string prefix;
    google::protobuf::io::Tokenizer::ParseString(literal, &prefix);
    // The folders in the prefix are those of the machine that trained the model.
    return prefix.substr(prefix.find_last_of("/\\") + 1);
  }
  return std::nullopt;
}

}  // namespace tenvert::tf
