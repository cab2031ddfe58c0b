#include "base/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <mutex>

#include "base/descriptor.h"
#include "base/output.h"
#include "base/signals.h"
#include "base/text.h"
#include "base/usage_error.h"

namespace tenvert {
namespace {

void lower_limit(int resource, rlim_t most) {
  rlimit limit{};
  ::getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min(limit.rlim_cur, most);
  ::setrlimit(resource, &limit);
}

// Under a sanitizer the size includes the shadow memory, so the limit still leaves the same room.
std::optional<size_t> private_memory() {
  constexpr size_t kDataColumn = 5;
  const FileDescriptor file(::open("/proc/self/statm", O_RDONLY));
  std::array<char, 256> line{};
  if (::read(file.get(), line.data(), line.size() - 1) <= 0) return std::nullopt;
  const auto columns = split(line.data(), ' ');
  if (columns.size() <= kDataColumn) return std::nullopt;
  return to_integer<uint64_t>(columns[kDataColumn]).value_or(0) *
         static_cast<size_t>(::getpagesize());
}

// A failure is silent, leaves no core file, and runs none of the parent's handlers.
void confine(size_t memory) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (const auto held = private_memory()) lower_limit(RLIMIT_DATA, *held + memory);
  ::prctl(PR_SET_DUMPABLE, 0);
  lower_limit(RLIMIT_CORE, 0);
  lower_limit(RLIMIT_NOFILE, 0);
  for (int signal = 1; signal < NSIG; ++signal) {
    // What the caller ignores, as nohup does, stays ignored.
    if (std::signal(signal, SIG_DFL) == SIG_IGN && signal != SIGPROF) std::signal(signal, SIG_IGN);
  }
  sigset_t none;
  sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

[[noreturn]] void be_child(const Emitter& work, const ChildLimits& limits, int output) {
  try {
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
      if (stream != output) ::close(stream);
    }
    confine(limits.memory);
    const Sink send = [&](Bytes piece) {
      const itimerval timer = {.it_value = {.tv_sec = limits.patience.count()}};
      ::setitimer(ITIMER_PROF, &timer, nullptr);
      write_all(output, piece, "a pipe");
    };
    send({});
    work(send);
  } catch (...) {
    // The parent learns of the failure because the output lacks its end.
  }
  ::_exit(0);
}

class Child {
 public:
  Child(const Emitter& work, const ChildLimits& limits) {
    // A child of another thread would otherwise hold this pipe open.
    static std::mutex forking;
    const std::scoped_lock lock(forking);
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) != 0) throw UsageError::from_errno("cannot make a pipe", errno);
    output_ = FileDescriptor(ends[0]);
    const FileDescriptor written(ends[1]);
    const SignalsBlocked blocked;
    id_ = ::fork();
    if (id_ < 0) throw UsageError::from_errno("cannot start a process", errno);
    if (id_ == 0) be_child(work, limits, written.get());
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (!has_ended_) ::kill(id_, SIGKILL);
    while (::waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  void drain(const Sink& sink) {
    // For a child that is stuck on a lock, and so uses no processor time. Seconds are counted one
    // by one, so that the time for which a job is suspended does not count.
    constexpr int kMostSilentSeconds = 600;
    constexpr size_t kPipeSize = size_t{64} << 10;
    Buffer buffer;
    char* const piece = buffer.reserve(kPipeSize);
    for (int silent = 0; !has_ended_ && silent < kMostSilentSeconds; ++silent) {
      pollfd waited = {.fd = output_.get(), .events = POLLIN};
      if (::poll(&waited, 1, 1000) <= 0) continue;
      const ssize_t size = ::read(output_.get(), piece, kPipeSize);
      has_ended_ = size == 0;
      if (size <= 0) continue;
      sink({piece, static_cast<size_t>(size)});
      silent = 0;
    }
  }

 private:
  FileDescriptor output_;
  pid_t id_ = 0;
  bool has_ended_ = false;
};

}  // namespace

void run_in_child(const Emitter& work, const ChildLimits& limits, const Sink& sink) {
  Child(work, limits).drain(sink);
}

}  // namespace tenvert
