#include "encoding/json/number_reader.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "base/isa.h"
#include "base/parallel.h"
#include "base/room.h"
#include "encoding/json/decimal_runs.h"
#include "encoding/json/quick_number.h"
#include "encoding/json/syntax.h"

namespace tenvert {
namespace {

// The tokens of a run from a place on, up to an index.
struct RunPart {
  NumberRun::Cut from;
  size_t end;
};

// A piece of work: some whole cells, or a part of one run.
struct Task {
  std::span<const JsonValue> cells;
  size_t first_element;  // of the first cell
  std::optional<RunPart> part;

  size_t first() const { return first_element + (part ? part->from.index : 0); }
  size_t count() const { return part ? part->end - part->from.index : count_elements(cells); }
};

struct Outcome {
  Remarks remarks;
  std::optional<Finding> syntax;
  const char* next = nullptr;  // just after the last comma that was read
};

struct Request {
  DType dtype;
  bool allow_quotes;
  Bytes file;
};

size_t elements_in(const JsonValue& cell) { return cell.is_run() ? cell.run().count : 1; }

std::vector<Task> plan(std::span<const JsonValue> cells) {
  constexpr size_t kBatchElements = size_t{16} << 10;
  std::vector<Task> tasks;
  size_t element = 0;
  for (size_t i = 0; i < cells.size(); element += elements_in(cells[i++])) {
    if (cells[i].is_run()) cells[i].run().checked = true;
    if (cells[i].is_run() && !cells[i].run().cuts.empty()) {
      NumberRun::Cut from = {0, 0};
      for (const NumberRun::Cut& cut : cells[i].run().cuts)
        tasks.push_back({cells.subspan(i, 1), element, {{std::exchange(from, cut), cut.index}}});
      tasks.push_back({cells.subspan(i, 1), element, {{from, cells[i].run().count}}});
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
  // `out` has room for the task's own elements.
  TaskReader(const Request& request, const Task& task, char* out, Outcome& outcome)
      : request_(request), task_(task), first_(task.first()), out_(out), outcome_(outcome) {}

  template <class Quick>
  void read(Quick quick) {
    const Task& task = task_;
    size_t element = task.first_element;
    for (const JsonValue& cell : task.cells) {
      // The cells of a column lie far apart in the text.
      if (task.cells.data() + task.cells.size() - &cell > 8)
        __builtin_prefetch((&cell)[8].text().data());
      if (cell.is_run()) {
        if (!read_run(cell, task.part.value_or(RunPart{{0, 0}, cell.run().count}), element, quick))
          return;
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
    const Bytes own = cell.is_run() ? cell.run().text : cell.text();
    const Bytes readable = rest.data() == own.data() ? rest : own;
    return readable.data() + readable.size();
  }

  template <class Quick>
  char* slot(size_t element) {
    return out_ + (element - first_) * Quick::kSize;
  }

  template <class Quick>
  bool read_run(const JsonValue& cell, RunPart part, size_t first, Quick quick) {
    constexpr size_t kLeastBatch = 8;
    const NumberRun& run = cell.run();
    const size_t last = first + part.end;
    const char* const end = run.text.data() + run.text.size();
    const char* at = run.text.data() + part.from.at;
    [[maybe_unused]] size_t next_try = 0;
    for (size_t element = first + part.from.index; element < last; ++element, ++at) {
      if constexpr (requires { typename Quick::Decimal; }) {
        if (element >= next_try && last - element > kLeastBatch) {
          const size_t parsed = parse_decimals<typename Quick::Decimal>(
              at, readable_end(cell), last - element - 1, slot<Quick>(element));
          element += parsed;
          // Where numbers have another form, asking for each would only cost time.
          if (parsed < kLeastBatch) next_try = element + 64;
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
    outcome_.next = at;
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
    auto remark = convert_token(token.text(), token.is_string(), request_.dtype,
                                out_ + (element - first_) * item_size(request_.dtype));
    if (!remark && token.is_string() && !request_.allow_quotes) remark = Remark::kQuoted;
    if (remark) outcome_.remarks.note(*remark, element, token);
  }

  [[gnu::noinline]] bool fail(const char* at, Expected expected) {
    const auto offset = static_cast<size_t>(at - request_.file.data());
    outcome_.syntax = explain_syntax(request_.file, offset, expected);
    return false;
  }

  const Request request_;
  const Task& task_;
  const size_t first_;
  char* const out_;
  Outcome& outcome_;
};

Outcome run_task(const Request& request, const Task& task, char* out) {
  Outcome outcome;
  visit_quick_parser(request.dtype, [&](auto quick) {
    with_best_isa([&] { TaskReader(request, task, out, outcome).read(quick); });
  });
  return outcome;
}

class RunView {
 public:
  RunView(NumberRun run, Request request, std::shared_ptr<const void> owner)
      : run_(std::move(run)), request_(request), owner_(std::move(owner)) {}

  void produce(size_t first, size_t count, char* out) {
    // Searching for the numbers has by then cost as much as parsing them all once.
    if (searched_ / 8 <= run_.text.size()) return parse(first, count, out);
    const size_t size = item_size(request_.dtype);
    all_parsed().copy(out, count * size, first * size);
  }

 private:
  void parse(size_t first, size_t count, char* out) {
    // A thread mostly resumes where it stopped, in each of a few views.
    struct Stop {
      uint64_t view = 0;
      NumberRun::Cut place{};
    };
    thread_local std::array<Stop, 16> stops;
    Stop& stop = stops[id_ % stops.size()];
    const auto offset = static_cast<size_t>(run_.text.data() - request_.file.data());
    const JsonValue cell(JsonKind::kRun, offset, &run_, 1);
    const NumberRun::Cut known =
        stop.view == id_ && stop.place.index <= first ? stop.place : NumberRun::Cut{0, 0};
    const NumberRun::Cut from = run_.cut_before(first, known);
    const Outcome outcome = run_task(request_, {{&cell, 1}, 0, {{from, first + count}}}, out);
    // Only a file that has changed since it was checked can fail here.
    if (outcome.syntax) throw DataError(*outcome.syntax);
    stop = {id_, {static_cast<size_t>(outcome.next - run_.text.data()), first + count}};
    const size_t passed = std::min(from.at - known.at, kCutSpacing / 2);
    if (passed / 8 > stop.place.at - from.at) searched_ += passed;
  }

  Bytes all_parsed() {
    const std::scoped_lock lock(mutex_);
    if (!parsed_.owner) {
      const Room room = make_room(run_.count * item_size(request_.dtype));
      parse(0, run_.count, room.bytes.data());
      parsed_ = room.shared();
    }
    return parsed_.view;
  }

  static inline std::atomic<uint64_t> views_made = 0;

  NumberRun run_;
  Request request_;
  std::shared_ptr<const void> owner_;
  uint64_t id_ = ++views_made;
  std::atomic<size_t> searched_ = 0;  // the text that scattered reads, as of a column, passed over
  std::mutex mutex_;
  SharedBytes parsed_;
};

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
  const std::vector<Task> tasks = plan(cells);
  const size_t size = item_size(dtype);
  // Few tasks have a finding to report, so outcomes are allocated on demand.
  std::vector<std::unique_ptr<Outcome>> outcomes(tasks.size());
  parallel_for(tasks.size(), [&](size_t i, Scratch& scratch) {
    const Task& task = tasks[i];
    Outcome outcome = run_task(
        {dtype, allow_quotes, file}, task,
        out != nullptr ? out + task.first() * size : scratch.output.reserve(task.count() * size));
    const auto is_seen = [](const Remarks::Entry& entry) { return entry.seen.count > 0; };
    if (outcome.syntax || std::ranges::any_of(outcome.remarks.entries, is_seen))
      outcomes[i] = std::make_unique<Outcome>(std::move(outcome));
  });
  Remarks remarks;
  for (const std::unique_ptr<Outcome>& outcome : outcomes) {
    if (outcome && outcome->syntax) throw DataError(*outcome->syntax);
    if (outcome) remarks.append(outcome->remarks);
  }
  return remarks;
}

Tensor run_view(const NumberRun& run, const TensorType& type, bool allow_quotes,
                const SharedBytes& file) {
  const auto view =
      std::make_shared<RunView>(run, Request{type.dtype(), allow_quotes, file.view}, file.owner);
  return {type, std::bind_front(&RunView::produce, view)};
}

void check_run_syntax(const JsonValue& run, Bytes file) {
  read_numbers({&run, 1}, DType::kFloat32, false, file, nullptr);
}

}  // namespace tenvert
