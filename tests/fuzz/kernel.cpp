// What the kernel sends: ring records, netlink messages, and the text of /proc.
#include <cstddef>

#include "base/mounts.h"
#include "capture/bpf/decoder.h"
#include "capture/connector/subscription.h"
#include "capture/connector/taskstats.h"
#include "capture/procfs/stat.h"
#include "model/programs.h"
#include "script.h"
#include "targets.h"

namespace ktrace {

using namespace capture;

namespace {

// Its kind, process, lengths and text are the fuzzer's. Every other number has at most 32 bits, since no
// kernel reports centuries.
std::string ring_record(std::string_view& bytes) {
  const kt_header header{static_cast<__u16>(take<uint8_t>(bytes) % 16), take<__u16>(bytes), 1,
                         take<uint8_t>(bytes) % 4U, 0};
  std::string record(reinterpret_cast<const char*>(&header), sizeof header);
  const auto add = [&](auto value) { record.append(reinterpret_cast<const char*>(&value), sizeof value); };
  if (header.type == KT_RECORD_USAGE) {
    const auto slots = take<uint8_t>(bytes);
    while (record.size() < offsetof(kt_usage, open_call)) add(__u64{take<__u16>(bytes)});
    add(take<__u32>(bytes));
    add(__u32{slots});
    for (int slot = 0; slot < slots && !bytes.empty(); ++slot)
      add(kt_call_slot{take<__u32>(bytes), take<__u16>(bytes), take<uint8_t>(bytes), take<__u16>(bytes), 0});
    return record;
  }
  if (header.type == KT_RECORD_LOOKUP_SUMS) {
    const auto sums = take<uint8_t>(bytes);
    while (record.size() < offsetof(kt_lookup_sums, used) - sizeof(__u32)) add(__u64{take<uint8_t>(bytes)});
    add(__u32{take<uint8_t>(bytes)});
    add(__u32{sums});
    for (int sum = 0; sum < sums && !bytes.empty(); ++sum)
      add(kt_lookup_sum{take<uint8_t>(bytes), take<__u32>(bytes)});
    return record;
  }
  if (header.type == KT_RECORD_EXEC) {
    add(kt_exec{take<uint8_t>(bytes), take<uint8_t>(bytes), take<uint8_t>(bytes), take<uint8_t>(bytes)});
  } else {
    add(__u64{take<uint8_t>(bytes)});
  }
  add(__u64{take<uint8_t>(bytes)});
  add(__u64{take<__u32>(bytes)});
  const auto length = take<uint8_t>(bytes);
  if (length == UINT8_MAX) record.resize(take<uint8_t>(bytes) % record.size());
  return record.append(take_bytes(bytes, length == UINT8_MAX ? 0 : length));
}

}  // namespace

// The events go on to be tracked and named, in whatever order they come.
void fuzz_ring(std::string_view bytes) {
  Script script;
  const auto detail = static_cast<Detail>(take<uint8_t>(bytes) % kDetailNames.size());
  Decoder decoder({detail, NameMethod::automatic, {"PATH"}}, {},
                  [&](Event&& event) { script.play(event.process, std::move(event.what)); });
  while (!bytes.empty()) {
    const bool in_snapshot = take<uint8_t>(bytes) > 200;
    const std::string record = ring_record(bytes);
    if (in_snapshot && record.size() > sizeof(kt_header) &&
        (record[0] == KT_RECORD_USAGE || record[0] == KT_RECORD_LOOKUP_SUMS)) {
      decoder.decode_snapshot(record + record, bytes.empty(), [] {});
    } else {
      decoder.decode(record);
    }
  }
  script.misses();
}

void fuzz_netlink(std::string_view bytes) {
  GapCounter gaps;
  for (size_t at = 0; at < bytes.size(); at += 80) {
    if (const auto notice = parse_proc_event(bytes.substr(at))) gaps.see(*notice);
  }
  require(gaps.missing() >= 0);
  constexpr int kFamily = 31;
  std::vector<char> aligned(bytes.begin(), bytes.end());
  for (const auto& totals : {parse_taskstats(bytes), parse_taskstats_message(aligned, kFamily)})
    require(!totals || totals->counters[Counter::run_ns] >= 0);
}

void fuzz_proc(std::string_view bytes) {
  if (const auto stat = parse_stat(bytes)) require(bytes.find("(" + stat->comm + ") ") != bytes.npos);
  require(!keyed_number(bytes, "Tgid") || bytes.find("Tgid:") != bytes.npos);
  for (const Mount& mount : parse_mounts(bytes)) require(mount.point.size() < bytes.size());
  for (const std::string& entry : pick_variables(bytes, std::vector<std::string>{"PATH"}))
    require(entry.find('=') != entry.npos && bytes.find(entry) != bytes.npos);
}

}  // namespace ktrace
