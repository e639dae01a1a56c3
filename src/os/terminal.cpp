#include "os/terminal.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace wattmark {

bool is_terminal(int descriptor) {
  return isatty(descriptor) == 1;
}

std::optional<TerminalSize> terminal_size(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return std::nullopt;
  return TerminalSize{size.ws_row, size.ws_col};
}

void set_terminal_size(int descriptor, TerminalSize size) {
  const winsize wanted{static_cast<unsigned short>(size.rows),
                       static_cast<unsigned short>(size.columns), 0, 0};
  ioctl(descriptor, TIOCSWINSZ, &wanted);
}

bool is_in_foreground(int terminal) {
  const int owner = tcgetpgrp(terminal);
  return owner < 0 || owner == getpgrp();
}

bool is_same_terminal(int first, int second) {
  struct stat a {};
  struct stat b {};
  return is_terminal(first) && is_terminal(second) && fstat(first, &a) == 0 &&
         fstat(second, &b) == 0 && a.st_rdev == b.st_rdev;
}

std::optional<Ends> make_pseudo_terminal(int like) {
  Descriptor ours(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  std::array<char, 64> name{};
  if (!ours || grantpt(ours.get()) != 0 || unlockpt(ours.get()) != 0 ||
      ptsname_r(ours.get(), name.data(), name.size()) != 0) {
    return std::nullopt;
  }
  Descriptor theirs(open(name.data(), O_RDWR | O_NOCTTY | O_CLOEXEC));
  termios modes{};
  if (!theirs || (tcgetattr(like, &modes) != 0 && tcgetattr(theirs.get(), &modes) != 0)) {
    return std::nullopt;
  }
  // The real terminal adds the carriage returns. Here they would end up in the saved output.
  modes.c_oflag &= ~static_cast<tcflag_t>(OPOST);
  tcsetattr(theirs.get(), TCSANOW, &modes);
  if (const auto size = terminal_size(like)) set_terminal_size(ours.get(), *size);
  return Ends{std::move(ours), std::move(theirs)};
}

}  // namespace wattmark
