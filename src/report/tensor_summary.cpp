#include "report/tensor_summary.h"
#include "ops/edit/axes.h"
#include "report/statistic.h"

#include <array>
#include <exception>

namespace tenvert {
namespace {

constexpr size_t kSparklineBins = 10;
constexpr size_t kMostWaiting = 256;
// From this many elements, one tensor keeps all threads busy.
constexpr size_t kLargeTensor = size_t{16} << 20;
// Below this many, threads cost more than they save.
constexpr size_t kLeastShared = size_t{256} << 10;

constexpr std::array<std::string_view, 14> kSummarySortKeys = {
    "name", "dtype", "shape",  "size", "count", "min", "max",
    "mean", "std",   "absmax", "l2",   "zeros", "nan", "inf"};

size_t elements_of(const Node& node) {
  const Tensor* const values = node.values();
  return values != nullptr ? values->count() : 0;
}

long double column_value(const TensorSummary& entry, std::string_view key) {
  if (key == "size") return entry.size();
  if (key == "count" || key == "shape") return entry.count;
  const bool has_numbers = entry.statistics && !is_text(entry.tensor.value().dtype());
  return find_statistic(key)->rank(has_numbers ? *entry.statistics : Statistics());
}

void sort_summaries(std::vector<TensorSummary>& entries, std::string_view key) {
  std::ranges::stable_sort(entries, NaturalOrder(),
                           [](const TensorSummary& entry) { return entry.place.path.text(); });
  if (key == "name") return;
  if (key == "dtype") {
    std::ranges::stable_sort(entries, NaturalOrder(), &TensorSummary::type_name);
    return;
  }
  std::ranges::stable_sort(entries, std::greater(),
                           [&](const TensorSummary& entry) { return column_value(entry, key); });
}

}  // namespace

const Statistics* TensorSummary::numbers() const {
  return statistics && statistics->min && !is_text(tensor->dtype()) ? &*statistics : nullptr;
}

bool TensorSummary::is_all_zero() const {
  const Statistics* const known = numbers();
  return known != nullptr && count > 1 && tensor->dtype() != DType::kBool &&
         known->nan + known->infinite() == 0 && known->mean == 0 &&
         known->min->position == known->max->position;
}

std::optional<size_t> TensorSummary::axis(int64_t given) const {
  if (!tensor || is_text(tensor->dtype()) || shape != tensor->shape()) return std::nullopt;
  return axis_within(given, shape.size());
}

bool TensorSummary::takes(std::span<const std::string> labels) const {
  return tensor && !labels.empty() && !shape.empty() && shape == tensor->shape() &&
         shape.back() == std::ssize(labels);
}

std::optional<TensorSummary> summarize(const Node& terminal, const Path& path,
                                       const SummaryOptions& options) {
  TensorSummary entry = {{path, terminal.offset}};
  if (const auto* const unreadable = terminal.get<Unreadable>();
      unreadable != nullptr && unreadable->description) {
    entry.shape = unreadable->description->shape;
    entry.stored = unreadable->description->stored;
    entry.dtype = unreadable->description->dtype;
    entry.count = 1;
    for (const auto size : entry.shape) entry.count *= static_cast<size_t>(size);
    return entry;
  }
  const Tensor* const tensor = terminal.values();
  if (tensor == nullptr) return std::nullopt;
  entry.tensor = *tensor;
  entry.dtype = tensor->dtype();
  entry.shape = terminal.is<Ragged>() ? terminal.get<Ragged>()->shape() : tensor->shape();
  entry.count = tensor->count();
  if (tensor->stored() != nullptr) entry.stored = *tensor->stored();
  if (options.statistics) {
    entry.statistics = statistics(*tensor);
    if (options.sparklines && entry.numbers() != nullptr && tensor->dtype() != DType::kBool)
      entry.sparkline = histogram(*tensor, *entry.statistics, kSparklineBins);
    entry.statistics->counts.reset();
  }
  if (options.checksum) entry.checksum = checksum(*tensor);
  return entry;
}

SummaryQueue::SummaryQueue(const Node& tree, const SummaryOptions& options) : options_(options) {
  if (!options.statistics && !options.checksum) return;
  size_t total = 0;
  size_t largest = 0;
  for_each_terminal(tree, "", [&](const Node& node, const Path&) {
    total += elements_of(node);
    largest = std::max(largest, elements_of(node));
  });
  // A tensor that is most of the work reports its own progress.
  if (largest <= total / 2) progress_.emplace(total);
}

void SummaryQueue::add(const Node& node, Path path, Receiver receiver) {
  const bool is_large = elements_of(node) >= kLargeTensor;
  if (is_large) flush();
  waiting_.push_back({&node, std::move(path), std::move(receiver)});
  if (is_large || waiting_.size() == kMostWaiting) flush();
}

void SummaryQueue::flush() {
  const std::vector<Waiting> batch = std::exchange(waiting_, {});
  std::vector<std::optional<TensorSummary>> entries(batch.size());
  // Faults are kept, so that the first in the file is reported, and not the first in time.
  std::vector<std::exception_ptr> faults(batch.size());
  const auto work = [&](size_t i) {
    try {
      entries[i] = summarize(*batch[i].node, batch[i].path, options_);
    } catch (...) {
      faults[i] = std::current_exception();
    }
    if (progress_) progress_->report(elements_done_ += elements_of(*batch[i].node));
  };
  size_t total = 0;
  size_t largest = 0;
  for (const Waiting& waiting : batch) {
    total += elements_of(*waiting.node);
    largest = std::max(largest, elements_of(*waiting.node));
  }
  if (progress_ && total >= kLeastShared && largest <= total / 2) {
    parallel_for(batch.size(), [&](size_t i, Scratch&) { work(i); });
  } else {
    for (size_t i = 0; i < batch.size(); ++i) work(i);
  }
  for (size_t i = 0; i < batch.size(); ++i) {
    if (faults[i]) std::rethrow_exception(faults[i]);
    batch[i].receiver(std::move(entries[i]));
  }
}

void summarize_all(const Node& tree, const SummaryOptions& options, const SummaryVisitor& each,
                   const SummaryVisitor& listed) {
  size_t room = options.listing.limit;
  const auto list = [&](const TensorSummary& entry) {
    if (room == 0) return;
    --room;
    listed(entry);
  };
  std::vector<TensorSummary> unsorted;
  const auto receive = [&](std::optional<TensorSummary> entry) {
    if (!entry) return;
    each(*entry);
    options.listing.sort ? unsorted.push_back(std::move(*entry)) : list(*entry);
  };
  SummaryQueue queue(tree, options);
  for_each_terminal(tree, "", [&](const Node& node, const Path& path) {
    queue.add(node, path, std::ref(receive));
  });
  queue.flush();
  if (options.listing.sort) sort_summaries(unsorted, *options.listing.sort);
  std::ranges::for_each(unsorted, list);
}

std::span<const std::string_view> summary_sort_keys() { return kSummarySortKeys; }

}  // namespace tenvert
