#include "render/perfetto.h"

#include <fmt/format.h>

#include <protozero/pbf_builder.hpp>

#include "base/text.h"
#include "model/estimates.h"
#include "render/lanes.h"
#include "render/warnings.h"

namespace ktrace::render {
namespace {

// The field numbers of protos/perfetto/trace/perfetto_trace.proto.
using Tag = protozero::pbf_tag_type;
enum class Trace : Tag { packet = 1 };
enum class Packet : Tag { timestamp = 8, sequence_id = 10, track_event = 11, track_descriptor = 60 };
enum class Track : Tag { uuid = 1, name = 2, parent_uuid = 5, counter = 8, child_ordering = 11, rank = 12 };
enum class Event : Tag {
  annotation = 4,
  type = 9,
  track_uuid = 11,
  category = 22,
  name = 23,
  value = 44,
  flow = 47,
  ending_flow = 48
};
enum class Annotation : Tag { flag = 2, whole = 4, real = 5, text = 6, name = 10 };
enum class Type : int32_t { begin = 1, end = 2, instant = 3, counter = 4 };
constexpr int32_t kExplicitOrder = 3;

constexpr size_t kCommandBytesPerSlice = 4096;

using Details = std::vector<std::pair<std::string_view, Value>>;

// The numbers of the arrows that leave a slice, and of those that end at it.
struct Flows {
  std::vector<uint64_t> leaving, ending;
};

void annotate(protozero::pbf_builder<Event>& event, std::string_view key, const Value& value) {
  if (value == Value()) return;
  protozero::pbf_builder<Annotation> note(event, Event::annotation);
  note.add_string(Annotation::name, key.data(), key.size());
  if (const auto* flag = std::get_if<bool>(&value)) note.add_bool(Annotation::flag, *flag);
  if (const auto* whole = std::get_if<int64_t>(&value)) note.add_int64(Annotation::whole, *whole);
  if (const auto* real = std::get_if<double>(&value)) note.add_double(Annotation::real, *real);
  if (const auto* text = std::get_if<std::string>(&value))
    note.add_string(Annotation::text, printable(*text));
}

class Writer {
 public:
  explicit Writer(std::ostream& out) : out_(out) {}

  void set_origin(Nanos origin) { origin_ = origin; }

  uint64_t new_flow() { return ++last_flow_; }

  // Tracks are shown in the order in which they are made.
  uint64_t track(uint64_t parent, const std::string& name, bool counter = false) {
    const uint64_t uuid = ++last_track_;
    packet([&](auto& packet) {
      protozero::pbf_builder<Track> track(packet, Packet::track_descriptor);
      track.add_uint64(Track::uuid, uuid);
      track.add_string(Track::name, printable(name));
      if (parent != 0) track.add_uint64(Track::parent_uuid, parent);
      if (counter) track.add_message(Track::counter, std::string());
      track.add_enum(Track::child_ordering, kExplicitOrder);
      track.add_int32(Track::rank, static_cast<int32_t>(uuid));
    });
    return uuid;
  }

  void begin(uint64_t track, Nanos time, Type type, const char* category, const std::string& name,
             const Details& details, const Flows& flows = {}) {
    event(track, time, type, [&](auto& event) {
      event.add_string(Event::category, category);
      event.add_string(Event::name, printable(name));
      for (const auto& [key, value] : details) annotate(event, key, value);
      for (const uint64_t flow : flows.leaving) event.add_fixed64(Event::flow, flow);
      for (const uint64_t flow : flows.ending) event.add_fixed64(Event::ending_flow, flow);
    });
  }

  void slice(uint64_t track, Nanos start, Nanos end, const char* category, const std::string& name,
             const Details& details, const Flows& flows) {
    begin(track, start, Type::begin, category, name, details, flows);
    event(track, end, Type::end, [](auto& /*event*/) {});
  }

  void series(uint64_t parent, const std::string& name, const std::vector<double>& values, Nanos step) {
    const uint64_t counter = track(parent, name, true);
    for (size_t index = 0; index <= values.size(); ++index) {
      event(counter, step * static_cast<int64_t>(index), Type::counter,
            [&](auto& event) { event.add_double(Event::value, index < values.size() ? values[index] : 0); });
    }
  }

 private:
  void packet(const auto& fill) {
    bytes_.clear();
    {
      protozero::pbf_builder<Trace> trace(bytes_);
      protozero::pbf_builder<Packet> packet(trace, Trace::packet);
      packet.add_uint32(Packet::sequence_id, 1);
      fill(packet);
    }
    out_ << bytes_;
  }

  void event(uint64_t track, Nanos time, Type type, const auto& fill) {
    packet([&](auto& packet) {
      packet.add_uint64(Packet::timestamp, static_cast<uint64_t>(std::max(origin_ + time, Nanos()).count()));
      protozero::pbf_builder<Event> event(packet, Packet::track_event);
      event.add_enum(Event::type, static_cast<int32_t>(type));
      event.add_uint64(Event::track_uuid, track);
      fill(event);
    });
  }

  std::ostream& out_;
  std::string bytes_;
  Nanos origin_{};
  uint64_t last_track_ = 0, last_flow_ = 0;
};

// Slices on one track may not overlap, so each lane is a track. Perfetto shows those of one name as one.
class TrackGroup {
 public:
  TrackGroup(Writer& writer, uint64_t parent, std::string name, const char* category)
      : writer_(writer), parent_(parent), name_(std::move(name)), category_(category) {}

  void add(Nanos start, Nanos end, const std::string& name, const Details& details, const Flows& flows = {}) {
    const size_t lane = lanes_.take(start, end);
    if (lane == tracks_.size()) tracks_.push_back(writer_.track(parent_, name_));
    writer_.slice(tracks_[lane], start, end, category_, name, details, flows);
  }

 private:
  Writer& writer_;
  uint64_t parent_;
  std::string name_;
  const char* category_;
  Lanes lanes_;
  std::vector<uint64_t> tracks_;
};

Details with_metrics(Details details, const Totals& totals, const Context& context) {
  constexpr std::array kShown = {MetricId::processes,     MetricId::cpu_s,       MetricId::system_s,
                                 MetricId::kernel_s,      MetricId::lookup_s,    MetricId::io_s,
                                 MetricId::memory_s,      MetricId::fault_s,     MetricId::spawn_s,
                                 MetricId::exit_s,        MetricId::other_s,     MetricId::wait_s,
                                 MetricId::syscalls,      MetricId::stat,        MetricId::stat_failed,
                                 MetricId::open,          MetricId::open_failed, MetricId::faults,
                                 MetricId::max_rss_bytes, MetricId::running,     MetricId::partial};
  for (const MetricId id : kShown) {
    const Metric& metric = metric_of(id);
    details.emplace_back(metric.column.key, metric.of(totals, context));
  }
  if (!totals.is_estimated()) return details;
  details.emplace_back(metric_of(MetricId::estimated).column.key, true);
  for (const EstimatedCount& count : kEstimatedCounts) {
    const Metric& error = metric_of(count.error);
    if (std::ranges::count(kShown, count.metric) > 0)
      details.emplace_back(error.column.key, error.of(totals, context));
  }
  return details;
}

// For each span.
std::vector<Flows> flows_of(Writer& writer, const Timeline& timeline) {
  std::vector<Flows> flows(timeline.spans.size());
  for (const auto& [from, to] : timeline.edges) {
    if (timeline.spans[from].wanted && timeline.spans[to].wanted)
      flows[to].ending.push_back(flows[from].leaving.emplace_back(writer.new_flow()));
  }
  return flows;
}

void write_spans(Writer& writer, uint64_t top, const Timeline& timeline) {
  TrackGroup critical_path(writer, top, "Chain", "chain"), idle(writer, top, "Idle cores", "idle"),
      builders(writer, top, "Builders", "recipe"), recipes(writer, top, "Recipes", "recipe");
  for (const PathInterval& interval : timeline.critical_path) {
    if (const Span& span = timeline.spans[interval.span]; span.wanted) {
      critical_path.add(
          interval.start, interval.end, span.job->name,
          {{"after", std::string(name_of(interval.after))}, {"inferred", is_inferred(interval.after)}});
    }
  }
  for (const IdleStretch& stretch : timeline.idle) {
    idle.add(stretch.start, stretch.end, "idle",
             {{"busy_cores", stretch.busy_cores}, {"cores", int64_t{timeline.run.cores}}});
  }
  const std::vector<Flows> flows = flows_of(writer, timeline);
  for (size_t at = 0; at < flows.size(); ++at) {
    const Span& span = timeline.spans[at];
    if (!span.wanted) continue;
    const Details labels = {{"dir", text_or_null(span.job->dir)},
                            {"named_by", text_or_null(span.job->named_by_key())},
                            {"package", span.package->name},
                            {"critical", timeline.longest_path_s ? Value(span.critical) : Value()}};
    (span.holds_others ? builders : recipes)
        .add(span.start, span.end, span.job->name, with_metrics(labels, span.totals, timeline.context),
             flows[at]);
  }
}

void write_processes(Writer& writer, uint64_t top, const Timeline& timeline) {
  TrackGroup processes(writer, top, "Processes", "process");
  timeline.for_each_image([&](const Image& image, size_t span) {
    Totals totals;
    totals.add(image, image.start, timeline.end_of(image));
    const std::string command = printable(shell_line(timeline.command(image.program)));
    const Details labels = {{"pid", int64_t{image.pid}},
                            {"ppid", to_value<int64_t>(image.ppid)},
                            {"command", text_or_null(elide(command, kCommandBytesPerSlice))},
                            {"recipe", timeline.spans[span].job->name},
                            {"exit_code", exit_code_of(image.wait_status)},
                            {"signal", signal_of(image.wait_status)}};
    processes.add(image.start, timeline.end_of(image), image.tool,
                  with_metrics(labels, totals, timeline.context));
  });
}

}  // namespace

void write_perfetto(std::ostream& out, const std::vector<Timeline>& timelines, const Meta& meta) {
  Writer writer(out);
  if (!meta.warnings.empty()) {
    const uint64_t track = writer.track(0, "Warnings");
    for (const Warning& warning : meta.warnings)
      writer.begin(track, {}, Type::instant, "warning", warning_text(warning), {});
  }
  Nanos first = Nanos::max();
  for (const Timeline& timeline : timelines) first = std::min(first, timeline.run.start);
  for (const Timeline& timeline : timelines) {
    const Run& run = timeline.run;
    const Load& load = timeline.load;
    writer.set_origin(run.start - first);
    const uint64_t top =
        writer.track(0, fmt::format("{}: {} ({})", run.host, shell_line(run.command), utc_text(run.start)));
    writer.series(top, "Recipes running", load.recipes, load.step);
    if (load.cpu_known) writer.series(top, "Busy cores (estimated)", load.busy_cores, load.step);
    if (load.kernel_known)
      writer.series(top, "Cores in the kernel (estimated)", load.kernel_cores, load.step);
    if (!load.queued_threads.empty())
      writer.series(top, "Threads queueing for a CPU (estimated)", load.queued_threads, load.step);
    if (!load.memory_bytes.empty()) writer.series(top, "Memory (bytes)", load.memory_bytes, load.step);
    write_spans(writer, top, timeline);
    write_processes(writer, top, timeline);
  }
}

}  // namespace ktrace::render
