#include "attribute/builders/configure.h"

namespace ktrace::attribute {

// A check may go into a folder of its own, so the directory stays the one in which the script began.
std::shared_ptr<Line> Configure::start_line(Id id, const std::string& /*cwd*/, const Forked& /*forked*/,
                                            Nanos /*time*/) {
  if (!line_)
    line_ = step_.empty() ? std::make_shared<Line>(Line{own_job()}) : new_line(id, step_, JobKind::step);
  return line_;
}

// configure:3021: checking for stdio.h
void Configure::logged(std::string_view text) {
  text = text.substr(0, text.find('\n'));
  const size_t after_number = text.find_first_not_of("0123456789", kLogLineStart.size());
  if (after_number == std::string_view::npos || !text.substr(after_number).starts_with(": ")) return;
  text.remove_prefix(after_number + 2);
  const bool begins = text.starts_with("checking ") || text.starts_with("creating ");
  if (!begins && !text.starts_with("result:")) return;
  step_ = begins ? text : "";
  line_.reset();
}

}  // namespace ktrace::attribute
