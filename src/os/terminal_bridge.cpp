#include "os/terminal_bridge.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "model/strf.hpp"
#include "os/clock.hpp"
#include "os/terminal.hpp"

namespace wattmark {
namespace {

constexpr int kKeyboardFlags = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

bool are_same(const termios& a, const termios& b) {
  return a.c_iflag == b.c_iflag && a.c_oflag == b.c_oflag && a.c_lflag == b.c_lflag &&
         std::ranges::equal(a.c_cc, b.c_cc);
}

}  // namespace

TerminalBridge::TerminalBridge(int pseudo, int real) : pseudo_(pseudo), real_(real) {
  tcgetattr(real, &first_real_);
  tcgetattr(pseudo, &first_);
  // The real terminal has already echoed and edited whatever is forwarded.
  first_.c_lflag |= EXTPROC;
  tcsetattr(pseudo, TCSANOW, &first_);
  copied_ = first_;
}

bool TerminalBridge::copy_modes() {
  termios modes{};
  if (tcgetattr(pseudo_, &modes) != 0) return false;
  if (!are_same(modes, copied_) || !are_same(copied_, first_)) set_real_modes(modes);
  termios real{};
  return !are_same(modes, first_) || (tcgetattr(real_, &real) == 0 && (real.c_lflag & ICANON) == 0);
}

void TerminalBridge::restore_modes() {
  set_real_modes(first_);
}

void TerminalBridge::set_real_modes(const termios& modes) {
  // The shell has the terminal, and its own modes. Ours are set again after `fg`.
  if (!is_in_foreground(real_)) {
    copied_ = first_;
    return;
  }
  if (are_same(modes, copied_)) return;
  copied_ = modes;
  termios wanted = first_real_;
  wanted.c_iflag = modes.c_iflag;
  // Ours starts without OPOST, so that bit says nothing of what the job wants.
  wanted.c_oflag = modes.c_oflag | (first_real_.c_oflag & OPOST);
  wanted.c_lflag = modes.c_lflag & ~static_cast<tcflag_t>(EXTPROC);
  std::ranges::copy(modes.c_cc, wanted.c_cc);
  tcsetattr(real_, TCSANOW, &wanted);
}

void TerminalBridge::open_keyboard() {
  // Opened anew, since O_NONBLOCK on the inherited descriptor would change it for the job too.
  const bool is_controlling = tcgetpgrp(real_) >= 0;
  const std::string name = is_controlling ? "/dev/tty" : strf("/proc/self/fd/{}", real_);
  keyboard_ = Descriptor(open(name.c_str(), kKeyboardFlags));
}

int TerminalBridge::keyboard() const {
  return boot_time() < ignore_keys_until_ ? -1 : keyboard_.get();
}

// Linux lets one process read a terminal at a time, and refuses even a read of no bytes meanwhile.
bool TerminalBridge::has_waiting_reader() const {
  const Descriptor theirs(ioctl(pseudo_, TIOCGPTPEER, kKeyboardFlags));
  char nothing = 0;
  return theirs && read(theirs.get(), &nothing, 0) < 0 && errno == EAGAIN;
}

void TerminalBridge::forward_keys() {
  std::array<char, 1024> keys{};
  const bool are_wanted = is_in_foreground(real_) && has_waiting_reader();
  const ssize_t count = are_wanted ? read(keyboard_.get(), keys.data(), keys.size()) : -1;
  if (count == 0) keys[0] = static_cast<char>(copied_.c_cc[VEOF]);
  if (count >= 0) write_all(pseudo_, {keys.data(), std::max<size_t>(count, 1)});
  if (count <= 0) ignore_keys_until_ = boot_time() + Seconds(0.02);
}

}  // namespace wattmark
