#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>

#include "base/bytes.h"
#include "base/sink.h"

namespace tenvert {

// 0 chooses by the usable cores.
void set_thread_count(size_t threads);

// Names a step that is only needed if a second thread ever starts. It may be called before main.
void run_before_threads(void (*step)());

// Cuts `total` items into pieces of `size`. The cuts never depend on the thread count, and so
// neither do results.
struct Chunks {
  size_t total;
  size_t size;

  size_t count() const { return (total + size - 1) / size; }
  size_t first(size_t chunk) const { return chunk * size; }
  size_t length(size_t chunk) const { return std::min(size, total - first(chunk)); }
};

// Buffers that one thread reuses from task to task.
struct Scratch {
  Buffer input;
  Buffer output;
};

// Runs tasks 0 to count - 1 on all threads, starting them in order. Within a task it runs on that
// task's thread alone. The first exception stops the rest and is thrown again here.
void parallel_for(size_t count, const std::function<void(size_t, Scratch&)>& task);

// The same, where each task returns a step to take in task order, one at a time.
using OrderedStep = std::function<void()>;
void parallel_ordered(size_t count, const std::function<OrderedStep(size_t, Scratch&)>& task);

// Makes pieces in parallel and writes each while later ones are being made.
void parallel_write(size_t count, const std::function<Bytes(size_t, Scratch&)>& make,
                    const Sink& sink);

// Is told, from any thread, how far the outermost parallel work has come.
using ProgressListener = std::function<void(size_t done, size_t total)>;
void set_progress_listener(ProgressListener listener);

// While it lives, this tells the progress of a long series, and the work within it does not.
class SeriesProgress {
 public:
  explicit SeriesProgress(size_t total);
  SeriesProgress(const SeriesProgress&) = delete;
  SeriesProgress& operator=(const SeriesProgress&) = delete;
  ~SeriesProgress();

  void report(size_t done) const;

 private:
  size_t total_;
  bool is_outermost_;
};

}  // namespace tenvert
