#include "sensors/gpu/dcgm.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "model/strf.hpp"
#include "os/clock.hpp"
#include "os/process.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

std::optional<Channel> channel_headed(std::string_view heading) {
  if (heading == "TENSO") return Channel::tensor_activity;
  if (heading == "FP16A") return Channel::fp16_activity;
  if (heading == "FP32A") return Channel::fp32_activity;
  if (heading == "FP64A") return Channel::fp64_activity;
  return std::nullopt;
}

}  // namespace

Dcgm::Dcgm(std::vector<std::string> uuids, Seconds interval,
           const std::function<void()>& while_waiting)
    : uuids_(std::move(uuids)), interval_(interval) {
  start({"dcgmi", "discovery", "-l"});
  // Where DCGM is quick, this gets values from the first second on. Where not, updates finish it.
  const Seconds deadline = boot_time() + Seconds(0.3);
  while (is_listing_ && output_ && boot_time() < deadline) {
    wait_until_readable(output_.get(), Seconds(0.005));
    update([](size_t, const Reading&) {});
    while_waiting();
  }
}

Dcgm::~Dcgm() {
  stop();
}

void Dcgm::start(std::vector<std::string> arguments) {
  Ends pipe = make_pipe();
  const Spawned child = spawn({.arguments = std::move(arguments),
                               .output = pipe.theirs.get(),
                               .errors = pipe.theirs.get(),
                               .ends_with_us = true});
  pid_ = child.pid;
  if (child.failure != 0) {
    failure_ = describe_errno(child.failure);
  } else {
    output_ = std::move(pipe.ours);
  }
}

void Dcgm::stop() {
  output_.close();
  unfinished_.clear();
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  reap_within(std::exchange(pid_, -1), Seconds(0.1));
}

void Dcgm::start_monitoring() {
  std::vector<std::string> ids;
  for (const auto& [id, position] : positions_) ids.push_back(std::to_string(id));
  // The fields are DCGM_FI_PROF_PIPE_{TENSOR,FP64,FP32,FP16}_ACTIVE, sampled at 10 Hz at most.
  start({"dcgmi", "dmon", "-e", asks_for_fp64_ ? "1004,1006,1007,1008" : "1004,1007,1008", "-i",
         join(ids, ","), "-d", strf("{:.0f}", std::max(interval_.value, 0.1) * 1000)});
}

void Dcgm::update(const std::function<void(size_t, const Reading&)>& take) {
  std::array<char, 4096> block;
  for (int blocks = 0; blocks < 64 && output_ && wait_until_readable(output_.get(), Seconds(0));
       ++blocks) {
    const ssize_t count = read(output_.get(), block.data(), block.size());
    if (count <= 0) return on_end_of_output();
    unfinished_.append(block.data(), count);
    const size_t whole = unfinished_.rfind('\n') + 1;
    for (const std::string_view line :
         split(std::string_view(unfinished_).substr(0, whole), '\n')) {
      if (line.starts_with("Error")) last_error_ = line.substr(0, 200);
      if (is_listing_) {
        read_listing(line);
      } else {
        read_row(line, take);
      }
    }
    unfinished_.erase(0, unfinished_.size() > 16 * block.size() ? unfinished_.size() : whole);
  }
}

void Dcgm::on_end_of_output() {
  stop();
  if (std::exchange(is_listing_, false)) {
    if (!positions_.empty()) return start_monitoring();
    failure_ = last_error_.empty() ? "it does not list this GPU" : last_error_;
  } else if (std::exchange(asks_for_fp64_, false)) {
    // Cards with few FP64 units refuse the whole request if it names them.
    start_monitoring();
  } else {
    failure_ = last_error_.empty() ? "it stopped" : last_error_;
  }
}

void Dcgm::read_listing(std::string_view line) {
  const std::vector<std::string_view> cells = split(line, '|');
  if (cells.size() < 3) return;
  listed_id_ = parse_count(cells[1]).value_or(listed_id_);
  for (size_t i = 0; i < uuids_.size(); ++i) {
    if (listed_id_ >= 0 && cells[2].ends_with("UUID: " + uuids_[i])) positions_[listed_id_] = i;
  }
}

void Dcgm::read_row(std::string_view line,
                    const std::function<void(size_t, const Reading&)>& take) {
  const std::vector<std::string_view> fields = words_of(line);
  if (line.starts_with('#')) {
    columns_.clear();
    for (const std::string_view field : fields) {
      if (field != "#" && !field.ends_with("Entity")) columns_.push_back(channel_headed(field));
    }
    return;
  }
  if (fields.size() != columns_.size() + 2 || fields[0] != "GPU") return;
  const auto card = positions_.find(parse_count(fields[1]).value_or(-1));
  if (card == positions_.end()) return;
  Reading values;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const std::optional<double> share = parse_number(fields[i + 2]);
    if (columns_[i] && share && *share >= 0 && *share <= 1.01)
      values.set(*columns_[i], *share * 100);
  }
  take(card->second, values);
}

}  // namespace wattmark
