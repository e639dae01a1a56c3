#include "run/live_status.hpp"

#include <unistd.h>

#include <cmath>

#include "model/strf.hpp"
#include "os/environment.hpp"
#include "present/live_view.hpp"
#include "results/liveness.hpp"
#include "store/journal_reader.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

void follow(const RunFolder& folder, const RunHeader& header, const Descriptor& socket) {
  LiveView view(header);
  JournalReader reader(folder);
  bool has_drawn = false;
  // A job of under a second is never shown a status. Each frame comes just after a reading.
  const auto until_frame = [&] { return Seconds(1.1 - std::fmod(time_in_run(header).value, 1.0)); };
  while (!wait_until_readable(socket.get(), until_frame())) {
    const std::optional<TerminalSize> size = terminal_size(STDERR_FILENO);
    if (!size || status_rows(*size) == 0) continue;
    reader.read_new(view);
    send_message(
        socket,
        join(view.lines(time_in_run(header), Style::of(STDERR_FILENO), status_rows(*size)), "\n"));
    has_drawn = true;
  }
  // The supervisor was killed, and cannot give the screen back itself.
  if (has_drawn) write_all(STDERR_FILENO, StatusRegion::kReset);
}

}  // namespace

bool can_show_status(int descriptor) {
  return terminal_size(descriptor) && environment_variable("TERM").value_or("dumb") != "dumb";
}

size_t status_rows(TerminalSize size) {
  return size.rows >= 6 && size.columns >= 20 ? size.rows * 2 / 5 : 0;
}

LiveStatus::LiveStatus(const RunFolder& folder, const RunHeader& header)
    : process_("wm-status", [&](const Descriptor& socket) { follow(folder, header, socket); },
               {STDERR_FILENO}) {}

void LiveStatus::take_lines() {
  while (const std::optional<std::string> frame = receive_message(process_.socket)) {
    waiting_.clear();
    if (frame->empty()) {
      process_.socket.close();
      return release();
    }
    for (const std::string_view line : split(*frame, '\n')) waiting_.emplace_back(line);
  }
  draw_if_possible();
}

int LiveStatus::pass(int descriptor, std::string_view output, const std::atomic<bool>* give_up) {
  write_all(STDERR_FILENO, region_->before_output(output), give_up);
  const int failure = write_all(descriptor, output, give_up);
  draw_if_possible();
  return failure;
}

void LiveStatus::draw_if_possible() {
  if (waiting_.empty() || !region_->can_draw()) return;
  const std::optional<TerminalSize> size = terminal_size(STDERR_FILENO);
  if (!*is_hidden_ && !is_making_way_ && size && waiting_.size() <= status_rows(*size) &&
      is_in_foreground(STDERR_FILENO)) {
    write_all(STDERR_FILENO, region_->draw(waiting_, *size));
  }
  waiting_.clear();
}

void LiveStatus::release() {
  write_all(STDERR_FILENO, region_->release(terminal_size(STDERR_FILENO).value_or(TerminalSize{})));
}

void LiveStatus::hide(bool hidden) {
  *is_hidden_ = hidden;
  if (hidden) release();
}

void LiveStatus::make_way(bool is_needed) {
  is_making_way_ = is_needed;
  if (is_needed) release();
}

Seconds LiveStatus::stop() {
  process_.stop();
  hide(true);
  return process_.cpu_time();
}

}  // namespace wattmark
