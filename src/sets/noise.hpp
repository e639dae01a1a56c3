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
  /// The settings that are far noisier than the rest, and so are judged by their own trials alone.
  std::vector<size_t> wild() const;
  bool differ(size_t one, size_t other) const;
  bool any_differ() const;

 private:
  struct Mean {
    double value = 0;
    double count = 0;
    double variance = 0;   ///< Of one value, as a share of the mean.
    double own_limit = 0;  ///< In standard errors, if it is wild.
  };

  /// Leaves out of the pool any setting that would hide all the others' differences.
  void pool(double risk_of_pair);

  std::vector<Mean> means_;
  double variance_ = 0;
  double limit_ = 0;  ///< In standard errors.
};

}  // namespace wattmark
