// Which of many settings really differ. Every pair of them is a chance of a false claim, and a few
// trials say little about one setting's noise, so the risk and the noise are both shared.
#pragma once

#include <span>
#include <vector>

namespace wattmark {

class SharedNoise {
 public:
  /// A list of values for each setting, which is empty if the setting has none. `risk` is the
  /// chance that any two seem to differ, if they are all the same.
  SharedNoise(std::span<const std::vector<double>> settings, double risk);

  /// False unless some setting has two values.
  bool is_known() const { return limit_ > 0; }
  /// The standard deviation of a value, as a share of it.
  double deviation() const;
  bool differ(size_t one, size_t other) const;
  bool any_differ() const;

 private:
  struct Mean {
    double value = 0;
    double count = 0;
    double variance = 0;  ///< Of one value, as a share of the mean.
  };

  std::vector<Mean> means_;
  double variance_ = 0;
  double limit_ = 0;  ///< In standard errors.
};

}  // namespace wattmark
