#include "replay/stream.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <istream>
#include <sstream>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "capture/serialization.h"

namespace ktrace::replay {

template <typename Archive>
void serialize(Archive& archive, StreamHeader& header) {
  auto& [run, arguments, events, processes, highest_pid, own_directories, mounts, survivors] = header;
  int64_t measured = run.measured.bits();
  archive(run.host, run.kernel, run.cwd, run.command, run.source, run.detail, measured, run.cores,
          run.memory_bytes, run.wall, run.wait_status, run.costs, run.overhead, run.lost, run.warnings);
  run.measured = Measures::from_bits(measured);
  archive(arguments, events, processes, highest_pid, own_directories, mounts, survivors);
}

// Reads with pread, so that any number of these can share one descriptor.
class FileBuffer : public std::streambuf {
 public:
  FileBuffer(const Fd& file, off_t offset) : descriptor_(file.get()), offset_(offset) {}

  [[nodiscard]] off_t position() const { return offset_ - (egptr() - gptr()); }

  // Empty at the end of the file.
  std::string_view next_block() {
    const ssize_t got = pread(descriptor_, buffer_.data(), buffer_.size(), offset_);
    if (got < 0) throw system_error("cannot read the stream", errno);
    offset_ += got;
    setg(buffer_.data(), buffer_.data(), buffer_.data() + got);
    return {buffer_.data(), static_cast<size_t>(got)};
  }

 private:
  int_type underflow() override {
    return next_block().empty() ? traits_type::eof() : traits_type::to_int_type(buffer_[0]);
  }

  int descriptor_;
  off_t offset_;
  std::array<char, 16 << 10> buffer_{};
};

namespace {

// Raise this when a member changes its meaning or its place. `types_version` notices one that comes or goes.
constexpr int kRevision = 1;

struct Prefix {
  std::array<char, 8> magic = {'k', 't', 's', 't', 'r', 'e', 'a', 'm'};
  uint64_t types_version = 0;
  uint64_t bytes = 0, crc = 0;  // Of all that follows the prefix.
};

// A hash of the counters' names, and of how an empty value of each type is written.
uint64_t types_version() {
  std::ostringstream sample;
  cereal::BinaryOutputArchive archive(sample);
  archive(kRevision, StreamHeader(), Event(), MakeJob(), Warning(), CallCount{&syscall_named("read")});
  using Kinds = decltype(Event::what);
  [&]<size_t... kKind>(std::index_sequence<kKind...>) { (archive(Kinds(std::in_place_index<kKind>)), ...); }
  (std::make_index_sequence<std::variant_size_v<Kinds>>());
  for (const std::string_view name : kCounterNames) sample << name << ' ';
  return hash_text(sample.view());
}

uint64_t extend_crc(uint64_t crc, std::string_view bytes) {
  return crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

void check_whole(const Fd& file, const std::string& path) {
  const std::string fix = "save it again with this ktrace-replay";
  Prefix prefix;
  const ssize_t got = pread(file.get(), &prefix, sizeof prefix, 0);
  if (got <= 0 || prefix.magic != Prefix().magic)
    throw Error(path + " is not a stream of events", "name a file that `ktrace-replay save` wrote");
  if (got < static_cast<ssize_t>(sizeof prefix)) throw Error(path + " is cut short", fix);
  if (prefix.types_version != types_version())
    throw Error(path + " holds another version of the event types", fix);
  FileBuffer rest(file, sizeof prefix);
  uint64_t bytes = 0, crc = 0;
  for (std::string_view block; !(block = rest.next_block()).empty(); bytes += block.size())
    crc = extend_crc(crc, block);
  if (bytes < prefix.bytes) throw Error(path + " is cut short", fix);
  if (bytes != prefix.bytes || crc != prefix.crc) throw Error(path + " is damaged", fix);
}

}  // namespace

void write_stream(const std::string& path, const StreamHeader& header,
                  const std::function<Event()>& next_event) {
  std::ostringstream out(std::string(sizeof(Prefix), '\0'), std::ios::ate);
  cereal::BinaryOutputArchive archive(out);
  archive(StreamHeader(header));
  for (int64_t index = 0; index < header.events; ++index) archive(next_event());
  std::string bytes = std::move(out).str();
  const std::string_view rest = std::string_view(bytes).substr(sizeof(Prefix));
  const Prefix prefix{.types_version = types_version(), .bytes = rest.size(), .crc = extend_crc(0, rest)};
  std::memcpy(bytes.data(), &prefix, sizeof prefix);
  replace_file(path, bytes, S_IRUSR | S_IWUSR);
}

struct Stream::Cursor::Input {
  Input(const Fd& file, off_t offset) : buffer(file, offset) {}

  FileBuffer buffer;
  std::istream stream{&buffer};
  cereal::BinaryInputArchive archive{stream};
};

Stream::Stream(const std::string& path) : file_(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  if (!file_) throw system_error("cannot open " + path, errno, "name a file that `ktrace-replay save` wrote");
  check_whole(file_, path);
  FileBuffer buffer(file_, sizeof(Prefix));
  std::istream stream(&buffer);
  cereal::BinaryInputArchive archive(stream);
  archive(header_);
  events_offset_ = buffer.position();
}

Stream::Cursor::Cursor(const Stream& stream)
    : input_(std::make_unique<Input>(stream.file_, stream.events_offset_)),
      events_left_(stream.header_.events) {}

Stream::Cursor::~Cursor() = default;

bool Stream::Cursor::read(Event& event) {
  if (events_left_ == 0) return false;
  --events_left_;
  input_->archive(event);
  return true;
}

}  // namespace ktrace::replay
