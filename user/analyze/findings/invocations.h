// Divides the time of each compiler invocation among its parts: the linker, and libtool's own work.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "analyze/findings/usage.h"
#include "store/recording.h"

namespace ktrace::analyze {

struct Invocation {
  store::Recording* recording = nullptr;
  Compile compile{};
  Id program = 0, package = 0;
  std::string cwd{};
  Usage all{};
  std::string linker{};  // The program that did the linking, if any.
  Usage linking{};

  bool libtool = false;
  Usage script{};                   // libtool's shell, and the helpers that it runs.
  Usage with_pic{}, without_pic{};  // The compiles that it made for a shared and a static library.
  bool in_pic = false;              // Which of those began last.

  // Nothing if some word was masked or cut, so that two commands may only look alike.
  [[nodiscard]] std::optional<std::vector<std::string>> whole_argv() const;
};

// True of the small programs that shell scripts are made of.
bool is_script_helper(std::string_view tool);

class InvocationSums {
 public:
  InvocationSums(store::Recording& recording, std::vector<Invocation>& invocations)
      : recording_(recording), invocations_(invocations) {}

  // Images come in order of starting. `culprit` is whose code it ran. Gives the invocation that it is part
  // of.
  const Invocation* add(const Image& image, std::string_view culprit);

 private:
  store::Recording& recording_;
  std::vector<Invocation>& invocations_;
  std::unordered_map<Id, size_t> places_;
};

}  // namespace ktrace::analyze
