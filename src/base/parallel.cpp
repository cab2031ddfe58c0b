#include "base/parallel.h"

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <utility>
#include <vector>

#include "base/cores.h"

namespace tenvert {
namespace {

// Past this, memory bandwidth is the limit, and more stacks and buffers only cost memory.
constexpr size_t kMostDefaultThreads = 12;
// std::thread cannot choose its stack, and the usual 8 MiB each would count against memory caps.
constexpr size_t kStackSize = size_t{1} << 20;

size_t chosen_threads = 0;
void (*before_threads)() = nullptr;
ProgressListener progress_listener;
thread_local bool inside_task = false;
std::atomic<bool> in_series = false;

size_t thread_count() {
  if (chosen_threads != 0) return chosen_threads;
  static const size_t threads = std::min(usable_cores(), kMostDefaultThreads);
  return threads;
}

class Job {
 public:
  Job(size_t count, const std::function<void(size_t, Scratch&)>& task)
      : count_(count), task_(task) {}

  void run(size_t threads) {
    if (threads > 1 && before_threads != nullptr) std::exchange(before_threads, nullptr)();
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kStackSize);
    std::vector<pthread_t> helpers;
    helpers.reserve(threads);
    // If the system refuses a thread, the others do its share.
    for (pthread_t helper{};
         helpers.size() + 1 < threads && pthread_create(&helper, &attributes, work, this) == 0;) {
      helpers.push_back(helper);
    }
    pthread_attr_destroy(&attributes);
    work(this);
    for (const pthread_t helper : helpers) pthread_join(helper, nullptr);
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  static void* work(void* self) {
    Job& job = *static_cast<Job*>(self);
    inside_task = true;
    try {
      Scratch scratch;
      for (size_t index = job.next_++; index < job.count_; index = job.next_++) {
        job.task_(index, scratch);
        if (progress_listener && !in_series) progress_listener(++job.done_, job.count_);
      }
    } catch (...) {
      job.next_ = job.count_;
      if (!job.failed_.test_and_set()) job.failure_ = std::current_exception();
    }
    inside_task = false;
    return nullptr;
  }

  const size_t count_;
  const std::function<void(size_t, Scratch&)>& task_;
  std::atomic<size_t> next_ = 0;
  std::atomic<size_t> done_ = 0;
  std::atomic_flag failed_;
  std::exception_ptr failure_;
};

// Lets tasks through one at a time, in the order of their numbers.
class Turnstile {
 public:
  bool wait_for(size_t turn) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return turn_ == turn || broken_; });
    return !broken_;
  }
  void leave(bool succeeded) {
    {
      const std::lock_guard lock(mutex_);
      ++turn_;
      broken_ = broken_ || !succeeded;
    }
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  size_t turn_ = 0;
  bool broken_ = false;
};

}  // namespace

void set_thread_count(size_t threads) { chosen_threads = threads; }

void run_before_threads(void (*step)()) { before_threads = step; }

void set_progress_listener(ProgressListener listener) { progress_listener = std::move(listener); }

SeriesProgress::SeriesProgress(size_t total)
    : total_(total), is_outermost_(!inside_task && !in_series.exchange(true)) {}

SeriesProgress::~SeriesProgress() {
  if (is_outermost_) in_series = false;
}

void SeriesProgress::report(size_t done) const {
  if (is_outermost_ && progress_listener && total_ > 0) progress_listener(done, total_);
}

void parallel_for(size_t count, const std::function<void(size_t, Scratch&)>& task) {
  if (count > 1 && !inside_task) return Job(count, task).run(std::min(count, thread_count()));
  Scratch scratch;
  for (size_t index = 0; index < count; ++index) task(index, scratch);
}

void parallel_ordered(size_t count, const std::function<OrderedStep(size_t, Scratch&)>& task) {
  Turnstile turnstile;
  parallel_for(count, [&](size_t index, Scratch& scratch) {
    try {
      const OrderedStep step = task(index, scratch);
      if (!turnstile.wait_for(index)) return;
      step();
    } catch (...) {
      turnstile.leave(false);
      throw;
    }
    turnstile.leave(true);
  });
}

void parallel_write(size_t count, const std::function<Bytes(size_t, Scratch&)>& make,
                    const Sink& sink) {
  parallel_ordered(count, [&](size_t index, Scratch& scratch) -> OrderedStep {
    return [&sink, piece = make(index, scratch)] { sink(piece); };
  });
}

}  // namespace tenvert
