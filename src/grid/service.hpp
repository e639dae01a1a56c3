// What the web services have in common: the cache, time limits, and what counts as a failure.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/record.hpp"
#include "grid/grid.hpp"
#include "os/http.hpp"

namespace wattmark {

class Service : public Grid {
 public:
  std::optional<Seconds> retry_after() const override { return retry_after_; }

 protected:
  Service(std::string name, std::string base_url, GridAccess access, std::string token = "");

  /// Adds the reply's slots to the table, and returns why there are none, or "". `needed` is what
  /// a cached reply must cover.
  std::string ask(const std::string& path, Period needed, SlotTable& slots);

  /// Throws if the reply is not about what was asked.
  virtual std::vector<Slot> slots_in(const Record& reply) const = 0;

  static std::optional<Seconds> time_in(const Record& text);
  /// Nothing for null, and for what no grid could have.
  static std::optional<GramsPerKwh> intensity_in(const Record& number);

 private:
  struct Answer {
    SlotTable slots;
    std::string failure;
  };

  Answer answer_to(const std::string& path, Period needed);
  SlotTable table_from(const std::string& body) const;
  HttpReply request(const std::string& path, Seconds timeout);
  std::string describe_failure(const HttpReply& reply) const;

  std::string name_;
  std::string base_url_;
  GridAccess access_;
  std::string token_;
  std::map<std::string, Answer> answers_;
  std::string outage_;
  std::optional<Seconds> retry_after_;
};

}  // namespace wattmark
