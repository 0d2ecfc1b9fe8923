#include "attribute/builders/ninja_log.h"

#include <array>
#include <charconv>
#include <cstring>

namespace ktrace::attribute {
namespace {

constexpr std::array<uint64_t, 3> kSecret = {0x2d358dccaa6c78a5, 0x8bb84b93962eacc9, 0x4b33a62ed433d4a3};
constexpr uint64_t kSeed = 0xbdd89aa982704029;

// The low and the high half.
std::pair<uint64_t, uint64_t> product(uint64_t a, uint64_t b) {
  return {a * b, static_cast<uint64_t>(static_cast<__uint128_t>(a) * b >> 64U)};
}

uint64_t folded(uint64_t a, uint64_t b) {
  const auto [low, high] = product(a, b);
  return low ^ high;
}

uint64_t number_at(std::string_view text, size_t place, size_t bytes = 8) {
  uint64_t number = 0;
  std::memcpy(&number, text.data() + place, bytes);
  return number;
}

// The two words that stand for the end of the text.
std::pair<uint64_t, uint64_t> last_words(std::string_view text) {
  const size_t size = text.size();
  const auto halves = [&](size_t high, size_t low) {
    return number_at(text, high, 4) << 32U | number_at(text, low, 4);
  };
  if (size > 16) return {number_at(text, size - 16), number_at(text, size - 8)};
  if (size >= 8) return {halves(0, size - 4), halves(4, size - 8)};
  if (size >= 4) return {halves(0, size - 4), halves(0, size - 4)};
  if (size == 0) return {0, 0};
  return {number_at(text, 0, 1) << 56U | number_at(text, size / 2, 1) << 32U | number_at(text, size - 1, 1),
          0};
}

// The first version of rapidhash, which ninja keeps to. It is written out here because Debian has no package
// of it, and later versions give other hashes than those in ninja's log.
uint64_t rapid_hash(std::string_view text) {
  constexpr size_t kBlock = 48;
  const auto absorbed = [](std::string_view from, size_t place, uint64_t secret, uint64_t state) {
    return folded(number_at(from, place) ^ secret, number_at(from, place + 8) ^ state);
  };
  uint64_t state = kSeed ^ folded(kSeed ^ kSecret[0], kSecret[1]) ^ text.size();
  std::array lanes = {state, state, state};
  std::string_view rest = text;
  for (; text.size() > kBlock && rest.size() >= kBlock; rest.remove_prefix(kBlock)) {
    for (size_t lane = 0; lane < lanes.size(); ++lane)
      lanes.at(lane) = absorbed(rest, 16 * lane, kSecret.at(lane), lanes.at(lane));
  }
  state = lanes[0] ^ lanes[1] ^ lanes[2];
  if (rest.size() > 16) state = absorbed(rest, 0, kSecret[2], state ^ kSecret[1]);
  if (rest.size() > 32) state = absorbed(rest, 16, kSecret[2], state);
  const auto [first, second] = last_words(text);
  const auto [low, high] = product(first ^ kSecret[1], second ^ state);
  return folded(low ^ kSecret[0] ^ text.size(), high ^ kSecret[1]);
}

// START, END, MTIME, OUTPUT and HASH, parted by tabs.
std::optional<NinjaLog::Entry> entry_of(std::string_view line) {
  const auto fields = split(line, '\t');
  if (fields.size() != 5 || fields[3].empty()) return std::nullopt;
  const auto start = parse_number(fields[0]), end = parse_number(fields[1]);
  uint64_t hash = 0;
  const auto [stop, error] = std::from_chars(fields[4].begin(), fields[4].end(), hash, 16);
  if (!start || !end || std::max(*start, *end) > INT32_MAX || error != std::errc() || stop != fields[4].end())
    return std::nullopt;
  return NinjaLog::Entry{std::string(fields[3]), hash, static_cast<int64_t>(*start),
                         static_cast<int64_t>(*end)};
}

}  // namespace

std::vector<uint64_t> ninja_hashes(std::string_view command) {
  return {hash_text(command), rapid_hash(command)};
}

size_t NinjaLog::add(std::string_view text) {
  text = text.substr(0, text.rfind('\n') + 1);
  for (const std::string_view line : split(text, '\n')) {
    auto entry = entry_of(line);
    if (!entry) continue;
    const auto [known, added] = entries_.try_emplace(entry->output);
    Entry& kept = known->second;
    if (added || kept.hash != entry->hash) by_hash_.emplace(entry->hash, &kept);
    const bool same_edge = entry->hash == last_.hash && entry->start_ms == last_.start_ms &&
                           entry->end_ms == last_.end_ms && kept.edge != last_.edge;
    entry->line = last_.line + 1;
    entry->edge = last_.edge + (same_edge ? 0 : 1);
    last_ = kept = std::move(*entry);
  }
  return text.size();
}

std::vector<const NinjaLog::Entry*> NinjaLog::with_hash(uint64_t hash) const {
  std::vector<const Entry*> found;
  for (auto [each, end] = by_hash_.equal_range(hash); each != end; ++each) {
    if (each->second->hash == hash) found.push_back(each->second);
  }
  return found;
}

const NinjaLog::Entry* NinjaLog::of_output(std::string_view output) const {
  const auto found = entries_.find(output);
  return found == entries_.end() ? nullptr : &found->second;
}

}  // namespace ktrace::attribute
