#include "attribute/memory_meter.h"

#include <algorithm>

namespace ktrace::attribute {

using namespace std::chrono_literals;

void MemoryMeter::forked(ProcessKey parent, ProcessKey child) {
  std::shared_ptr<Family>& family = holders_[parent].family;
  if (!family) {
    family = std::make_shared<Family>(Family{parent});
    // A process whose own fork was not seen may have inherited pages too.
    family->inherited.insert(holders_[parent].held.inherited_bytes);
  }
  holders_[child].family = family;
}

// A curve has at most two points in each step of time: its highest level there, and its last.
void MemoryMeter::add(Owner owner, int64_t bytes, Nanos time) {
  constexpr int kStepsInLife = 500;
  time = latest_ = std::max(latest_, time);
  total_ += bytes;
  if (!peak_ || total_ > peak_->bytes) peak_ = {total_, time};
  OpenCurve& curve = curves_.try_emplace(owner, OpenCurve{.opened = time, .published = time}).first->second;
  curve.bytes += bytes;
  const MemoryCurve::Point point{std::chrono::floor<std::chrono::milliseconds>(time), curve.bytes / 1024};
  if (curve.points.empty() || time >= curve.step_end) {
    curve.step_end = time + std::clamp<Nanos>((time - curve.opened) / kStepsInLife, 10ms, 1s);
    curve.step_start = curve.points.size();
    curve.points.push_back(point);
    return;
  }
  curve.points.resize(curve.step_start + 1);
  if (point.kibibytes >= curve.points.back().kibibytes) {
    curve.points.back().kibibytes = point.kibibytes;
  } else {
    curve.points.push_back(point);
  }
}

void MemoryMeter::charge(ProcessKey process, Holder& holder, Nanos time) {
  const bool pays = !holder.family || holder.family->payer == process;
  int64_t due = holder.held.own_bytes + (pays ? holder.held.inherited_bytes : 0);
  if (pays && holder.family) due += std::min(holder.held.left_bytes, *holder.family->inherited.rbegin());
  const int64_t change = due - std::exchange(holder.charged, due);
  if (change != 0) add(holder.owner, change, time);
}

void MemoryMeter::charge_payer(const Family* family, Nanos time) {
  if (family != nullptr && family->payer != 0) charge(family->payer, holders_.at(family->payer), time);
}

void MemoryMeter::set_inherited(const Holder& holder, int64_t bytes) {
  if (!holder.family) return;
  std::multiset<int64_t>& all = holder.family->inherited;
  if (holder.held.inherited_bytes > 0) all.erase(all.find(holder.held.inherited_bytes));
  if (bytes > 0) all.insert(bytes);
}

void MemoryMeter::set_shared(Holder& holder, int64_t bytes, Nanos time) {
  const int64_t before = *shared_.rbegin();
  if (holder.held.shared_bytes > 0) shared_.erase(shared_.find(holder.held.shared_bytes));
  if (bytes > 0) shared_.insert(bytes);
  if (*shared_.rbegin() != before) add({}, *shared_.rbegin() - before, time);
}

void MemoryMeter::holds(ProcessKey process, Owner owner, const MemoryHeld& held, Nanos time) {
  Holder& holder = holders_[process];
  if (holder.owner != owner && holder.charged != 0)
    add(holder.owner, -std::exchange(holder.charged, 0), time);
  holder.owner = owner;
  set_shared(holder, held.shared_bytes, time);
  set_inherited(holder, held.inherited_bytes);
  holder.held = held;
  if (Family* family = holder.family.get(); family != nullptr && held.inherited_bytes > 0) {
    family->sharers.insert(process);
    if (family->payer == 0) family->payer = process;
  }
  charge(process, holder, time);
  charge_payer(holder.family.get(), time);
}

void MemoryMeter::released(ProcessKey process, Nanos time) {
  auto entry = holders_.extract(process);
  if (!entry) return;
  Holder& holder = entry.mapped();
  set_shared(holder, 0, time);
  set_inherited(holder, 0);
  holder.held = {};
  charge(process, holder, time);
  Family* family = holder.family.get();
  if (family == nullptr) return;
  family->sharers.erase(process);
  if (family->payer == process) family->payer = family->sharers.empty() ? 0 : *family->sharers.begin();
  charge_payer(family, time);
}

void MemoryMeter::publish(Nanos now, bool last) {
  constexpr auto kLongestUnpublished = 10s;
  for (auto each = curves_.begin(); each != curves_.end();) {
    auto& [owner, curve] = *each;
    if (!curve.points.empty() && (last || curve.bytes == 0 || now - curve.published > kLongestUnpublished)) {
      sink_(MemoryCurve{owner.first, owner.second, std::exchange(curve.points, {})});
      curve.published = now;
    }
    each = curve.bytes == 0 ? curves_.erase(each) : std::next(each);
  }
}

void MemoryMeter::begin_segment(Nanos now) {
  peak_.reset();
  for (const auto& [owner, curve] : curves_) add(owner, 0, now);
}

int64_t MemoryMeter::bytes_of(Owner owner) const {
  const auto curve = curves_.find(owner);
  return curve != curves_.end() ? curve->second.bytes : 0;
}

int64_t MemoryMeter::bytes_of(ProcessKey process) const {
  const auto holder = holders_.find(process);
  return holder != holders_.end() ? holder->second.charged : 0;
}

}  // namespace ktrace::attribute
