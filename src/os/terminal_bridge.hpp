// Makes a pseudo-terminal that stands in for the real one's output work for interactive programs.
//
// The job keeps the real terminal as its standard input and as /dev/tty, so job control, password
// prompts and typing ahead need nothing from us. But curses sets the keyboard's modes on standard
// output, and less and more also read their keys from standard error. So modes are copied to the
// real terminal, and keys are taken from it only while a program waits for them on ours.
#pragma once

#include <termios.h>

#include "os/descriptor.hpp"

namespace wattmark {

class TerminalBridge {
 public:
  /// Call before the job starts. `pseudo` is our end from `make_pseudo_terminal`.
  TerminalBridge(int pseudo, int real);

  /// Call before passing output on, and every so often. Returns whether the job has set modes of
  /// its own, on either terminal.
  bool copy_modes();
  /// Undoes that, for a job that has ended without doing so.
  void restore_modes();

  /// Opens the keyboard. Call it in the process that forwards the keys.
  void open_keyboard();
  /// Readable when there are keys; negative for a moment after keys that were not for us.
  int keyboard() const;
  void forward_keys();

 private:
  bool has_waiting_reader() const;
  void set_real_modes(const termios& modes);

  int pseudo_;
  int real_;
  termios first_real_{};
  termios first_{};   ///< Of the pseudo-terminal.
  termios copied_{};  ///< Its modes that the real terminal has.
  Descriptor keyboard_;
  Seconds ignore_keys_until_;
};

}  // namespace wattmark
