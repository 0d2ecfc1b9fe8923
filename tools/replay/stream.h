// A stream is a file that holds the masked events of one build.
//
// It has a prefix (a magic word, the version of the event types, and the size and CRC-32 of the rest), then a
// StreamHeader, then the events. cereal writes all but the prefix. Streams are for developers: one can be
// played only by a build of ktrace that has the same event types.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "attribute/masking/masker.h"
#include "base/handle.h"
#include "model/events.h"
#include "model/run.h"

namespace ktrace::replay {

// The events' times count from the start of the build. Process keys count from kFirstProcess, with no gaps.
struct StreamHeader {
  Run run;  // Its losses and warnings are only the source's.
  attribute::Arguments arguments = attribute::Arguments::safe;
  int64_t events = 0;
  ProcessKey processes = 0;
  int highest_pid = 0;
  std::vector<std::string> own_directories{};   // Each copy gets its own of these. All others are shared.
  std::map<std::string, std::string> mounts{};  // The type of each mount point on which a lookup slept.
  std::vector<ProcessKey> survivors{};          // The processes that had not ended when the command did.
};

// `next_event` is called once for each event that the header counts. The file gets mode 0600.
void write_stream(const std::string& path, const StreamHeader& header,
                  const std::function<Event()>& next_event);

class Stream {
 public:
  // Throws if the file is no stream, is of other event types, or is cut or damaged.
  explicit Stream(const std::string& path);

  [[nodiscard]] const StreamHeader& header() const { return header_; }

  // Reads the events in order, through a small buffer of its own. The stream must outlive it.
  class Cursor {
   public:
    explicit Cursor(const Stream& stream);
    Cursor(const Cursor&) = delete;
    Cursor& operator=(const Cursor&) = delete;
    ~Cursor();

    // False after the last event.
    bool read(Event& event);

   private:
    struct Input;

    std::unique_ptr<Input> input_;
    int64_t events_left_;
  };

 private:
  Fd file_;
  StreamHeader header_;
  off_t events_offset_ = 0;
};

}  // namespace ktrace::replay
