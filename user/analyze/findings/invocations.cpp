#include "analyze/findings/invocations.h"

#include <algorithm>

#include "attribute/compilers.h"
#include "base/text.h"
#include "track/tracker.h"

namespace ktrace::analyze {

std::optional<std::vector<std::string>> Invocation::whole_argv() const {
  auto command = recording->program(program);
  if (!command) return std::nullopt;
  size_t bytes = 0;
  for (const std::string& word : command->argv) {
    bytes += word.size() + 1;
    if (word.find("***") != word.npos || bytes >= track::kStoredArgvBytes) return std::nullopt;
  }
  return std::move(command->argv);
}

bool is_script_helper(std::string_view tool) {
  return has_word(
      "sh bash dash sed grep expr cat mv rm mkdir ln ls basename dirname tr cut sort wc cmp cp chmod uniq "
      "awk "
      "gawk mawk",
      tool);
}

const Invocation* InvocationSums::add(const Image& image, std::string_view culprit) {
  if (image.compile == 0) return nullptr;
  const auto [place, added] = places_.try_emplace(image.compile, invocations_.size());
  if (added) {
    invocations_.push_back(
        {&recording_, recording_.compile(image.compile), image.program, image.package, image.cwd});
    invocations_.back().libtool = attribute::is_libtool(culprit);
  }
  Invocation& invocation = invocations_[place->second];
  invocation.all.add(image);
  if (attribute::is_linker(image.tool) && image.tool != "collect2") {
    invocation.linker = image.tool;
    invocation.linking.add(image);
  }
  if (!invocation.libtool) return &invocation;
  if (attribute::is_libtool(culprit) || is_script_helper(image.tool)) {
    invocation.script.add(image);
  } else if (invocation.compile.kind == "compile") {
    const auto driver =
        image.execed && attribute::is_driver(image.tool) ? recording_.program(image.program) : std::nullopt;
    if (driver)
      invocation.in_pic =
          std::ranges::count(driver->argv, "-DPIC") + std::ranges::count(driver->argv, "PIC") > 0;
    (invocation.in_pic ? invocation.with_pic : invocation.without_pic).add(image);
  }
  return &invocation;
}

}  // namespace ktrace::analyze
