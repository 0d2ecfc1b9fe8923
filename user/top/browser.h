// What `ktrace top` shows, and how each key changes that. It knows nothing of terminals.
#pragma once

#include "analyze/query.h"

namespace ktrace::top {

enum class Key : uint8_t { up, down, page_up, page_down, open, back, sort_left, sort_right, recipes, period };

struct Screenful {
  std::string title, header;
  std::vector<std::string> rows;
  size_t selected = 0;
  std::vector<std::string> notes;
};

class Browser {
 public:
  explicit Browser(std::string folder) : folder_(std::move(folder)) {}

  // Reads the folder again, and keeps none of its files open. Throws if it cannot.
  void refresh();
  // True if it needs a refresh.
  bool press(Key key, size_t page_rows);

  // All its text is printable.
  [[nodiscard]] Screenful page(size_t width, size_t rows);

 private:
  struct Level {
    analyze::Query query;
    std::string trail;
    std::optional<Row> chosen{};  // What names the selected row. Until the user moves, the first is selected.
  };

  [[nodiscard]] Row identity(size_t index) const;
  [[nodiscard]] std::string text(std::string_view key) const;
  [[nodiscard]] size_t selected() const;
  void move(ptrdiff_t rows);
  void step_sort(ptrdiff_t step);
  bool open();

  std::string folder_;
  std::vector<Level> levels_ = {{{"package"}, "packages"}};
  std::string sort_;
  bool want_all_ = false, shows_all_ = false;
  Table table_;
  size_t all_rows_ = 0, first_shown_ = 0;
  std::vector<std::string_view> sortable_;
};

}  // namespace ktrace::top
