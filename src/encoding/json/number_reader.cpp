#include "encoding/json/number_reader.h"

#include <vector>

#include "base/isa.h"
#include "base/parallel.h"
#include "encoding/json/decimal_runs.h"
#include "encoding/json/quick_number.h"
#include "encoding/json/syntax.h"

namespace tenvert {
namespace {

// A piece of work: some whole cells, or the part of one run between two cuts.
struct Task {
  std::span<const JsonValue> cells;
  size_t first_element;
  std::optional<size_t> part;
};

struct Outcome {
  Remarks remarks;
  std::optional<Finding> syntax;
};

struct Request {
  DType dtype;
  bool allow_quotes;
  Bytes file;
  char* out;  // null: only check
};

size_t elements_in(const JsonValue& cell) { return cell.is_run() ? cell.run().count : 1; }

std::vector<Task> plan(std::span<const JsonValue> cells) {
  constexpr size_t kBatchElements = size_t{16} << 10;
  std::vector<Task> tasks;
  size_t element = 0;
  for (size_t i = 0; i < cells.size(); element += elements_in(cells[i++])) {
    if (cells[i].is_run()) cells[i].run().checked = true;
    if (cells[i].is_run() && !cells[i].run().cuts.empty()) {
      for (size_t part = 0; part <= cells[i].run().cuts.size(); ++part) {
        tasks.push_back({cells.subspan(i, 1), element, part});
      }
    } else if (tasks.empty() || tasks.back().part ||
               element - tasks.back().first_element >= kBatchElements) {
      tasks.push_back({cells.subspan(i, 1), element, std::nullopt});
    } else {
      tasks.back().cells = {tasks.back().cells.data(), tasks.back().cells.size() + 1};
    }
  }
  return tasks;
}

// The run ends with ']', which stops every loop here.
const char* skip_space_and(char bracket, const char* at, const char* end) {
  constexpr uint64_t kEightSpaces = 0x2020202020202020;
  while (at != end && (*at == bracket || is_space(*at))) {
    at += end - at > 8 && load<uint64_t>(at) == kEightSpaces ? 8 : 1;
  }
  return at;
}

class TaskReader {
 public:
  TaskReader(const Request& request, Outcome& outcome) : request_(request), outcome_(outcome) {}

  template <class Quick>
  void read(const Task& task, Quick quick) {
    size_t element = task.first_element;
    for (const JsonValue& cell : task.cells) {
      // The cells of a column lie far apart in the text.
      if (task.cells.data() + task.cells.size() - &cell > 8)
        __builtin_prefetch((&cell)[8].text().data());
      if (cell.is_run()) {
        if (!read_run(cell.run(), task.part, element, quick)) return;
      } else {
        const std::string_view token = cell.text();
        const char* const end = token.data() + token.size();
        const bool bare = cell.is_scalar() && !cell.is_string();
        if (!bare || quick(token.data(), readable_end(cell), slot<Quick>(element)) != end)
          convert(cell, element);
      }
      element += elements_in(cell);
    }
  }

 private:
  // The quick parsers are quicker where they may read ahead.
  const char* readable_end(const JsonValue& cell) const {
    const Bytes rest = request_.file.substr(std::min(cell.offset(), request_.file.size()));
    const Bytes readable = rest.data() == cell.text().data() ? rest : cell.text();
    return readable.data() + readable.size();
  }

  template <class Quick>
  char* slot(size_t element) {
    return request_.out == nullptr ? spare_.data() : request_.out + element * Quick::kSize;
  }

  template <class Quick>
  bool read_run(const NumberRun& run, std::optional<size_t> part, size_t first, Quick quick) {
    const NumberRun::Cut from = part.value_or(0) == 0 ? NumberRun::Cut{0, 0} : run.cuts[*part - 1];
    const size_t last =
        first + (part && *part < run.cuts.size() ? run.cuts[*part].index : run.count);
    const char* const end = run.text.data() + run.text.size();
    const char* at = run.text.data() + from.at;
    [[maybe_unused]] size_t next_try = request_.out != nullptr ? 0 : SIZE_MAX;
    for (size_t element = first + from.index; element < last; ++element, ++at) {
      if constexpr (requires { typename Quick::Decimal; }) {
        if (element >= next_try) {
          const size_t parsed = parse_decimals<typename Quick::Decimal>(at, end, last - element - 1,
                                                                        slot<Quick>(element));
          element += parsed;
          // Where numbers have another form, asking for each would only cost time.
          if (parsed == 0) next_try = element + 64;
        }
      }
      if (*at == ' ') ++at;
      if (*at <= ' ' || *at == '[') at = skip_space_and('[', at, end);
      const char* const token = at;
      if (*at == '"' && request_.allow_quotes && Quick::kQuotable) {
        at = quick(at + 1, end, slot<Quick>(element));
        at = at != nullptr && *at == '"' ? at + 1 : nullptr;
      } else {
        at = quick(at, end, slot<Quick>(element));
      }
      if (at != nullptr && *at == ',') continue;
      if (at == nullptr || is_word_character(*at)) at = read_token(token, end, element);
      if (at == nullptr) return false;
      at = skip_space_and(']', at, end);
      if (at == end) break;
      if (*at != ',') return fail(at, Expected::kNextItem);
    }
    return true;
  }

  // Returns the token's end, or null if it is not JSON.
  [[gnu::noinline]] const char* read_token(const char* start, const char* end, size_t element) {
    const std::string_view rest(start, end);
    const auto offset = static_cast<size_t>(start - request_.file.data());
    const size_t closing_quote = rest[0] == '"' ? rest.find('"', 1) : std::string_view::npos;
    if (closing_quote != std::string_view::npos) {
      convert({JsonKind::kString, offset, start + 1, closing_quote - 1}, element);
      return start + closing_quote + 1;
    }
    const std::string_view word = word_at(rest, 0);
    if (!is_number_token(word) && word != "true" && word != "false" && word != "null") {
      fail(start, Expected::kValue);
      return nullptr;
    }
    convert({JsonKind::kNumber, offset, start, word.size()}, element);
    return start + word.size();
  }

  [[gnu::noinline]] void convert(const JsonValue& token, size_t element) {
    if (request_.out == nullptr) return;
    auto remark = convert_token(token.text(), token.is_string(), request_.dtype,
                                request_.out + element * item_size(request_.dtype));
    if (!remark && token.is_string() && !request_.allow_quotes) remark = Remark::kQuoted;
    if (remark) outcome_.remarks.note(*remark, element, token);
  }

  [[gnu::noinline]] bool fail(const char* at, Expected expected) {
    const auto offset = static_cast<size_t>(at - request_.file.data());
    outcome_.syntax = explain_syntax(request_.file, offset, expected);
    return false;
  }

  const Request request_;
  Outcome& outcome_;
  std::array<char, 8> spare_{};
};

void run_task(const Request& request, const Task& task, Outcome& outcome) {
  visit_quick_parser(request.dtype, [&](auto quick) {
    with_best_isa([&] { TaskReader(request, outcome).read(task, quick); });
  });
}

Remarks read_all(std::span<const JsonValue> cells, const Request& request) {
  const std::vector<Task> tasks = plan(cells);
  std::vector<Outcome> outcomes(std::max<size_t>(tasks.size(), 1));
  parallel_for(tasks.size(), [&](size_t i, Scratch&) { run_task(request, tasks[i], outcomes[i]); });
  for (const Outcome& outcome : outcomes) {
    if (outcome.syntax) throw DataError(*outcome.syntax);
    if (&outcome != outcomes.data()) outcomes[0].remarks.append(outcome.remarks);
  }
  return outcomes[0].remarks;
}

}  // namespace

void Remarks::note(Remark remark, size_t index, const JsonValue& token) {
  Entry& entry = entries.at(static_cast<size_t>(remark));
  if (entry.seen.count == 0) entry.token = token;
  entry.seen.note(index);
}

void Remarks::append(const Remarks& later) {
  for (size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].seen.count == 0) entries[i].token = later.entries[i].token;
    entries[i].seen.append(later.entries[i].seen);
  }
}

size_t count_elements(std::span<const JsonValue> cells) {
  size_t count = 0;
  for (const JsonValue& cell : cells) count += elements_in(cell);
  return count;
}

Remarks read_numbers(std::span<const JsonValue> cells, DType dtype, bool allow_quotes, Bytes file,
                     char* out) {
  return read_all(cells, {dtype, allow_quotes, file, out});
}

void check_run_syntax(const JsonValue& run, Bytes file) {
  read_all({&run, 1}, {DType::kFloat64, false, file, nullptr});
}

}  // namespace tenvert
