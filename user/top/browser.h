// The state of `ktrace top`: which table is shown, and how each key changes that. There is no terminal code
// here.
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

  // Reads the folder again, and keeps none of its files open. Throws on failure.
  void refresh();
  // Handles a key. Returns true if the caller must then call `refresh`.
  bool press(Key key, size_t page_rows);

  // The lines to draw. All their text is safe to print.
  [[nodiscard]] Screenful page(size_t width, size_t rows);

 private:
  struct Level {
    analyze::Query query;
    std::string breadcrumb;
    // The `row_key` of the selected row. Until the user moves, the first row is selected.
    std::optional<Row> selection{};
  };

  [[nodiscard]] Row row_key(size_t index) const;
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
