// This is the only file that includes curses.
#include "top/screen.h"

#include <clocale>

#include "base/text.h"
#include "top/browser.h"

#define NCURSES_NOMACROS
#include <curses.h>
#include <poll.h>

namespace ktrace::top {
namespace {

using namespace std::chrono_literals;

constexpr int kEscape = 27, kDelete = 127;
constexpr int kOtherLines = 4;  // The title, the header, the notes and the help.
constexpr std::string_view kHelp = "Enter open  Esc back  < > sort  r recipes/packages  a all/recent  q quit";

constexpr auto kKeys = std::to_array<std::pair<int, Key>>({
    {KEY_UP, Key::up},
    {'k', Key::up},
    {KEY_DOWN, Key::down},
    {'j', Key::down},
    {KEY_PPAGE, Key::page_up},
    {KEY_NPAGE, Key::page_down},
    {'\n', Key::open},
    {KEY_ENTER, Key::open},
    {KEY_RIGHT, Key::open},
    {kEscape, Key::back},
    {KEY_LEFT, Key::back},
    {KEY_BACKSPACE, Key::back},
    {kDelete, Key::back},
    {'<', Key::sort_left},
    {'>', Key::sort_right},
    {'s', Key::sort_right},
    {'r', Key::recipes},
    {'a', Key::period},
});

class Terminal {
 public:
  Terminal() {
    std::setlocale(LC_CTYPE, "");
    if (MB_CUR_MAX == 1) std::setlocale(LC_CTYPE, "C.UTF-8");
    if (newterm(nullptr, stdout, stdin) == nullptr)
      throw Error("this kind of terminal is not known here", "set TERM to xterm");
    cbreak();
    noecho();
    keypad(stdscr, true);
    curs_set(0);
    set_escdelay(50);
  }
  ~Terminal() { endwin(); }
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
};

size_t page_rows() { return static_cast<size_t>(std::max(LINES - kOtherLines, 1)); }

void put_line(int line, std::string_view text, attr_t attributes) {
  mvaddstr(line, 0, elide(text, static_cast<size_t>(std::max(COLS, 4))).c_str());
  mvchgat(line, 0, -1, attributes, 0, nullptr);
}

void draw(const Screenful& page) {
  erase();
  put_line(0, "ktrace top: " + page.title, A_BOLD);
  put_line(1, page.header, A_UNDERLINE);
  for (size_t index = 0; index < page.rows.size(); ++index)
    put_line(static_cast<int>(index) + 2, page.rows[index], index == page.selected ? A_REVERSE : A_NORMAL);
  put_line(LINES - 2, join(page.notes, " "), A_NORMAL);
  put_line(LINES - 1, kHelp, A_DIM);
  refresh();
}

bool has_hung_up() {
  pollfd input{STDIN_FILENO, 0, 0};
  return poll(&input, 1, 0) > 0;
}

}  // namespace

void require_terminal() {
  if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0)
    throw Error("ktrace top needs a terminal", "in a script, use: ktrace report DIR --by package");
}

void show_top(const std::string& folder) {
  Browser browser(folder);
  browser.refresh();
  const Terminal terminal;
  std::string refresh_error;
  for (Nanos next_refresh = monotonic_now() + 1s; !has_hung_up();) {
    Screenful page = browser.page(static_cast<size_t>(COLS), page_rows());
    if (!refresh_error.empty()) page.notes = {"Out of date: " + printable(refresh_error)};
    draw(page);
    timeout(static_cast<int>(std::max<Nanos>(next_refresh - monotonic_now(), {}) / 1ms));
    const int pressed = getch();
    if (pressed == 'q') return;
    const auto* known = std::ranges::find(kKeys, pressed, &std::pair<int, Key>::first);
    const bool stale = known != kKeys.end() && browser.press(known->second, page_rows());
    const Nanos began = monotonic_now();
    if (!stale && began + 1ms < next_refresh) continue;
    try {
      browser.refresh();
      refresh_error.clear();
    } catch (const Error& error) {
      refresh_error = error.what();
    }
    // top shares the host with the builds, so it waits four times as long as a refresh took.
    next_refresh = began + std::max<Nanos>(1s, 5 * (monotonic_now() - began));
  }
}

}  // namespace ktrace::top
