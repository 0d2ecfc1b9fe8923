// What the kernel was doing for a thread.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "model/counters.h"
#include "model/metric_id.h"

namespace ktrace::inline model {

enum class Cause : uint8_t { lookup, io, memory, fault, spawn, exit, other };

struct CauseInfo {
  Cause cause;
  Counter counter;
  MetricId metric;
  std::string_view label;  // For people.
};

inline constexpr auto kCauses = std::to_array<CauseInfo>({
    {Cause::lookup, Counter::lookup_ns, MetricId::lookup_s, "lookups"},
    {Cause::io, Counter::io_ns, MetricId::io_s, "I/O"},
    {Cause::memory, Counter::memory_ns, MetricId::memory_s, "memory"},
    {Cause::fault, Counter::fault_ns, MetricId::fault_s, "faults"},
    {Cause::spawn, Counter::spawn_ns, MetricId::spawn_s, "spawn"},
    {Cause::exit, Counter::exit_ns, MetricId::exit_s, "exit"},
    {Cause::other, Counter::other_ns, MetricId::other_s, "other"},
});

constexpr Counter counter_of(Cause cause) { return kCauses.at(static_cast<size_t>(cause)).counter; }

// The rows that hold the time spent outside any call.
inline constexpr std::string_view kFaultRow = "(fault)";
inline constexpr std::string_view kExitRow = "(exit)";
inline constexpr std::string_view kIoWorkerRow = "(io_uring)";

// For a call outside the lookup families, which are known by their family.
Cause cause_of(std::string_view call);

bool waits_for_child(std::string_view call);

}  // namespace ktrace::inline model
