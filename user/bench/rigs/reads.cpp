#include "bench/rigs/reads.h"

#include <fcntl.h>

#include <atomic>
#include <condition_variable>
#include <cstring>
#include <thread>

#include "base/files.h"
#include "bench/rigs/memory.h"
#include "bench/rigs/ring.h"

namespace ktrace::bench {
namespace {

// Reads go into slots, one for each that may be in flight.
class Reader {
 public:
  Reader(const LargeFile& large, Pages pages, unsigned depth)
      : file_(open(descriptor_path(large.file).c_str(),
                   O_RDONLY | O_CLOEXEC | (pages == Pages::direct ? O_DIRECT : 0))),
        bytes_(large.bytes),
        buffers_(depth * kPage),
        offsets_(depth) {
    if (!file_)
      throw system_error("cannot open a file for these reads", errno, "give --dir a folder on a disk");
    posix_fadvise(file_.get(), 0, 0, POSIX_FADV_RANDOM);
    buffers_.touch(0);
  }

  // The reads of one slot.
  bool with_pread(size_t slot, size_t count) {
    bool right = true;
    for (size_t number = slot; number < count; number += offsets_.size())
      right &= check(slot, pread(file_.get(), buffer(slot), kPage, static_cast<off_t>(aim(slot, number))));
    return right;
  }

  bool with_ring(Ring& ring, size_t count) {
    const auto prepare = [&](io_uring_sqe* entry, size_t slot, size_t number) {
      io_uring_prep_read(entry, file_.get(), buffer(slot), kPage, aim(slot, number));
    };
    return ring.run(count, prepare, [&](size_t slot, int result) { return check(slot, result); });
  }

 private:
  [[nodiscard]] char* buffer(size_t slot) const { return buffers_.data() + slot * kPage; }

  // The pages are a power of two, so an odd stride visits them all before any twice.
  size_t aim(size_t slot, size_t number) { return offsets_[slot] = number * 6151 * kPage % bytes_; }

  [[nodiscard]] bool check(size_t slot, ssize_t length) const {
    constexpr size_t kLast = kPage - sizeof(uint64_t);
    const uint64_t expected = LargeFile::word_at(offsets_[slot] + kLast);
    return length == kPage && std::memcmp(buffer(slot) + kLast, &expected, sizeof expected) == 0;
  }

  Fd file_;
  size_t bytes_;
  Mapping buffers_;
  std::vector<size_t> offsets_;
};

// Threads that are started before the clock is, and end after it has stopped.
class Crew {
 public:
  Crew(size_t size, std::function<bool(size_t)> work) : work_(std::move(work)) {
    try {
      while (others_.size() + 1 < size) others_.emplace_back(&Crew::serve, this, others_.size() + 1);
    } catch (const std::system_error&) {
      enter(Stage::over);
      throw;
    }
    await(others_.size());
  }
  ~Crew() { enter(Stage::over); }
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;

  // Once only. The caller is the first of them.
  bool run() {
    enter(Stage::working);
    const bool right = work_(0);
    await(2 * others_.size());
    return right && right_;
  }

 private:
  enum class Stage : uint8_t { waiting, working, over };

  void enter(Stage stage) {
    const std::lock_guard lock(mutex_);
    stage_ = stage;
    orders_.notify_all();
  }

  void await(size_t arrivals) {
    std::unique_lock lock(mutex_);
    news_.wait(lock, [&] { return arrivals_ == arrivals; });
  }

  Stage arrive_and_outwait(Stage stage) {
    std::unique_lock lock(mutex_);
    ++arrivals_;
    news_.notify_one();
    orders_.wait(lock, [&] { return stage_ != stage; });
    return stage_;
  }

  void serve(size_t slot) {
    if (arrive_and_outwait(Stage::waiting) == Stage::over) return;
    if (!work_(slot)) right_ = false;
    arrive_and_outwait(Stage::working);
  }

  std::function<bool(size_t)> work_;
  std::mutex mutex_;
  std::condition_variable orders_, news_;
  Stage stage_ = Stage::waiting;
  size_t arrivals_ = 0;
  std::atomic<bool> right_ = true;
  std::vector<std::jthread> others_;
};

}  // namespace

std::string name_of(const Reading& reading) {
  if (reading.engine == Engine::pread)
    return reading.depth == 1 ? "pread" : fmt::format("pread in {} threads", reading.depth);
  return fmt::format("{} at depth {}", reading.engine == Engine::sqpoll ? "SQPOLL" : "io_uring",
                     reading.depth);
}

void read_pages(Round& round, const LargeFile& large, Pages pages, const Reading& reading) {
  const Setting& setting = round.site.setting;
  const bool polled = reading.engine == Engine::sqpoll;
  if (polled && !setting.other_cpu) throw Error("the poller needs a second CPU");
  if (pages == Pages::cached) large.cache();
  if (pages == Pages::evicted) large.evict();
  Reader reader(large, pages, reading.depth);
  std::optional<Ring> ring;
  if (reading.engine != Engine::pread) ring.emplace(reading.depth, polled ? setting.other_cpu : std::nullopt);
  round.units = pages == Pages::evicted && !setting.quick ? 2048 : 256;
  if (!ring)
    round.units = std::max<size_t>(round.units, 32UL * reading.depth);  // To dwarf a thread's waking.
  const size_t count = round.units * static_cast<size_t>(round.repeats);
  Crew crew(ring ? 1 : reading.depth, [&](size_t slot) {
    return ring ? reader.with_ring(*ring, count) : reader.with_pread(slot, count);
  });

  // Asking for the poller's time brings the process's up to date with it.
  const auto poller_cpu = [&] { return ring ? ring->poller_cpu() : Nanos(); };
  const long sectors = usage_now().ru_inblock;
  const Nanos poller_before = poller_cpu(), all_before = process_cpu_now();
  round.time([&] { prove(crew.run(), "a read gave the wrong bytes"); });
  const Nanos poller = poller_cpu() - poller_before, all = process_cpu_now() - all_before;

  prove(!polled || poller > Nanos(), "no poller ran");
  if (pages != Pages::cached && static_cast<size_t>(usage_now().ru_inblock - sectors) * 512 < count * kPage)
    throw Error("the reads did not reach a block device", "give --dir a folder on a local disk");
  round.given["CPU"] = static_cast<double>(all.count()) / static_cast<double>(count);
  round.given["poller's CPU"] = static_cast<double>(poller.count()) / static_cast<double>(count);
}

}  // namespace ktrace::bench
